import numpy as np
import pytest

from sojourn.engine.base.errors import InputError
from sojourn.engine.base.words import figure, percent
from sojourn.engine.baseline.personal import PRESETS, Reference, ThresholdSettings, personal_limits
from sojourn.engine.cohort.typed import typed_results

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


@pytest.mark.parametrize(
    "text",
    [
        "1.1, 1.4, 12",
        "1.1,1.4,12",
        "1,1 1,4 12",
        "1,1; 1,4; 12",
        "PSA: 1.1 ng/mL\n\n<1.4 ng/mL\n12 ng/mL",
        "2023-05-01\t12\n2021-05-01\t1.1\n2022-05-01 08:30\t1.4",
        "03/04/2021 1.1\n05/06/2022 1.4\n01/02/2023 12",
        "1.1 on 3 March 2021\n1.4 on Mar 5, 2022\n12 on 01-Feb-23",
    ],
)
def test_results_as_people_type_them(text):
    assert [result.value for result in typed_results(text)] == [1.1, 1.4, 12]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1,234 5", "could be thousands"),
        ("1.1 1..4", "not a number"),
        ("01/02/2024 3\n02/01/2024 4", "day or the month"),
        ("2024-01-01 3\n4", "Only some"),
        ("2024-01-01 3 4", "one date and one result"),
        ("2021 1.1\n2022 1.4", "may hold a year"),
        ("Mar 2021 1.1", "may hold a year"),
        ("1. 1.1\n2. 1.4", "may hold a year"),
        ("12,15", "one result or two"),
        ("1 " * 201, "at most 200"),
    ],
)
def test_unclear_results_are_asked_about(text, message):
    with pytest.raises(InputError, match=message):
        typed_results(text)


def test_numbers_in_words():
    assert [percent(share) for share in (0, 0.001, 0.5, 0.999, 1)] == ["0%", "<1%", "50%", ">99%", "100%"]
    assert [figure(value) for value in (0, 2.1299, 9.996, -0.0357, 12345.6)] == [
        "0",
        "2.13",
        "10.0",
        "−0.0357",
        "12,346",
    ]
