"""The methods of a study, in prose."""

from sojourn.engine.analyses.fits import Fit
from sojourn.engine.base.errors import some
from sojourn.engine.base.words import rate
from sojourn.engine.mcmc.diagnostics import MAX_RHAT, MIN_ESS
from sojourn.engine.multimarker.model import MultimarkerSetup
from sojourn.engine.natural_history.models import MODELS

from ..screening.contest import Contest

COMPARISON = (
    "Each model’s evidence was estimated by bridge sampling over its population parameters, with every person’s line "
    "and hidden times integrated out by quadrature. Conditional predictive ordinates are Pareto-smoothed."
)
OVERDIAGNOSIS = (
    "Lives were simulated from the posterior of the natural-history fit, with deaths from other causes from the life "
    "table named below. A cancer is overdiagnosed if the test finds it and the person would have died before its "
    "clinical diagnosis. Finding a cancer earlier is not the same as saving a life."
)


def screening(contest: Contest) -> str:
    choices, cohort = contest.choices, contest.study.split.cohort
    scales = "; ".join(f"{m.name}: {m.transform}{', falling' * m.falls}" for m in cohort.markers)
    changes = [
        f" PEB was adjusted for {some(choices.covariates)}." * bool(choices.covariates),
        f" It used at most {choices.max_history} earlier results." * (choices.max_history is not None),
        f" Its variance ratio was set to {choices.ratio}." * (choices.ratio is not None),
        f" Controls followed for under {choices.least_follow_up:g} years were left out."
        * bool(choices.least_follow_up),
    ]
    return (
        f"Markers were analysed on these scales ({scales}). Parametric empirical Bayes (PEB; Tayob, doi "
        "10.3233/CBM-210307) scores each result against a weighted mean of the population’s level and the person’s "
        f"earlier results, with variances fitted to controls by restricted maximum likelihood.{''.join(changes)} "
        f"{contest.checked_by} The false-positive rate, {rate(choices.fpr)}, is counted per control visit. A case is "
        f"found if any visit is flagged {contest.period}. Confidence intervals come from "
        f"{contest.study.resamples.count:,} resamples of people within status, with the cut-off found again in each. "
        f"The seed was {choices.seed}."
    )


def fit(fitted: Fit) -> str:
    setup, (chains, draws, _) = fitted.setup, fitted.posterior.draws.shape
    if isinstance(setup, MultimarkerSetup):
        model = (
            f"In Tayob’s multi-marker model, each of {some(setup.markers, 10)} is level within a person, but may "
            f"begin a linear rise up to {setup.max_lead:g} years before diagnosis, and a Markov random field links "
            "which do. A "
            f"visit’s score is the likelihood ratio of a diagnosis within {setup.horizon:g} years against none."
        )
    else:
        model = (
            f"In Inoue’s natural-history model, log {setup.scale.marker.name} follows a line of each person’s own, "
            f"which bends upward at an unseen onset. In {setup.model}: {MODELS[setup.model].summary.lower()}. Time "
            f"counts from age {setup.origin:g}, and delayed entry was "
            f"{'allowed for' if setup.delayed_entry else 'ignored'}."
        )
    return (
        f"{model} The posterior comes from {chains} chains of {draws:,} draws, with seed "
        f"{fitted.settings.sampling.seed}, in Sojourn {fitted.version}. It counts as converged if every R-hat is at "
        f"most {MAX_RHAT} and every effective sample size at least {MIN_ESS}."
    )
