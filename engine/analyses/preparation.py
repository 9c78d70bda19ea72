"""The options that change a cohort, and not a rule."""

from dataclasses import replace

from pydantic import Field

from ..base.arrays import Bools
from ..base.errors import InputError
from ..base.record import Settings
from ..base.running import Runner
from ..cohort.data import Cohort, Design, Transform
from ..screening.frozen import FrozenRule
from ..screening.rules import Rule, RuleSettings


class Preparation(Settings):
    """What is done to a cohort before a rule sees it."""

    scale: Transform | None = Field(None, title="Scale of the markers", description="By default, as in the cohort")
    falling: tuple[str, ...] | None = Field(
        None, title="Markers that fall with cancer", description="By default, as in the cohort"
    )
    least_follow_up: float = Field(0, ge=0, title="Controls’ least follow-up, in years", description="Tayob asks for 1")

    def rescaled(self, cohort: Cohort) -> Cohort:
        """Everyone, with the markers on their chosen scales."""
        markers = [one.replace(transform=self.scale or one.transform) for one in cohort.markers]
        if self.falling is not None:
            falling = {name.casefold() for name in self.falling}
            markers = [one.replace(falls=one.name.casefold() in falling) for one in markers]
        return replace(cohort, markers=tuple(markers))

    def keeps(self, cohort: Cohort) -> Bools:
        """The cases, and the controls who were followed for long enough."""
        return cohort.is_case | (cohort.lag[cohort.first_visit[:-1]] >= self.least_follow_up)

    def lock(self, settings: RuleSettings, rule: Rule, cohort: Cohort, fpr: float, runner: Runner) -> FrozenRule:
        """A rule that was fitted on what `prepare` made of `cohort`, with its risk learned on the whole of it."""
        everyone = self.rescaled(cohort)
        return FrozenRule.locked(settings, rule, everyone, rule.score(everyone, runner), fpr, self.keeps(cohort))

    def prepare(self, cohort: Cohort) -> Cohort:
        cohort, kept = self.rescaled(cohort), self.keeps(cohort)
        if cohort.is_control.any() and not kept[cohort.is_control].any():
            message = f"No control was followed for {self.least_follow_up:g} years. Ask for less follow-up."
            raise InputError(message, "least_follow_up")
        if not (kept.all() or cohort.design.withheld_because):  # the controls that stay stand for those that go
            fraction = kept[~cohort.is_case].mean() / cohort.design.control_weight
            cohort = replace(cohort, design=Design(kind="sampled", control_fraction=fraction))
        return cohort.subset(kept)
