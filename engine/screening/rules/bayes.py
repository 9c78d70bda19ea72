"""The multi-marker model's likelihood ratio, as a screening rule."""

from typing import Self

from ...base.arrays import Floats
from ...base.running import Runner
from ...cohort.data import Cohort
from ...mcmc.chains import sample
from ...multimarker.model import ChangepointOptions, MultimarkerSettings, set_up
from ...multimarker.predictive import predictive_check
from ...multimarker.risk import Calibration
from ...multimarker.sampler import MultimarkerSampler
from ...multimarker.score import Scorer
from .base import Rule, RuleSettings


class BayesRule(Scorer, Rule):
    title = "Bayesian rule"
    phrase = "the Bayesian rule"
    uses = tuple(ChangepointOptions.model_fields)
    slow = True

    kind: str = "bayes"
    calibration: Calibration | None = None  # from score to absolute risk, where the training design allows it

    @classmethod
    def check(cls, settings: RuleSettings, cohort: Cohort) -> None:
        set_up(MultimarkerSettings.of(settings), cohort)

    @classmethod
    def fit(cls, settings: RuleSettings, cohort: Cohort, runner: Runner) -> Self:
        setup, parameters = set_up(MultimarkerSettings.of(settings), cohort)
        posterior = sample(MultimarkerSampler.of(setup, parameters, cohort), settings, runner)
        return cls.fitted(setup, posterior, predictive_check(setup, posterior, cohort).misfit)

    def calibrated(self, training: Cohort, scores: Floats) -> Self:
        return self.replace(calibration=Calibration.fit(training, scores, self.setup.horizon))

    def risk(self, cohort: Cohort, scores: Floats) -> Floats | None:
        return self.calibration.risk(scores) if self.calibration else None
