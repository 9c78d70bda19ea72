"""Risk in numbers, against R 4.2 with survival and survey 4.1:

u <- function(k) (sin(k) * 1e4) %% 1
d <- expand.grid(time = 0:3 / 2, id = 1:400); x <- qnorm(u(d$id))
ends <- cbind(-log(u(d$id + 1e3)) / exp(x - 2), -log(u(d$id + 2e3)) * 8, 4 * u(d$id + 3e3))
d$lag <- apply(ends, 1, min) - d$time; d$how <- apply(ends, 1, which.min)  # a case, a competing event, or lost
d$lp <- 1.5 * x - 2 + u(seq_along(x) + 4e3); d <- d[d$lag > 0, ]
summary(survfit(Surv(lag, factor(how, c(3, 1, 2))) ~ 1, d), times = 1)$pstate
followed <- with(survfit(Surv(lag, how == 3) ~ 1, d), stepfun(time, c(1, surv), right = TRUE))
d <- transform(d, w = 1 / followed(pmin(lag, 1)), y = 1 * (how == 1 & lag <= 1), p = plogis(lp))
s <- svydesign(~id, weights = ~w, data = d[d$how != 3 | d$lag >= 1, ])
svyglm(y ~ offset(lp), s, family = quasibinomial); svyglm(y ~ lp, s, family = quasibinomial)
m <- svymean(~y + e + b, update(s, e = (y - p)^2, b = (p >= .2) * (y - (1 - y) / 4)))
svycontrast(m, quote(1 - e / y / (1 - y)))
"""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import special

from sojourn.engine.analyses.risk import in_words, judged_risks
from sojourn.engine.analyses.study import ScreenSettings, Study
from sojourn.engine.base.errors import InputError
from sojourn.engine.cohort.data import Design, Marker
from sojourn.engine.cohort.study import cohort_of_study
from sojourn.engine.screening.risks import risk_accuracy

from .helpers import small_cohort, small_study


def u(k):
    return np.sin(k) * 1e4 % 1


@pytest.fixture(scope="module")
def as_in_r():
    id, years = np.repeat(np.arange(1, 401), 4), np.tile(np.arange(4) / 2, 400)
    x = special.ndtri(u(id))
    ends = np.array([-np.log(u(id + 1e3)) / np.exp(x - 2), -np.log(u(id + 2e3)) * 8, 4 * u(id + 3e3)])
    risk = special.expit(1.5 * x - 2 + u(np.arange(1, 1601) + 4e3))
    table = pd.DataFrame({"id": id, "years": years, "status": ends.argmin(0) == 0, "end": ends.min(0), "risk": risk})
    cohort = cohort_of_study(table.query("end > years"), [Marker(name="risk", transform="none")])
    return replace(cohort, competing=ends.argmin(0)[::4] == 1)


def test_calibration_the_brier_score_and_net_benefit_are_rs(as_in_r):
    found = risk_accuracy(as_in_r, as_in_r.results[:, 0], 1)
    for (value, low, high), expected in (
        (found.observed, (0.16404729, 0.01645178)),
        (found.intercept, (-0.57356565, 0.14836911)),
        (found.slope, (0.63953131, 0.09374409)),
        (found.brier, (0.13628825, 0.01030200)),
        (found.scaled_brier, (0.00618022, 0.06208337)),
        (found.decisions[19].net_benefit, (0.03401496, 0.01576429)),
    ):
        assert (value, (high - low) / 2 / 1.959964) == pytest.approx(expected, rel=1e-5)
    assert "are too high and too extreme" in in_words(found, "The rule")


def test_risks_that_say_nothing_or_everything(as_in_r):
    diagnosed = as_in_r.is_case_visit & (as_in_r.lag <= 1)
    flat, noise, perfect = (
        risk_accuracy(as_in_r, risks, 1)
        for risks in (0 * as_in_r.lag + 0.164, u(np.arange(len(diagnosed))), 1.0 * diagnosed)
    )
    assert np.isnan([flat.slope, perfect.slope]).all()
    assert (flat.scaled_brier.value, perfect.brier.value) == pytest.approx((0, 0), abs=1e-6)
    assert noise.slope.low < 0 < noise.slope.high
    assert risk_accuracy(as_in_r, 1.0 * diagnosed, 0.001) is None


def test_no_ones_outcome_shapes_their_own_risk_and_a_filter_leaves_no_one_out():
    cohort = small_cohort(small_study(1, people=80, cases=30))
    settings = ScreenSettings(rules=["bayes:a"], folds=2, least_follow_up=2, chains=2, draws=50)
    study = Study(settings, cohort)
    everyone, risks, _ = judged_risks(study, study.rule)
    assert len(everyone.ids) == 80 > len(study.split.evaluated.ids)
    for rule, part in zip(study.held_out(study.rule).rules, study.split.unfiltered.parts, strict=True):
        training = cohort.subset(~np.isin(cohort.ids, part.judged.ids))
        learned = rule.calibrated(training, rule.score(training))
        assert risks[part.visits] == pytest.approx(learned.risk(part.judged, rule.score(part.judged)), rel=1e-4)
    for own, whole in zip(study.split.parts, study.split.unfiltered.parts, strict=True):
        assert set(own.judged.ids) <= set(whole.judged.ids)
    with pytest.raises(InputError, match="withheld, because a matched"):
        judged_risks(Study(settings, replace(cohort, design=Design(kind="matched"))), study.rule)
