import numpy as np
import pytest

from sojourn import engine
from sojourn.engine.base.errors import InputError
from sojourn.engine.base.words import figure, percent
from sojourn.engine.baseline.personal import PRESETS, Reference, ThresholdSettings, personal_limits
from sojourn.engine.cli.parser import execute

PSA = ThresholdSettings.of(PRESETS["psa"].reference)


def test_cancer_free_people_are_flagged_at_the_chosen_rate():
    rng, reference = np.random.default_rng(1), Reference.from_cvs(5, 0.6, 0.2, 0.1, falls=True)
    people = rng.lognormal(np.log(5), np.sqrt(np.log(1.36)), (1500, 1))
    results = (
        people * rng.lognormal(0, np.sqrt(np.log(1.04)), (1500, 4)) * rng.lognormal(0, np.sqrt(np.log(1.01)), (1500, 4))
    )
    limits = [personal_limits(ThresholdSettings.of(reference, fpr=0.2), one) for one in results]
    flagged = np.array([one.flagged for one in limits])
    assert np.abs(flagged.mean(axis=0) - 0.2).max() < 4 * np.sqrt(0.2 * 0.8 / 1500)
    assert np.array_equal(flagged, results < [one.threshold[:-1] for one in limits])


def test_leaving_out_and_restarting_are_as_if_those_results_were_never_there():
    expected = personal_limits(PSA, [1.1, 1.2]).threshold[-1]
    assert personal_limits(PSA.replace(leave_out=[2]), [1.1, 9, 1.2]).threshold[-1] == pytest.approx(expected)
    assert personal_limits(PSA.replace(restarts=[3]), [7, 9, 1.1, 1.2]).threshold[-1] == pytest.approx(expected)
    afresh = personal_limits(PSA.replace(restarts=[3]), [7, 9])
    assert afresh.threshold[-1] == pytest.approx(afresh.fixed)


def test_a_zero_is_refused_on_the_log_scale():
    with pytest.raises(InputError, match="above zero for this marker; see number 2"):
        personal_limits(PSA, [1.1, 0])


def test_numbers_in_words():
    assert [percent(share) for share in (0, 0.001, 0.5, 0.999, 1)] == ["0%", "<1%", "50%", ">99%", "100%"]
    assert [figure(value) for value in (0, 2.1299, 9.996, -0.0357, 12345.6)] == [
        "0",
        "2.13",
        "10.0",
        "−0.0357",
        "12,346",
    ]


@pytest.mark.parametrize(
    ("results", "standing", "words"),
    [
        ([2.2, 2.7, 3.2, 3.8, 4.4], "usual", "4.4, is above the usual cut-off, though not high for this person."),
        ([1.1, 1.2, 3], "personal", "3, is high for this person, though not above the usual cut-off."),
        ([1.1, 1.2, 5], "both", "5, is both high for this person and above the usual cut-off."),
        ([9, 1.2], "neither", "1.2, is neither high for this person nor above the usual cut-off."),
        ([5], "usual", "5, is above the usual cut-off."),
    ],
)
def test_the_latest_result_is_judged_first_against_both_limits(results, standing, words, capsys):
    numbers = PSA.model_dump(include={"mean", "between", "within"})
    answer = engine.threshold(results, **numbers)
    assert answer.latest == standing
    assert execute(["threshold", *(f"--{name}={one}" for name, one in numbers.items()), *map(str, results)]) == 0
    for text in (answer.summary, capsys.readouterr().out):
        assert text.startswith(f"The latest result, {words}")


def test_a_falling_marker_is_judged_from_below():
    limits = personal_limits(PSA.replace(falls=True), [1.4, 1.5, 0.2])
    assert limits.describe_latest().endswith(
        "both low for this person and below the usual cut-off. "
        f"Its personal threshold was {figure(limits.threshold[-2])}, and the cut-off is {figure(limits.fixed)}."
    )


def test_using_both_limits_flags_cancer_free_people_at_the_stated_rate():
    rng, people = np.random.default_rng(2), 3000
    logs = rng.normal(PSA.mean, PSA.between**0.5, (people, 1)) + rng.normal(0, PSA.within**0.5, (people, 5))
    limits = [personal_limits(PSA, one) for one in np.exp(logs)]
    either, stated = np.mean([one.flagged | one.past_fixed for one in limits], axis=0), limits[0].either_fpr[:-1]
    assert stated[0] == pytest.approx(0.1)
    assert (np.abs(either - stated) < 4 * np.sqrt(stated * (1 - stated) / people)).all()
