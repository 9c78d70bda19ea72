"""The Bayesian models. Each function's keywords fill the record of its settings, which has their defaults."""

from collections.abc import Sequence

from ..analyses import comparison, prior_check
from ..analyses.comparison import Comparison, ComparisonSettings
from ..analyses.fit import Fit
from ..analyses.multimarker import MultimarkerFit
from ..analyses.natural_history import NaturalHistoryFit
from ..analyses.prior_check import PriorCheck, PriorCheckSettings
from ..base.running import on_all_cores
from ..cohort.build import Reading
from ..mcmc.priors import PriorsFile
from ..multimarker.model import MultimarkerSettings
from ..natural_history.models import ModelName, PriorSet
from ..natural_history.setup import NaturalHistorySettings
from .documenting import documented, trusted

_PANEL, _NATURAL = MultimarkerSettings(), NaturalHistorySettings()


@documented(MultimarkerSettings)
def fit_multimarker(
    cohort: Reading,
    priors: PriorsFile | None = None,
    *,
    markers: Sequence[str] = (),
    max_lead: float | None = None,
    horizon: float = _PANEL.horizon,
    chains: int = _PANEL.chains,
    draws: int | None = None,
    seed: int = _PANEL.seed,
    scheduler: str | None = None,
) -> MultimarkerFit:
    """Fit Tayob's multi-marker changepoint model.

    Example:
        >>> fit_multimarker(cohort, priors={"lead_mean[AFP]": {"mean": 1, "variance": 0.1}}).summary
    """
    settings = MultimarkerSettings.of(locals())
    with on_all_cores(scheduler=scheduler) as runner:
        return trusted(MultimarkerFit.run(settings, cohort.cohort, runner))


@documented(NaturalHistorySettings)
def fit_natural_history(
    cohort: Reading,
    *,
    model: ModelName = _NATURAL.model,
    marker: str | None = None,
    delayed_entry: bool = _NATURAL.delayed_entry,
    origin: float | None = None,
    prior_set: PriorSet = _NATURAL.prior_set,
    priors: PriorsFile | None = None,
    chains: int = _NATURAL.chains,
    draws: int | None = None,
    seed: int = _NATURAL.seed,
    scheduler: str | None = None,
) -> NaturalHistoryFit:
    """Fit one of Inoue's natural-history models.

    Example:
        >>> fit_natural_history(cohort, model="M7.1").plot_onset().show()
    """
    settings = NaturalHistorySettings.of(locals())
    with on_all_cores(scheduler=scheduler) as runner:
        return trusted(NaturalHistoryFit.run(settings, cohort.cohort, runner))


@documented(ComparisonSettings)
def compare(
    cohort: Reading,
    models: Sequence[ModelName] = (),
    *,
    marker: str | None = None,
    delayed_entry: bool = _NATURAL.delayed_entry,
    origin: float | None = None,
    prior_set: PriorSet = _NATURAL.prior_set,
    priors: PriorsFile | None = None,
    chains: int = _NATURAL.chains,
    draws: int | None = None,
    seed: int = _NATURAL.seed,
    scheduler: str | None = None,
) -> Comparison:
    """Compare natural-history models by their evidence.

    Example:
        >>> compare(cohort, ["M0", "M7.1"]).table
    """
    settings = ComparisonSettings.of(locals())
    with on_all_cores(scheduler=scheduler) as runner:
        return trusted(comparison.compare(settings, cohort.cohort, runner))


@documented(fit="What `fit_multimarker` or `fit_natural_history` gave.")
def check_priors(fit: Fit, *, scheduler: str | None = None) -> PriorCheck:
    """Fit again under other priors, to see what moves."""
    with on_all_cores(scheduler=scheduler) as runner:
        return trusted(prior_check.check_priors(PriorCheckSettings(fit=fit.settings), fit.cohort, runner))
