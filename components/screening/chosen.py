"""The study that the Screening performance page's address describes. Other pages read it too."""

import re
from functools import cache

from sojourn.engine.analyses.held_out import HeldOutSettings
from sojourn.engine.analyses.study import Fitted, ScreenSettings, Study
from sojourn.engine.base.errors import some
from sojourn.engine.screening.rules import RuleSettings
from sojourn.engine.screening.rules.base import kind_of
from sojourn.engine.workspace.records import ID, Job, StoredCohort

from ..shared import status, ui, visitor
from ..shared.address import Address, query_of
from ..shared.ui import View

PAGE, USUAL, AUTOMATIC = "screening", ScreenSettings(), "automatic"
OF_RULES, OF_BAYES, OF_STUDY = "Options of the rules", "Bayesian rule’s options", "More settings"  # folds of controls


def validation_id(address: Address) -> str | None:
    """One control holds a number of folds, or the ID of a second cohort."""
    check = address.of(PAGE).get("check")
    return check if re.fullmatch(ID, check) else None


def settings_of(address: Address) -> ScreenSettings:
    address = address.of(PAGE)
    names = [address.get("comparator", AUTOMATIC), address.get("rule", USUAL.rules[-1])]
    folds = USUAL.folds if validation_id(address) else address.get("check", str(USUAL.folds))
    rules = [_with_markers(name, address.all("markers")) for name in names if name != AUTOMATIC]
    return address.settings(USUAL, "rules", "folds").replace(rules=rules, folds=folds)


def _with_markers(name: str, markers: list[str]) -> str:
    is_panel = ":" not in name and not kind_of(name).one_marker
    return RuleSettings(kind=name, markers=markers).name if is_panel and markers else name


def href(cohort_id: str, settings: ScreenSettings, second_id: str | None, **more: object) -> str:
    """The link to these settings, and no others."""
    *others, rule = settings.rules
    chosen = {"rule": rule, "comparator": others[0] if others else None, "check": second_id or settings.folds}
    return ui.href(f"/{PAGE}", cohort=cohort_id, fresh=1, **query_of(settings, "rules", "folds") | chosen | more)


def study_of(address: Address, settings: ScreenSettings | None = None) -> Study:
    second = validation_id(address)

    @cache
    def stored(study: Study, name: str) -> Fitted | None:
        job = job_of(address, study, study.named(name)[0])
        return visitor.result(job) if job and job.status == "done" else None

    return Study(
        settings or settings_of(address),
        visitor.cohort(address.cohort),
        visitor.cohort(second) if second else None,
        visitor.workspace().get(StoredCohort, second).name if second else "",
        visitor.supervisor().runner(),
        visitor.memory_of_studies(address.cohort, second),
        lambda study, rule: stored(study, rule.name),
    )


def job_of(address: Address, study: Study, rule: RuleSettings) -> Job | None:
    """The job that gives a slow rule's scores in this study, whatever else was chosen when it was started."""

    def fits(job: Job) -> bool:
        if not isinstance(job.settings, HeldOutSettings) or job.validation_id != validation_id(address):
            return False
        theirs, their_rule = job.settings.resolve(study.cohort, study.validation)
        return theirs.key(their_rule) == study.key(rule)

    return visitor.best(filter(fits, visitor.jobs(address.cohort, "held-out")))


def invitation(address: Address, study: Study, rule: RuleSettings) -> View:
    """To fit a slow rule in the background; or the progress of that."""
    job, fits = job_of(address, study, rule), len(study.split.parts)
    start = ui.row(ui.button(f"Fit {rule.phrase}", {"type": "fit-rule", "rule": rule.name.encode().hex()}, True))
    times = f"once for each of the {fits} folds" if fits > 1 else "first"
    settings = some(rule.unusual(), 10) or f"its defaults, which are under “{OF_BAYES}”"
    hint = f"It is fitted on {some(rule.markers, 10)} in the background, {times}, with {settings}."
    body = [job and status.unfinished(job), None if job and job.status == "pending" else start]
    return ui.card(*body, title=f"Add {rule.phrase}", hint=hint)
