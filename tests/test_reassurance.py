"""No rule clears a level that it cannot judge, a visit that it flags, or a person whom it could not score."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from sojourn import engine
from sojourn.engine.analyses.freeze import Applied, FreezeSettings, freeze
from sojourn.engine.analyses.study import ScreenSettings, Study
from sojourn.engine.cli.parser import execute
from sojourn.engine.cohort.blanks import with_blank_visits
from sojourn.engine.cohort.stored import facts_of, save_arrays
from sojourn.engine.multimarker.risk import Triage
from sojourn.engine.screening.reach import Reach
from sojourn.engine.screening.rules import RULES

from .helpers import read, small_cohort, small_study, typed_visits

OLD = Path(__file__).with_name("format-1")
STEADY = "\n".join(f"{year} 400 400" for year in range(8))
GAPS = """id,years,a,b
stale,0,2,2\nstale,1,90,2\nstale,2,,
never,0,,
gap,0,2,2\ngap,1,,3\ngap,2,2,2\ngap,2,,
risen,0,2,2\nrisen,1,90,2
""" + "\n".join(f"steady,{year},400,2" for year in range(6))


def frozen(rule, cohort=None, **options):
    settings = FreezeSettings(rule=rule, chains=2, draws=50, **options)
    return freeze(settings, cohort or small_cohort(small_study(1, people=80, cases=25)))


def assert_clears_only_the_usual(rule):
    patients = (typed_visits(text, ["a", "b"]) for text in (STEADY, STEADY.replace("400", "2")))
    high, usual = (rule.table(replace(one, covariates={"weight": np.full(8, 75.0)})) for one in patients)
    if rule.rule.needs_history:
        assert (high.result[0], usual.note[0]) == ("Not scored", "There is no earlier result.")
        high, usual = high[1:], usual[1:]
    assert set(high.result) <= {"Flagged", "Beyond range"}
    assert "Routine" not in set(high.get("triage", ()))
    assert set(usual.result) == {"Not flagged"}


@pytest.mark.parametrize("kind", RULES)
def test_no_rule_clears_a_level_far_beyond_its_controls(kind):
    options = {"covariates": ["weight"]} if kind == "fixed-adjusted" else {}
    assert_clears_only_the_usual(frozen(f"{kind}:a" if RULES[kind].one_marker else kind, **options))


@pytest.mark.parametrize("kind", ["fixed", "peb", "peb-panel", "peb-score", "bayes"])
def test_nor_does_a_rule_that_kept_no_limits(kind):
    assert_clears_only_the_usual(engine.load_result(OLD / f"rule-{kind}.json"))


def test_nor_does_a_rule_under_cross_validation():
    study = small_study(1)
    cohort = small_cohort(study.assign(a=np.where(study.id == "p030", 400, study.a)))
    judged = Study(ScreenSettings(rules=["peb:a"], folds=4), cohort)
    assert set(judged.visits(judged.rule).query("id == 'p030'").result) <= {"Flagged", "Beyond range"}


def test_a_level_is_not_forgotten_when_its_marker_is_left_out():
    table = frozen("peb-panel").table(typed_visits("0 400 2\n1 - 2\n2 2 2", ["a", "b"]))
    assert table.result.tolist() == ["Flagged", "Beyond range", "Not flagged"]


@pytest.mark.parametrize("sign", [1, -1])
def test_the_limit_is_the_controls_99_percent_point_and_one_person_cannot_set_it(sign):
    def limit(ids):
        rows = pd.DataFrame({"id": ids, "time": np.arange(200) / 10, "y": sign * np.arange(1, 201), "status": 0})
        falls = ["y"] if sign < 0 else []
        return (
            sign
            * Reach.learn(
                read(rows.assign(end=30), markers=["y"], falls=falls, transforms={"y": "none"}).cohort, "y"
            ).limit
        )

    assert (limit(np.arange(200)), limit(np.arange(200) // 10)) == (198, 190)


def test_flags_triage_and_lists_agree(liver):
    applied = Applied.of(frozen("bayes:AFP", liver), liver)
    for one in (applied, applied.triaged(Triage(repeat=0.01, refer=0.02)), applied.triaged(Triage(repeat=1, refer=1))):
        table, latest = one.table, one.table.groupby("id").tail(1)
        assert (table.result[table.triage == "Routine"] == "Not flagged").all()
        assert set(one.flagged.id) == set(latest.id[latest.flag == 1])
        assert sorted([*one.flagged.id, *one.not_cleared.id]) == sorted(latest.id[latest.triage != "Routine"])


def test_visits_with_no_score_are_named_and_an_old_result_is_not_the_latest(tmp_path, capsys):
    frozen("peb:a").save(rule := tmp_path / "rule.json")
    (file := tmp_path / "new.csv").write_text(GAPS)
    with pytest.warns(engine.SetAsideWarning):
        applied = engine.apply(rule, file)
    assert (applied.flagged.id.tolist(), applied.not_cleared.id.tolist()) == (["risen"], ["steady"])
    assert applied.unscored.drop(columns="note").astype(object).fillna("").to_numpy().tolist() == [
        ["stale", 2, True, 1, "Flagged"],
        ["never", 0, True, "", ""],
        ["gap", 1, False, 0, "Not flagged"],
    ]
    assert "It cannot score 3 visits, including the latest of 2 people." in repr(applied)

    assert execute(["apply", str(rule), str(file), "--json", "--out", str(tmp_path / "out.csv")]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert (printed["flagged_at_latest"], [one["id"] for one in printed["unscored"]]) == (1, ["stale", "never", "gap"])
    assert pd.read_csv(tmp_path / "out.csv").result.tolist() == applied.table.result.tolist()
    assert execute(["apply", str(rule), str(file)]) == 0
    assert {"steady", "stale", "never", "gap"} <= set(capsys.readouterr().out.split())


@pytest.mark.parametrize("rule", ["peb-panel", "bayes"])
def test_blank_visits_are_stored_and_change_no_score(rule, tmp_path):
    cohort = small_cohort(small_study(2, missing=0.4))
    save_arrays(cohort, tmp_path)
    padded, locked = with_blank_visits(facts_of(cohort).load(tmp_path)), frozen(rule, covariates=["weight"])
    assert len(padded.time) == len(small_study(2, missing=0.4)) > len(cohort.time)
    assert locked.table(padded).score.dropna().tolist() == pytest.approx(locked.table(cohort).score.tolist())
