"""A clean cohort under other names, spellings, units and layouts gives the clean result or a question."""

import random
from collections import Counter

import numpy as np
import pandas as pd
import pytest

from sojourn.engine.base.errors import InputError
from sojourn.engine.cohort.scale import shown_values

from .helpers import LONG, read
from .samples import NAMES, TYPED

CLEAN = pd.DataFrame(TYPED, columns=NAMES).astype({"date": "datetime64[s]", "end": "datetime64[s]"})
CLEAN["id"] = "P" + (CLEAN.groupby("id").ngroup() + 100).astype(str)
OTHER_NAMES = {
    "id": ["study_id", "Patient No", "USUBJID", "Kennung", "MRN", "record_id"],
    "date": ["Collected", "sample_date", "LBDTC", "Entnahme", "when"],
    "afp": ["AFP (ng/mL)", "result", "Wert", "alpha-fetoprotein", "x1"],
    "status": ["cancer", "HCC", "event", "outcome", "krebs", "pca", "liver_cancer"],
    "end": ["exit", "End of follow-up", "Stichtag", "dx_or_last_seen"],
}
NEGATED = ["CNSR", "alive", "cancer_free", "gesund", "no_event", "event_free", "status_alive", "well", "benign"]


def per_person(rng, frame, choices):
    return frame["id"].map({id: rng.choice(choices) for id in frame["id"].unique()})


def some_rows(rng, frame):
    """At random, or all those of some people."""
    if rng.random() < 0.5:
        return np.array([rng.random() < 0.3 for _ in frame.index])
    return per_person(rng, frame, [True, False, False]).to_numpy()


def negated_status(rng, frame, names):
    names["status"] = rng.choice(NEGATED)
    return frame.assign(status=1 - frame["status"])


def status_in_words(rng, frame, names):
    words = rng.choice([("no", "yes"), ("", "Y"), ("control", "case"), ("1", "2"), ("FALSE", "TRUE"), ("well", "HCC")])
    return frame.assign(status=frame["status"].map(dict(enumerate(words))))


def mixed_units(rng, frame, names):
    chosen, (usual, other, factor) = (
        some_rows(rng, frame),
        rng.choice([("ng/mL", "ng/L", 1000), ("ng/ml", "µg/l", 1), ("A", "B", 1000), (8842, 8845, 1000)]),
    )
    name = rng.choice(["unit", "Einheit", "u", "method", "LBORRESU"])
    return frame.assign(afp=frame["afp"].mask(chosen, frame["afp"] * factor), **{name: np.where(chosen, other, usual)})


def another_test(rng, frame, names):
    name, values = rng.choice(["lab_name", "item", "code"]), [round(rng.lognormvariate(3.6, 0.4)) for _ in frame.index]
    other = frame.assign(afp=values, **{name: "ALT"})
    if other["date"].dtype.kind == "M" and other["end"].dtype.kind == "M":
        other["date"] -= pd.Timedelta(days=rng.choice([0, 3]))
    return pd.concat([frame.assign(**{name: "AFP"}), other], ignore_index=True)


def decorated(rng, frame, names):
    pattern = rng.choice(["{} H", "{}ng/mL", "{} ng/mL (0.0-8.0)", "{}*", "{} (H)", "{} see note", "↑{}"])
    return frame.assign(afp=[pattern.format(one) if one > 3 else one for one in frame["afp"]])


def range_words(rng, frame, names):
    return frame.assign(afp=frame["afp"].astype(object).mask(frame["afp"] > 40, rng.choice(["too high", "OOR", "ALQ"])))


def two_ends(rng, frame, names):
    names["end"] = rng.choice(["Date of diagnosis", "Erstdiagnose", "hcc_date"])
    last = frame["end"].mask(frame["status"] == 1, pd.Timestamp("2024-06-30"))
    return frame.assign(
        end=frame["end"].where(frame["status"] == 1), **{rng.choice(["Last follow-up", "letzter Kontakt"]): last}
    )


