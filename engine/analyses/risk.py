"""A rule's risks on held-out people, in numbers and in words."""

import math
from typing import NamedTuple

from ..base.arrays import Floats
from ..base.errors import InputError, counted
from ..base.words import percent, within_years
from ..cohort.data import Cohort
from ..screening.bootstrap import Interval
from ..screening.risks import RiskAccuracy, risk_accuracy
from ..screening.rules import RuleSettings
from .study import Study
from .verdict import with_interval


class JudgedRisks(NamedTuple):
    cohort: Cohort
    risks: Floats
    accuracy: RiskAccuracy


def no_risk_because(study: Study) -> str | None:
    return study.cohort.design.withheld_because or (study.validation or study.cohort).design.withheld_because


def judged_risks(study: Study, rule: RuleSettings) -> JudgedRisks:
    """On everyone, whatever the filter on follow-up. If there can be none, the error says why."""
    if not rule.rule.gives_risk:
        raise InputError(f"{rule.label} gives no risk. Add the Bayesian rule.", "rules")
    if not (because := no_risk_because(study)):
        cohort, risks = (study.split.unfiltered or study.split).evaluated, study.held_out(rule).risks
        if accuracy := risk_accuracy(cohort, risks, rule.horizon):
            return JudgedRisks(cohort, risks, accuracy)
        because = "too few visits are followed by a diagnosis within the horizon"
    raise InputError(f"Absolute risk is withheld, because {because}.")


def in_words(found: RiskAccuracy, label: str) -> str:
    faults = [
        "too low" if found.intercept.low > 0 else "too high" if found.intercept.high < 0 else "",
        "too extreme" if found.slope.high < 1 else "too close to their mean" if found.slope.low > 1 else "",
    ]
    verdict = f"are {' and '.join(filter(None, faults))}" if any(faults) else "show no clear miscalibration"
    slope = "" if math.isnan(found.slope.value) else f", and the slope {_decimals(found.slope, 2)}"
    return (
        f"{label}: its risks of a diagnosis {within_years(found.horizon)} {verdict}: they average "
        f"{percent(found.predicted, 1)}, where {percent(found.observed.value, 1)} was observed, over "
        f"{counted(found.visits, 'test')} with {counted(found.cases, 'case')}. The calibration intercept is "
        f"{_decimals(found.intercept, 2, '95% confidence interval ')}{slope}. The Brier score is "
        f"{_decimals(found.brier, 3)}, against {found.null_brier:.3f} with one risk for everyone."
    )


def _decimals(interval: Interval, decimals: int, name: str = "") -> str:
    return with_interval(interval, decimals, name=name).replace("+", "")
