"""A slow rule's part in a screening study, as a background job."""

from pathlib import Path
from typing import Literal

import numpy as np

from ..base.errors import InputError
from ..base.files import Stored, read_record, write_record
from ..base.record import Settings
from ..base.running import Runner
from ..cohort.data import Cohort
from ..screening.frozen import FrozenRule
from ..screening.held_out import HeldOut
from ..screening.rules import AnyRule, RuleSettings, fit_rule
from .result import JobKind
from .study import Fitted, ScreenSettings, Study


class HeldOutSettings(Settings):
    kind: Literal["held-out"] = "held-out"
    screen: ScreenSettings
    rule: str

    def resolve(self, cohort: Cohort, validation: Cohort | None = None) -> tuple[Study, RuleSettings]:
        study = Study(self.screen, cohort, validation)
        return study, study.named(self.rule)[0]


class _Folds(Stored):
    rules: tuple[AnyRule, ...]


def _name(settings: HeldOutSettings, cohort: Cohort, validation: Cohort | None = None) -> str:
    study, rule = settings.resolve(cohort, validation)
    folds = "on a second cohort" if validation else f"{study.settings.folds}-fold"
    seed = [] if study.settings.fold_seed is None else [f"fold seed {study.seed}"]
    return ", ".join([rule.label, folds, *study.unusual(rule), *seed])


def _check(settings: HeldOutSettings, cohort: Cohort, validation: Cohort | None = None) -> None:
    study, rule = settings.resolve(cohort, validation)
    rule.rule.check(rule, study.split.cohort)


def _run(settings: HeldOutSettings, cohort: Cohort, runner: Runner, validation: Cohort | None = None) -> Fitted:
    """With the rule fitted on everyone as well, so that it can be frozen at once."""
    study, rule = settings.resolve(cohort, validation)
    share = len(study.split.parts) / (len(study.split.parts) + 1)
    held_out = study.split.hold_out(rule, runner.part(0, share))
    held_out.scored()
    everyone = runner.part(share, 1, "Everyone: ")
    whole = fit_rule(rule, study.split.cohort, everyone)
    return Fitted(held_out, study.settings.lock(rule, whole, cohort, study.settings.fpr, everyone))


def _store(fitted: Fitted, folder: Path, _: Runner) -> None:
    np.savez(folder / "scores.npz", allow_pickle=False, **fitted.held_out.scored())
    write_record(folder / "trial.json", _Folds(rules=fitted.held_out.rules))
    fitted.frozen.save(folder / "rule.json")


def _load(folder: Path, settings: HeldOutSettings, cohort: Cohort, validation: Cohort | None = None) -> Fitted:
    study, rule = settings.resolve(cohort, validation)
    with np.load(folder / "scores.npz", allow_pickle=False) as arrays:
        held_out = HeldOut(rule, study.split, read_record(folder / "trial.json", _Folds).rules, known=dict(arrays))
    if (held_out.scores.shape, len(held_out.training_scores)) != (
        study.split.evaluated.time.shape,
        len(study.split.parts),
    ):
        raise InputError("The stored scores of this rule are damaged. Fit it again.")
    return Fitted(held_out, read_record(folder / "rule.json", FrozenRule))


JOB = JobKind(HeldOutSettings, _name, _check, _run, _store, _load)
