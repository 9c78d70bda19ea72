"""From Python, once the kernels are loaded"""

import time
from dataclasses import replace

from sojourn.engine.analyses.frontier import frontier
from sojourn.engine.analyses.programmes import programmes
from sojourn.engine.analyses.study import ScreenSettings, Study
from sojourn.engine.api import load
from sojourn.engine.base.running import on_all_cores
from sojourn.engine.multimarker.model import MultimarkerSettings
from sojourn.engine.natural_history.setup import NaturalHistorySettings
from sojourn.engine.policy.frontier import FrontierSettings
from sojourn.engine.policy.life_table import us_life_table
from sojourn.engine.policy.overdiagnosis import OverdiagnosisSettings, overdiagnosis_table
from sojourn.engine.policy.programmes import ProgrammeSettings
from sojourn.engine.screening.rules import RuleSettings, fit_rule
from tests.helpers import run_fit

from .inputs import panel, reference, timed


def run(folder):
    yield "Work", "Time"
    training, validation = (load(reference(f"scenario-a-{part}.csv")).cohort for part in ("training", "validation"))
    psa, large = (
        load(reference("psa-simulated.csv"), design="cohort").cohort,
        load(panel(folder, 134_000, 3_000)).cohort,
    )
    peb = RuleSettings(kind="peb", markers=["A"])

    def fit_and_score():
        fit_rule(peb, fresh := replace(large)).score(fresh)  # a cohort keeps what rules work out from it

    yield f"PEB fit and scores, {len(large.time):,} visits", timed(fit_and_score)

    def bootstrap():
        study = Study(ScreenSettings(), replace(training), replace(validation))
        study.difference(*study.named("peb:Y1", "fixed:Y1"), "any")

    yield "2,000 paired bootstrap resamples, Scenario A", timed(bootstrap)
    with on_all_cores() as runner:
        yield (
            "Multi-marker fit until converged, Scenario A",
            timed(lambda: run_fit(MultimarkerSettings(), training, runner), 3),
        )
        rule = fit_rule(RuleSettings(kind="bayes", markers=training.marker_names), training, runner)
        yield "Bayesian scores, Scenario A's 2,272 validation visits", timed(lambda: rule.score(validation, runner))
        yield (
            "Natural-history fit until converged, 300 men",
            timed(lambda: run_fit(NaturalHistorySettings(), psa, runner), 3),
        )
    disease, deaths = OverdiagnosisSettings().disease(), us_life_table("male")
    yield (
        "Overdiagnosis table, 500,000 lives, in CPU time",
        timed(lambda: overdiagnosis_table(disease, deaths, OverdiagnosisSettings()), clock=time.process_time),
    )
    one, search = ProgrammeSettings(programmes=["55 69 2 fixed 3 below 1 4"]), FrontierSettings()
    yield f"One programme, {one.lives:,} lives, in CPU time", timed(lambda: programmes(one), clock=time.process_time)
    tried = len(search.filled_in(search.disease(), deaths).candidates())
    yield (
        f"The frontier: {tried} programmes on {search.lives:,} lives, and its confirmation, in CPU time",
        timed(lambda: frontier(search), 3, time.process_time),
    )
