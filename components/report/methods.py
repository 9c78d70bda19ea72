"""The methods of a study, in prose."""

from sojourn.engine.analyses.fit import Fit
from sojourn.engine.analyses.study import Study
from sojourn.engine.analyses.verdict import CHANCE, WINNING
from sojourn.engine.base.errors import some
from sojourn.engine.base.words import rate
from sojourn.engine.mcmc.diagnostics import MAX_RHAT, MIN_ESS
from sojourn.engine.multimarker.findings import limits
from sojourn.engine.multimarker.model import MultimarkerSettings, MultimarkerSetup
from sojourn.engine.natural_history.models import MODELS

COMPARISON = (
    "Each model’s evidence was estimated by bridge sampling over its population parameters, with every person’s line "
    "and hidden times integrated out by quadrature. Conditional predictive ordinates are Pareto-smoothed."
)
OVERDIAGNOSIS = (
    "Lives were simulated from the posterior of the natural-history fit, with deaths from other causes from the life "
    "table named below. A cancer is overdiagnosed if the test finds it and the person would have died before its "
    "clinical diagnosis. Finding a cancer earlier is not the same as saving a life."
)


def screening(study: Study) -> str:
    settings, cohort = study.settings, study.split.cohort
    scales = "; ".join(f"{m.name}: {m.transform}{', falling' * m.falls}" for m in cohort.markers)
    rules = {rule.name: rule for rule in (*study.pair, *study.entrants)}.values()
    changes = [f" {rule.label} had {some(rule.unusual('seed'), 10)}." for rule in rules if rule.unusual("seed")]
    if settings.least_follow_up:
        changes.append(f" Controls followed for under {settings.least_follow_up:g} years were left out.")
    return (
        f"Markers were analysed on these scales ({scales}). Parametric empirical Bayes (PEB; Tayob, doi "
        "10.3233/CBM-210307) scores each result against a weighted mean of the population’s level and the person’s "
        f"earlier results, with variances fitted to controls by restricted maximum likelihood.{''.join(changes)} "
        f"{study.checked_by} The false-positive rate, {rate(settings.fpr)}, is counted per control visit. A case is "
        f"found if any visit is flagged {study.period}. {CHANCE} It is read from the controls’ runs of consecutive "
        f"visits. {WINNING} Confidence intervals come from "
        f"{study.resamples.count:,} resamples of people within status, with the cut-off and the chance found again in "
        f"each. The seed was {study.seed}."
    )


def fit(fitted: Fit) -> str:
    setup, (chains, draws, _) = fitted.setup, fitted.posterior.draws.shape
    if isinstance(setup, MultimarkerSetup):
        model = (
            f"In Tayob’s multi-marker model, each of {some(setup.markers, 10)} is level within a person, but may "
            "begin a linear rise before diagnosis, and a Markov random field links which do. "
            f"{limits(setup, MultimarkerSettings.of(fitted.settings))} A "
            f"visit’s score is the likelihood ratio of a diagnosis within {setup.horizon:g} years against none."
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
