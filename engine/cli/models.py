"""From parsed options to the settings of models and rules."""

from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

from ..cohort.build import Reading
from ..mcmc.chains import Sampling
from ..mcmc.priors import parse_priors
from ..multimarker.model import MultimarkerSettings
from ..natural_history.setup import NaturalHistorySettings
from ..screening.rules import RuleKind, RuleSettings, Tuning, each_rule


def sampling(arguments: Namespace) -> Sampling:
    return Sampling(chains=arguments.chains, seed=arguments.seed, draws=arguments.draws)


def multimarker(arguments: Namespace) -> MultimarkerSettings:
    settings = MultimarkerSettings(sampling=sampling(arguments))
    if arguments.priors:
        settings = settings.with_priors_file(parse_priors(arguments.priors.read_bytes()))
    given = {name: value for name in ("max_lead", "horizon") if (value := getattr(arguments, name)) is not None}
    return settings.replace(**given)


def natural_history(arguments: Namespace, model: str) -> NaturalHistorySettings:
    from_file = arguments.priors not in (None, "default", "paper")
    return NaturalHistorySettings.model_validate(
        {
            "model": model,
            "prior_set": "paper" if arguments.priors == "paper" else "default",
            "priors": parse_priors(Path(arguments.priors).read_bytes()) if from_file else {},
            "delayed_entry": not arguments.no_delayed_entry,
            "origin": arguments.origin,
            "sampling": sampling(arguments),
        }
    )


def rules(arguments: Namespace, kinds: Sequence[RuleKind], reading: Reading) -> list[RuleSettings]:
    tuning = Tuning(max_history=arguments.max_history, ratio=arguments.ratio)
    columns = reading.columns
    return each_rule(kinds, columns.markers, covariates=columns.covariates, tuning=tuning, model=multimarker(arguments))
