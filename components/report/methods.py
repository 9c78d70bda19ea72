"""The methods of a study, in prose."""

import re
from collections import defaultdict
from collections.abc import Iterator

from sojourn.engine import __version__
from sojourn.engine.analyses.fit import Fit
from sojourn.engine.analyses.risk import no_risk_because
from sojourn.engine.analyses.study import Study
from sojourn.engine.analyses.verdict import CHANCE, WINNING
from sojourn.engine.base.errors import counted, some
from sojourn.engine.base.words import rate, within_years
from sojourn.engine.mcmc.diagnostics import MAX_RHAT, MIN_ESS
from sojourn.engine.multimarker.findings import limits
from sojourn.engine.multimarker.model import MultimarkerSettings, MultimarkerSetup
from sojourn.engine.natural_history.models import MODELS
from sojourn.engine.screening.rules import RuleSettings

COMPARISON = (
    "Each model’s evidence was estimated by bridge sampling over its population parameters, with every person’s line "
    "and hidden times integrated out by quadrature. Conditional predictive ordinates are Pareto-smoothed."
)


_BASELINES = {
    "level": "PEB’s model had a random intercept.",
    "drift": "PEB’s model had a random intercept, and a correlated random slope in the years since the first result.",
    "serial": "PEB’s model had a random intercept, and a serial correlation that decays exponentially with the gap.",
}
_COMPARED = " Models of the controls with a steady level, a drift and serial correlation were compared by BIC."
_SCALES = {"none": "as measured", "log": "on the log scale", "boxcox": "on a Box-Cox scale"}


def screening(study: Study, rules: list[RuleSettings]) -> list[str]:
    """Paragraphs on the `rules` that a report shows, and on nothing else."""
    compared = _COMPARED if any("baseline" in one.rule.uses for one in study.pair) else ""
    risks = (_risk(study, one) for one in rules if one.rule.gives_risk)
    return [_data(study), _rules(rules) + compared, _judging(study), _intervals(study), *risks]


def _data(study: Study) -> str:
    markers, years = study.split.cohort.markers, study.settings.least_follow_up
    scales = (f"{one.name} {_SCALES[one.transform]}{' (falling with disease)' if one.falls else ''}" for one in markers)
    sentences = [
        f"We analysed {some(scales, 100)}. Repeated results at one visit were averaged. No value was imputed unless a "
        "rule says so: a visit that a rule cannot score was left out of its counts."
    ]
    if years:
        sentences.append(f"Controls who were followed for under {12 * years:g} months were left out.")
    if study.split.cohort.competing.any() or study.split.evaluated.competing.any():
        sentences.append(
            "People with a competing event were neither cases nor controls: they trained no rule and added no false "
            "positive, but count as free of a diagnosis in predictive values and in risk."
        )
    return " ".join(sentences)


def _rules(rules: list[RuleSettings]) -> str:
    sentences = []
    for rule in rules:
        sentences += re.split(r"(?<=\.) (?=[A-Z])", rule.rule.method)
        sentences += [_BASELINES[rule.baseline]] if "baseline" in rule.rule.uses else []
    choices: dict[str, dict[str, None]] = defaultdict(dict)
    for rule in rules:
        for choice in _choices(rule):
            choices[choice][rule.rule.phrase or rule.rule.title] = None
    sentences += [f"For {some(names, 20)}, {choice}." for choice, names in choices.items()]
    return " ".join(dict.fromkeys(filter(None, sentences)))


