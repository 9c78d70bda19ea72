"""What a multi-marker fit says."""

from collections.abc import Callable

from engine.multimarker.model import MultimarkerSetup
from engine.screening.bootstrap import Bootstrap
from engine.screening.evaluate import WINDOWS, Evaluation
from engine.screening.rules import LABELS, each_rule
from engine.screening.study import Study, StudySettings
from engine.screening.trial import Folds
from engine.words import percent, rate
from engine.workspace.jobs import stored_scores
from engine.workspace.records import Job

from . import ui, visitor
from .figures import screening as figures
from .screening.tables import performance_table
from .ui import View

FPR = 0.1
MOST_CURVES = 3  # of PEB on single markers


def _screening(job_id: str) -> View:
    setup, workspace = visitor.fit(job_id).setup, visitor.workspace()
    assert isinstance(setup, MultimarkerSetup)
    cohort, window = visitor.cohort(workspace.get(Job, job_id).cohort_id), WINDOWS["12m"]
    study = Study.of(StudySettings(folds=Folds(count=1)), cohort)
    bayes = Bootstrap(Evaluation(cohort, stored_scores(workspace, job_id), window), study.resamples)
    pebs, fixed = (
        sorted(
            ((rule.label, study.judge(study.trial(rule), window)) for rule in each_rule([kind], setup.markers)),
            key=lambda pair: -pair[1].evaluation.at(FPR).detected,
        )
        for kind in ("peb", "fixed")
    )
    point, (best_name, best) = bayes.evaluation.at(FPR), pebs[0]
    if not point.cases:
        return ui.notice("No case was tested in the 12 months before diagnosis, so the rules cannot be compared there.")
    return [
        ui.card(
            ui.lead(
                f"At a {rate(FPR)} false-positive rate, the Bayesian rule flags {point.detected} of {point.cases} "
                "cancers "
                f"({percent(point.sensitivity)}) in the 12 months before diagnosis. {best_name} flags "
                f"{best.evaluation.at(FPR).detected}."
            ),
            figures.roc("multimarker-roc", dict([(LABELS["bayes"], bayes), *pebs[:MOST_CURVES], fixed[0]]), FPR, 380),
            ui.small(
                "The band is the Bayesian rule’s 95% confidence band. Every rule here is fitted and judged on the same "
                "people, which flatters it a little."
            ),
        ),
        ui.card(
            performance_table(dict([(LABELS["bayes"], bayes), *pebs, *fixed]), FPR),
            title="In the 12 months before diagnosis",
        ),
    ]


TABS: dict[str, tuple[str, Callable[[str], View]]] = {"screening": ("Screening", _screening)}
