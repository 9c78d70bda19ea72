"""Which of PEB's baselines fits the controls, and whose false-positive rate holds across gaps and histories."""

from contextlib import suppress
from functools import partial
from typing import NamedTuple

from ..base.errors import InputError
from ..baseline.moving import BASELINES, BaselineName
from ..screening.evaluate import Evaluation, Window
from ..screening.groups import GAP, HISTORY
from ..screening.outcomes import Outcomes, Subgroup
from ..screening.rules import PebRule, RuleSettings
from ..screening.rules.baseline import Likelihood
from .study import Study

CLEARLY = 6  # in BIC: strong evidence, on Kass and Raftery's scale


class BaselineFit(NamedTuple):
    """On all of the study's own controls."""

    likelihoods: dict[str, Likelihood]  # for each marker
    false_positives: list[Subgroup]  # by length of history, and by gap

    @property
    def bic(self) -> float:
        return sum(one.bic for one in self.likelihoods.values())


def fitted_peb(study: Study, rule: RuleSettings) -> PebRule | None:
    """The rule, fitted on everyone, if it is a PEB rule."""
    whole = study.whole(rule) if issubclass(rule.rule, PebRule) else None
    return whole if isinstance(whole, PebRule) else None


def likelihoods(study: Study, rule: RuleSettings) -> dict[str, Likelihood]:
    if not (fitted := fitted_peb(study, rule)):
        return {}
    return study.memory.remember(
        ("likelihoods", *study.key(rule.untuned())),
        lambda: {one.name: one.likelihood(study.split.cohort) for one in fitted.baselines},
    )


def compare_baselines(study: Study, rule: RuleSettings) -> dict[BaselineName, BaselineFit]:
    """For a PEB rule. A baseline that the controls' visits cannot support is left out."""
    fits = {}
    for name in BASELINES if issubclass(rule.rule, PebRule) else ():
        with suppress(InputError):
            one = rule.replace(baseline=name)
            judged = study.memory.remember(("own people", *study.key(one)), partial(_on_own_people, study, one))
            groups = Outcomes.at_equal_fpr(judged, study.settings.fpr).subgroups()
            fits[name] = BaselineFit(likelihoods(study, one), [one for one in groups if one.factor in (HISTORY, GAP)])
    return fits


def _on_own_people(study: Study, rule: RuleSettings) -> Evaluation:
    return Evaluation(study.split.cohort, study.whole(rule).score(study.split.cohort), Window())


def which_fits(fits: dict[BaselineName, BaselineFit], used: BaselineName) -> str:
    if len(fits) < 2 or used not in fits:
        return "The controls have too few visits for the baselines to be compared."
    best = min(fits, key=lambda name: fits[name].bic)
    if (gain := fits[used].bic - fits[best].bic) < CLEARLY:
        return f"No baseline fits the controls clearly better than {BASELINES[used].lower()}, which PEB uses here."
    return (
        f"{BASELINES[best]} is the baseline that fits the controls best: its BIC is {gain:,.0f} lower than that of "
        f"{BASELINES[used].lower()}, which PEB uses here."
    )
