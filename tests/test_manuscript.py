"""What a report gives the authors of a paper."""

import re
from dataclasses import replace

import numpy as np

from sojourn import engine
from sojourn.engine.analyses.participants import participants

from .helpers import read, small_cohort, small_study


def test_table_one_is_what_pandas_counts_and_gives_no_one_away():
    study = small_study(1, people=60, cases=20, missing=0.1).assign(name=lambda one: "Mr " + one.id)
    cohort = small_cohort(study, covariates=["weight", "name"])
    table = participants(replace(cohort, competing=np.isin(cohort.ids, ["p058", "p059"])))
    cases = study[study.status == 1].dropna(subset=["a", "b"], how="all")
    first = cases.drop_duplicates("id")
    for row, values in (("weight", first.weight), ("a at the first visit", first.a)):
        shown = list(map(float, re.findall(r"[\d.]+", table.Cases[row])))
        assert shown == [float(f"{one:.3g}") for one in values.quantile([0.5, 0.25, 0.75])]
        assert table["Competing event"][row] == "–"
    assert table.loc["People"].tolist() == ["20", "38", "2"]
    assert table.Cases["sex: male"] == "10 (50%)"
    assert table.Cases["a: visits without it"].startswith(f"{cases.a.isna().sum()} (")
    assert "mr" not in table.to_string().lower()


def test_no_subgroup_is_named_after_a_person_when_the_cases_are_few():
    cohort = read(small_study(1).assign(name=lambda one: "Mr " + one.id), markers=["a"], covariates=["name"])
    assert b"mr p0" not in engine.report(cohort, folds=1, resamples=20).html().lower()
    assert set(engine.screen(cohort, folds=1, resamples=20).subgroups.index.unique("factor")) == {
        "sex",
        "Earlier visits",
    }


def test_sensitivity_by_stage_and_by_covariate_adds_up():
    study = engine.example("prostate").query("id <= 150")
    result = engine.screen(read(study), ["fixed"], folds=1, resamples=20, window="any")
    whole = result.table.iloc[0]
    totals = result.subgroups.groupby("factor")[["detected", "cases"]].sum()
    assert {"Stage", "Earlier visits", "age"} == set(totals.index)
    assert (totals == [whole.detected, whole.cases]).all(axis=None)
    flagged = result.scores.query("status == 'case' and flag == 1").id.astype(int)
    metastatic = study.id[study.stage == "metastatic"]
    found = result.subgroups.loc[whole.name[0], "Stage", "metastatic"]
    assert (found.detected, found.cases) == (metastatic[metastatic.isin(flagged)].nunique(), metastatic.nunique())


def test_the_methods_and_the_guidelines_follow_the_settings():
    def text(**options):
        html = engine.report(read(small_study(1), markers=["a"], covariates=["weight"]), resamples=20, **options).html()
        return re.sub("<[^>]*>", " ", html.decode().split("<main>")[1].split("To repeat this report</h2>")[0])

    plain = text(rules=["fixed", "level-change"], folds=1)
    other = text(folds=3, baseline="serial", covariates=["weight"], cutoffs={"a": 5}, least_follow_up=1.5, ratio=2)
    for words in ("3-fold", "decays exponentially", "adjusted for weight", "a above 5", "under 18 months", "set to 2"):
        assert (words in plain, words in other) == (False, True)
    assert all(words in plain for words in ("which flatters", "level-and-change rule is a logistic", "Table 1"))
    assert "Choose a PEB rule" not in plain
    assert "Calibration and net benefit" in plain.split("What the authors must supply")[1]


def test_a_report_with_a_slow_rule_can_be_saved_after_it_is_made():
    first, second = (read(small_study(seed), markers=["a"]) for seed in (1, 2))
    report = engine.report(first, validation=second, rules=["bayes", "fixed"], chains=2, draws=50, resamples=20)
    assert all(words in report.html().decode() for words in ("Decision curve", "Table 1, continued"))