def _choices(rule: RuleSettings) -> Iterator[str]:
    """The options that it uses; most only if they are not at their defaults."""
    if rule.covariates:
        yield f"we adjusted for {some(rule.covariates, 100)}"
    if rule.max_history is not None:
        yield f"at most {counted(rule.max_history, 'earlier result')} counted"
    if rule.ratio is not None:
        yield f"the ratio of the variances between and within people was set to {rule.ratio:g}"
    if "horizon" in rule.rule.uses:
        yield f"the horizon was {12 * rule.horizon:g} months"
    if "chains" in rule.rule.uses:
        until = f"until every R-hat was at most {MAX_RHAT} and every effective sample size at least {MIN_ESS}"
        yield f"each fit ran {rule.chains} chains {f'of {rule.draws:,} draws' if rule.draws else until}"
    if others := rule.unusual("seed", "covariates", "baseline", "max_history", "ratio", "horizon", "chains", "draws"):
        yield f"we set {some(others, 100)}"


def _judging(study: Study) -> str:
    settings = study.settings
    if study.validation:
        split = f"Rules were fitted on this cohort, and judged on “{study.validation_name}”."
    elif settings.folds > 1:
        split = (
            f"Rules were judged by {settings.folds}-fold cross-validation of people, stratified by status, with "
            "everything learned within the folds."
        )
    else:
        split = "Rules were fitted and judged on the same people, which flatters them."
    published = (
        f" Published cut-offs ({some((one.label for one in study.published), 100)}) were judged as they stand."
        if study.published
        else ""
    )
    return (
        f"{split} Each cut-off was set for a false-positive rate of {rate(settings.fpr)} of the judged controls’ "
        f"visits, and a flag needs a higher score.{published} A case is found if any visit is flagged {study.period}. "
        f"{CHANCE} It is read from the controls’ runs of consecutive visits. {WINNING} For accuracy by years before "
        "diagnosis, each of a case’s tests was set against all control visits, with each case weighted equally."
    )


def _intervals(study: Study) -> str:
    return (
        f"The 95% confidence intervals come from {study.resamples.count:,} resamples of people within status, with the "
        "cut-off and the chance found again in each. At a given cut-off, as in subgroups, they are Clopper and "
        "Pearson’s for sensitivity, and Wilson’s, widened for repeated visits, for false positives and predictive "
        f"values. We used Sojourn {__version__}, with seed {study.seed}."
    )


def _risk(study: Study, rule: RuleSettings) -> str:
    if no_risk_because(study):
        return ""
    return (
        f"The risk of a diagnosis {within_years(rule.horizon)} was a logistic regression on a rising spline of the "
        "Bayesian score and on each marker’s level, learned from the training people alone. It was judged by its "
        "calibration intercept and slope, its Brier score and its net benefit, over the visits whose outcome at that "
        "time is known. Those were weighted by the inverse Kaplan–Meier chance of being followed so long"
        f"{', and for the sampling of controls' if study.cohort.design.kind == 'sampled' else ''}, and standard "
        "errors were clustered by person."
    )


def fit(fitted: Fit) -> str:
    setup, (chains, draws, _) = fitted.setup, fitted.posterior.draws.shape
    if isinstance(setup, MultimarkerSetup):
        model = (
            f"In Tayob’s multi-marker model, each of {some(setup.markers, 10)} is level within a person, but may "
            "begin a linear rise before diagnosis, and a Markov random field links which do. "
            f"{limits(setup, MultimarkerSettings.of(fitted.settings))} A "
            f"visit’s score is the likelihood ratio of a diagnosis {within_years(setup.horizon)} against none."
        )
    else:
        model = (
            f"In Inoue’s natural-history model, log {setup.scale.marker.name} follows a line of each person’s own, "
            f"which bends upward at an unseen onset. In {setup.model}: {MODELS[setup.model].summary.lower()}. Time "
            f"counts from age {setup.origin:g}, and delayed entry was "
            f"{'allowed for' if setup.delayed_entry or setup.given_outcomes else 'ignored'}."
        )
    return (
        f"{model} The posterior comes from {chains} chains of {draws:,} draws, with seed "
        f"{fitted.settings.seed}, in Sojourn {fitted.version}. It counts as converged if every R-hat is at "
        f"most {MAX_RHAT} and every effective sample size at least {MIN_ESS}."
    )
