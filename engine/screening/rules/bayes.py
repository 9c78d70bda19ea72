"""The multi-marker model's likelihood ratio, as a screening rule."""

from typing import Self

import numpy as np
from pydantic import model_validator

from ...base.arrays import Floats
from ...base.errors import InputError
from ...base.running import Runner
from ...baseline.peb import Variances, histories
from ...cohort.data import Cohort
from ...mcmc.sampler import sample
from ...multimarker.marginal import MultimarkerModel
from ...multimarker.model import BETWEEN, WIDTH, WITHIN, ChangepointOptions, MultimarkerSettings, set_up
from ...multimarker.predictive import predictive_check
from ...multimarker.risk import Calibration
from ...multimarker.score import Scorer
from .base import Rule, RuleSettings


class BayesRule(Scorer, Rule):
    title = "Bayesian rule"
    phrase = "the Bayesian rule"
    uses = tuple(ChangepointOptions.model_fields)
    method = (
        "The Bayesian rule scores each visit by the likelihood ratio of a diagnosis within the horizon against none, "
        "under Tayob’s multi-marker changepoint model, which is fitted by Markov chain Monte Carlo."
    )
    slow = True
    gives_risk = True

    kind: str = "bayes"
    calibration: Calibration | None = None  # from score to absolute risk, where the training design allows it

    @model_validator(mode="after")
    def _levels_fit_the_markers(self) -> Self:
        if self.calibration and len(self.calibration.levels) not in (0, len(self.setup.markers)):
            raise InputError("Its risk does not fit its markers.")
        return self

    @classmethod
    def check(cls, settings: RuleSettings, cohort: Cohort) -> None:
        set_up(MultimarkerSettings.of(settings), cohort)

    @classmethod
    def fit(cls, settings: RuleSettings, cohort: Cohort, runner: Runner) -> Self:
        setup, parameters = set_up(MultimarkerSettings.of(settings), cohort)
        posterior = sample(MultimarkerModel.of(setup, parameters, cohort), settings, runner)
        return cls.fitted(setup, posterior, predictive_check(setup, posterior, cohort).misfit)

    def calibrated(self, training: Cohort, scores: Floats) -> Self:
        return self.replace(calibration=Calibration.fit(training, scores, self.levels(training), self.setup.horizon))

    def risk(self, cohort: Cohort, scores: Floats) -> Floats | None:
        return self.calibration.risk(scores, self.levels(cohort)) if self.calibration else None

    def levels(self, cohort: Cohort) -> Floats:
        """(markers, visits), in SDs from the controls' mean. A missing one is predicted from earlier ones."""
        theta, levels = np.mean(self.draws, axis=0)[:-2].reshape(-1, WIDTH), []
        for own, sds in zip(theta, self.sds_from_controls(cohort), strict=True):
            expected = Variances(between=own[BETWEEN], within=own[WITHIN]).expect(0, histories(sds, cohort.person))
            levels.append(np.where(np.isnan(sds), expected.mean, sds))
        return np.array(levels)
