"""Thresholds and rules. Each function's keywords fill the record of its settings, which has their defaults."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal

from ..analyses import freeze as freezing
from ..analyses import screen as screening
from ..analyses.freeze import Applied, FreezeSettings
from ..analyses.screen import Screening
from ..analyses.study import ScreenSettings, Study
from ..base.files import read_record
from ..base.running import on_all_cores
from ..baseline.moving import BaselineName
from ..baseline.personal import Standing, ThresholdSettings, personal_limits
from ..cohort.build import Reading
from ..cohort.data import Transform
from ..cohort.reading import Source, reader
from ..mcmc.priors import PriorsFile
from ..screening.evaluate import WindowName
from ..screening.frozen import FrozenRule
from .documenting import documented, trusted

_SCREEN = ScreenSettings()


class Threshold(float):
    """The next result's threshold, in the lab's units."""

    weight: float  # of the patient's own history
    fixed: float  # the threshold with no history
    flagged: list[bool]  # for each earlier result: it is past its personal threshold
    standings: list[Standing]  # for each, the limits that it is past: neither, personal, usual or both
    latest: Standing | None  # the last of those
    either_fpr: float  # of the next result, if both limits are used
    summary: str  # all this in words


@documented(ThresholdSettings, results="The patient's earlier results, in the lab's units, oldest first.")
def threshold(
    results: Sequence[float],
    mean: float,
    between: float,
    within: float,
    fpr: float = _SCREEN.fpr,
    transform: Literal["log", "none"] = "log",
    *,
    falls: bool = False,
    max_history: int | None = None,
    leave_out: Sequence[int] = (),
    restarts: Sequence[int] = (),
) -> Threshold:
    """The next result's personal threshold: a number, whose `summary` says first how the latest result stands.

    It also has `latest`, `standings`, `either_fpr`, `weight`, `fixed` and `flagged`.

    Example:
        >>> threshold([1.1, 1.4, 1.2], mean=0.347, between=0.465, within=0.136)
    """
    limits = personal_limits(ThresholdSettings.of(locals()), results)
    answer = Threshold(limits.threshold[-1])
    answer.weight, answer.fixed, answer.flagged = float(limits.weight[-1]), limits.fixed, limits.flagged.tolist()
    answer.standings, answer.either_fpr = limits.standings, float(limits.either_fpr[-1])
    answer.latest = answer.standings[-1] if answer.standings else None
    answer.summary = f"{limits.describe_latest()} {limits.describe_next()} {limits.describe_false_positives()}".strip()
    return answer


@documented(ScreenSettings)
def screen(
    cohort: Reading,
    rules: Sequence[str] = _SCREEN.rules,
    fpr: float = _SCREEN.fpr,
    folds: int = _SCREEN.folds,
    validation: Reading | None = None,
    covariates: Sequence[str] = (),
    seed: int = _SCREEN.seed,
    *,
    window: WindowName = _SCREEN.window,
    exclude_months: float = _SCREEN.exclude_months,
    cutoffs: Mapping[str, float] | Sequence[str] = (),
    fold_seed: int | None = None,
    resamples: int | None = None,
    scale: Transform | None = None,
    falling: Sequence[str] | None = None,
    least_follow_up: float = _SCREEN.least_follow_up,
    baseline: BaselineName = _SCREEN.baseline,
    max_history: int | None = None,
    ratio: float | None = None,
    max_lead: float | None = None,
    horizon: float = _SCREEN.horizon,
    priors: PriorsFile | None = None,
    chains: int = _SCREEN.chains,
    draws: int | None = None,
    scheduler: str | None = None,
) -> Screening:
    """Compare screening rules on the same people, at the same false-positive rate.

    Example:
        >>> screen(cohort, ["fixed", "peb"], fpr=0.05).differences
    """
    settings = ScreenSettings.of(locals())
    with on_all_cores(scheduler=scheduler) as runner:
        return trusted(screening.screen(Study.of(settings, cohort, validation, runner)))


@documented(FreezeSettings)
def freeze(
    cohort: Reading,
    rule: str = FreezeSettings().rule,
    markers: Sequence[str] = (),
    fpr: float = _SCREEN.fpr,
    *,
    covariates: Sequence[str] = (),
    scale: Transform | None = None,
    falling: Sequence[str] | None = None,
    least_follow_up: float = _SCREEN.least_follow_up,
    baseline: BaselineName = _SCREEN.baseline,
    max_history: int | None = None,
    ratio: float | None = None,
    max_lead: float | None = None,
    horizon: float = _SCREEN.horizon,
    priors: PriorsFile | None = None,
    chains: int = _SCREEN.chains,
    draws: int | None = None,
    seed: int = _SCREEN.seed,
    scheduler: str | None = None,
) -> FrozenRule:
    """Fit a rule on everyone, and lock its cut-off, for use on other people.

    Example:
        >>> freeze(cohort, "peb", ["AFP"]).save("rule.json")
    """
    settings = FreezeSettings.of(locals())
    with on_all_cores(scheduler=scheduler) as runner:
        return trusted(freezing.freeze(settings, cohort.cohort, runner))


@documented(
    rule="What `freeze` gave, or the file that it was saved to.",
    visits="A DataFrame or a file, whose column roles are guessed; or what `load` gave. Outcomes are optional.",
    match="For each of the rule's markers that has another name in `visits`, that name. The units must be the same.",
)
def apply(
    rule: FrozenRule | str | Path,
    visits: Source | Reading,
    *,
    match: Mapping[str, str] | None = None,
    scheduler: str | None = None,
) -> Applied:
    """Score other people with a frozen rule.

    Example:
        >>> apply("rule.json", patients, match={"AFP": "afp_ng_ml"}).flagged
    """
    frozen = trusted(rule if isinstance(rule, FrozenRule) else read_record(Path(rule), FrozenRule))
    with on_all_cores(scheduler=scheduler) as runner:
        return Applied.of(frozen, frozen.read(reader(visits), match or {}), runner)
