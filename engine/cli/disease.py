"""From parsed options to a disease and a life table."""

from argparse import Namespace

from ..analyses.fits import load_fit
from ..base.errors import InputError
from ..base.words import NOT_CONVERGED
from ..cohort.table import read_file
from ..natural_history.lives import Disease, Preset
from ..natural_history.setup import NaturalHistorySetup
from ..policy.life_table import LifeTable, read_life_table, us_life_table
from ..policy.overdiagnosis import BATCHES


def disease(arguments: Namespace) -> tuple[Disease, dict[str, bool], str]:
    """With what JSON, and what text, should say of a fit's convergence."""
    preset = Preset(sojourn=arguments.sojourn_factor, onset=arguments.onset_factor, growth=arguments.growth_factor)
    if not arguments.fit:
        return preset.disease(), {}, ""
    if preset != Preset():
        raise InputError("The factors change the preset, not a fit. Leave them out, or use --preset inoue.")
    fit = load_fit(arguments.fit)
    if not isinstance(fit.setup, NaturalHistorySetup):
        raise InputError("This needs a natural-history fit, and that folder holds a multi-marker fit.")
    converged = fit.posterior.converged
    return (
        Disease.fitted(fit.setup, fit.posterior, BATCHES),
        {"converged": converged},
        "" if converged else NOT_CONVERGED,
    )


def life_table(arguments: Namespace) -> LifeTable:
    file = arguments.life_table
    return read_life_table(read_file(file), arguments.sex) if file else us_life_table(arguments.sex)