def numeric_times(rng, frame, names):
    start = frame.groupby("id")["date"].transform("min")
    units = {"days": 1, "mo": 365.25 / 12, "wk": 7, "yrs": 365.25}
    time, end = (rng.choice(list(units)) for _ in range(2))
    names["date"], names["end"] = rng.choice([f"time_{time}", "time"]), rng.choice([f"end_{end}", f"fu_{end}", "end"])
    return frame.assign(
        date=(frame["date"] - start).dt.days / units[time], end=(frame["end"] - start).dt.days / units[end]
    )


def time_left(rng, frame, names):
    names["end"] = rng.choice(["days_to_dx", "days until diagnosis", "remaining"])
    return frame.assign(end=(frame["end"] - frame["date"]).dt.days)


def spelled_dates(rng, frame, names):
    form = rng.choice(["%d/%m/%Y", "%m/%d/%y", "%y-%m-%d", "%d%b%y:08:30:00", "%d %B %Y", "%Y%m%d", "%b %d, %Y"])
    return frame.assign(date=frame["date"].dt.strftime(form), end=frame["end"].dt.strftime(form))


def another_date(rng, frame, names):
    earlier = frame["date"] - pd.to_timedelta([rng.randrange(1, 40) for _ in frame.index], unit="D")
    return pd.concat([earlier.rename(rng.choice(["order_date", "Requested", "sample ordered"])), frame], axis=1)


def another_group(rng, frame, names):
    name, values = rng.choice(
        [("group", [0, 1]), ("smoker", [0, 1]), ("patient_type", ["in", "out"]), ("family_history_cancer", ["Y", "N"])]
    )
    return pd.concat([per_person(rng, frame, values).rename(name), frame], axis=1)


def wide(rng, frame, names):
    form = rng.choice(["{name}_{n}", "{name} (visit {n})", "{n}th {name}", "V{n} {name}"])
    numbered = frame.set_index(["id", frame.groupby("id").cumcount() + 1])
    visits = numbered[["date", "afp"]].unstack()
    visits.columns = [form.format(name=names.get(name, name), n=n) for name, n in visits.columns]
    return numbered.drop(columns=["date", "afp"]).groupby("id").first().join(visits).reset_index()


STAGES = [  # at most one of each, in this order
    [another_group],
    [another_date, two_ends, numeric_times, time_left, spelled_dates],
    [negated_status, status_in_words],
    [mixed_units, another_test, decorated, range_words, wide],
]


def mutated(rng):
    frame, names = CLEAN, {name: rng.choice(others) for name, others in OTHER_NAMES.items() if rng.random() < 0.3}
    for stage in STAGES:
        if rng.random() < 0.45:
            frame = rng.choice(stage)(rng, frame, names)
    return frame.rename(columns=names).to_csv(index=False, sep=rng.choice(",;\t"))


def visits(cohort):
    """Of the first marker, which is AFP wherever a file is read right."""
    values = shown_values(cohort, cohort.marker_names[0])
    return np.column_stack([cohort.person, cohort.is_case_visit, cohort.lag, values])[np.isfinite(values)]


def test_a_mutated_cohort_gives_the_clean_result_or_a_question():
    expected, seen = visits(read(CLEAN).cohort), Counter()
    for seed in range(3_000 if LONG else 60):
        try:
            cohort = read(mutated(random.Random(seed))).cohort
        except InputError as error:
            assert error.fields, seed  # noqa: PT017 (it names what would answer it)
            seen["asked"] += 1
            continue
        seen["read"] += 1
        assert visits(cohort) == pytest.approx(expected, abs=1e-6), seed
    assert seen["read"] > seen["asked"] / 2 > 5


def test_columns_of_noise_beside_noisy_markers_raise_no_question():
    rng, rows = np.random.default_rng(1), len(CLEAN)
    markers = {f"m{k}": rng.lognormal(0, 1.2, rows).round(2) for k in range(5)}
    by_row = {f"r{k}": rng.choice(list("wxyz"), rows, p=[0.7, 0.2, 0.07, 0.03]) for k in range(10)}
    by_person = {f"p{k}": rng.choice(list("wxyz"), 40)[CLEAN.groupby("id").ngroup()] for k in range(10)}
    assert read(CLEAN.assign(**markers, **by_row, **by_person)).cohort.marker_names == ("afp", *markers)
