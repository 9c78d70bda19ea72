"""What reviewers ask to see a rule against, and its accuracy by years before diagnosis."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sojourn import engine
from sojourn.engine.analyses.study import ScreenSettings, Study
from sojourn.engine.base.errors import InputError
from sojourn.engine.cli.parser import execute
from sojourn.engine.screening.rules import RuleSettings, fit_rule

from .helpers import read, small_cohort, small_study
from .test_chance import noise


@given(st.integers(0, 10_000), st.none() | st.integers(1, 9), st.booleans())
def test_velocity_is_the_slope_of_a_fitted_line(seed, cap, falls):
    cohort = small_cohort(small_study(seed, people=12, cases=2, missing=0.2), falls=["a"] * falls)
    scores, values = (
        fit_rule(RuleSettings(kind="velocity", markers=["a"], max_history=cap), cohort).score(cohort),
        cohort.results[:, 0],
    )
    for visit, person in enumerate(cohort.person):
        used = [j for j in range(visit + 1) if cohort.person[j] == person and not np.isnan(values[j])][
            -(cap or 2) - 1 :
        ]
        slope = np.polyfit(cohort.time[used], values[used], 1)[0] if len(used) > 1 and visit in used else np.nan
        assert scores[visit] == pytest.approx(-slope if falls else slope, abs=1e-7, nan_ok=True)


def test_an_adjusted_threshold_evens_out_the_false_positives_that_a_covariate_causes():
    study = small_study(1, people=400, cases=20)
    cohort = small_cohort(study.assign(a=study.a * np.exp(study.weight / 15)))
    judged = Study(ScreenSettings(rules=["fixed:a", "fixed-adjusted:a"], covariates=["weight"]), cohort)
    adjusted, plain = (
        [one.fpr.value for one in judged.outcomes(rule).subgroups() if one.factor == "weight"] for rule in judged.pair
    )
    assert np.ptp(adjusted) < 0.06 < 0.2 < np.ptp(plain)
    with pytest.raises(InputError, match="something to adjust for"):
        fit_rule(RuleSettings(kind="fixed-adjusted", markers=["a"]), cohort)


@pytest.mark.parametrize("falls", [False, True])
def test_a_published_cut_off_is_counted_as_it_stands(falls, tmp_path, capsys):
    (study := small_study(2, decimals=0)).to_csv(file := tmp_path / "study.csv", index=False)
    words = ["screen", str(file), "--marker", "a", "--rule", "peb", "--cutoff", "A = 4", "--resamples", "50"]
    assert execute([*words, *["--falls", "a"] * falls, "--details", "--json"]) == 0
    printed = json.loads(capsys.readouterr().out)
    found, flagged = printed["results"][-1], study.a < 4 if falls else study.a > 4
    late = (study.status == 1) & (study.end - study.time <= 1)
    assert (found["label"], found["fpr"]) == (f"a {'below' if falls else 'above'} 4", flagged[study.status == 0].mean())
    assert found["windows"]["12m"]["detected"] == study.id[late & flagged].nunique()
    assert found["by_lag"][0]["sensitivity"] == pytest.approx(flagged[late].groupby(study.id).mean().mean())
    assert [one["baseline"] for one in printed["baselines"]] == ["level", "drift", "serial"]


@pytest.mark.parametrize(
    ("cutoffs", "message"),
    [
        (["a=high"], "is no cut-off"),
        (["4"], "whose cut-off"),
        ({"c": 4}, "no marker “c”"),
        ({"a": np.nan}, "no cut-off"),
    ],
)
def test_a_bad_cut_off_is_named(cutoffs, message):
    with pytest.raises(InputError, match=message):
        engine.screen(read(small_study(2), markers=["a", "b"]), cutoffs=cutoffs, folds=1, resamples=20)


def one_by_one(cohort, scores, people, start, end):
    controls = np.concatenate([scores[cohort.person == i] for i in people if not cohort.is_case[i]])
    controls, inside = controls[~np.isnan(controls)], (cohort.lag > start) & (cohort.lag <= end) & ~np.isnan(scores)
    cases = [own[:, None] for i in people if cohort.is_case[i] and (own := scores[inside & (cohort.person == i)]).size]
    cutoff = np.quantile(controls, 0.8, method="inverted_cdf")
    return np.mean(
        [[(own > cutoff).mean(), ((own > controls) + (own == controls) / 2).mean()] for own in cases], axis=0
    )


def test_intervals_by_lag_are_those_of_resampling_people_one_by_one():
    """But for the AUC's leaving out what resampled cases and resampled controls do together."""
    cohort = small_cohort(small_study(4, people=110, cases=45, missing=0.1, decimals=0))
    study = Study(ScreenSettings(rules=["fixed:a"], folds=1, resamples=100), cohort)
    scores, everyone = cohort.results[:, 0], np.arange(110)
    for span in study.single_tests(study.rule).at(0.2)[:2]:
        drawn = (np.repeat(everyone, times) for times in study.resamples.times_drawn.T.astype(int))
        ends = np.quantile([one_by_one(cohort, scores, people, *span[:2]) for people in drawn], [0.025, 0.975], axis=0)
        sensitivity, auc = np.vstack([one_by_one(cohort, scores, everyone, *span[:2]), ends]).T
        assert (span.sensitivity, span.auc.value) == (pytest.approx(sensitivity, 1e-5), pytest.approx(auc[0]))
        assert span.auc == pytest.approx(auc, abs=0.01)


def test_on_noise_the_intervals_by_lag_hold_chance():
    studies = [Study(ScreenSettings(folds=1, resamples=200), noise(seed)) for seed in range(30)]
    spans = [span for study in studies for rule in study.pair for span in study.single_tests(rule).at(0.1)[:3]]
    assert np.mean([one.sensitivity.low <= 0.1 <= one.sensitivity.high for one in spans]) > 0.88
    assert 0.88 < np.mean([one.auc.low <= 0.5 <= one.auc.high for one in spans]) < 1
