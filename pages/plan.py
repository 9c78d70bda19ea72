"""How many cases does a study need, and how often should they be tested?"""

from dash import Input, dcc

from sojourn.components.models import plan as views
from sojourn.components.models.job_page import JobPage, Tabs
from sojourn.components.screening.controls import WINDOW_NAMES, rule_names
from sojourn.components.shared import controls, status, ui, visitor
from sojourn.components.shared.address import Address, control_id
from sojourn.components.shared.page import Page
from sojourn.components.shared.ui import View
from sojourn.engine.analyses.plan import Plan, PlanJob
from sojourn.engine.planning.settings import PlanSettings
from sojourn.engine.planning.truth import TypedMarker
from sojourn.engine.planning.words import every
from sojourn.engine.workspace.records import Job, StoredCohort

page = Page(
    "plan",
    "Plan a study",
    "How many cases do I need, and how often should I test?",
    (29, "Researcher"),
    settings=(PlanSettings,),
    labels={"rules": "Rule", "fit": "Start from"},
)
TYPED = "typed"


def _designs(plan: Plan) -> dict[str, str]:
    rows = [plan.proposed, *plan.rows]
    return {f"{one.cases}-{one.gap_months:g}": f"{one.cases:,} cases, {every(one.gap_months)}" for one in rows}


def _grant(plan: Plan, address: Address) -> View:
    copy = dcc.Clipboard(target_id="plan-paragraph", title="Copy the paragraph", className="copy")
    return ui.card(
        controls.select(address, "design", "Design", _designs(plan)) if len(plan.rows) > 1 else None,
        ui.live("plan-grant"),
        ui.row(ui.button("Download the report", "plan-report"), copy),
    )


TABS: Tabs = {
    "answer": ("Answer", lambda plan, _: views.answer(plan)),
    "designs": ("Each design", lambda plan, _: views.designs(plan)),
    "grant": ("For the grant", _grant),
}


def _fits() -> dict[str, str]:
    cohorts = {one.id: one.name for one in visitor.workspace().all(StoredCohort)}
    done = (job for job in visitor.workspace().all(Job) if (job.kind, job.status) == ("multimarker", "done"))
    return {job.id: f"{job.name}, of {cohorts.get(job.cohort_id)}" for job in done}


class PlanPage(JobPage[PlanSettings]):
    def _planned(self, address: Address) -> PlanJob | None:
        last = self._last_settings(address)
        return last if isinstance(last, PlanJob) else None

    def usual(self, address: Address) -> PlanSettings:
        return planned.plan if (planned := self._planned(address)) else self.defaults

    def source(self, address: Address) -> str:
        """The ID of a fit, or TYPED."""
        name = planned.truth.source if (planned := self._planned(address)) else ""
        return address.get("source", next((id for id, one in _fits().items() if one == name), TYPED))

    def rules(self, address: Address) -> list[str]:
        return [address.get(*pair) for pair in zip(("comparator", "rule"), self.usual(address).rules, strict=True)]

    def starting_from(self, address: Address, settings: PlanSettings) -> PlanJob:
        if (source := self.source(address)) == TYPED:
            return PlanJob.starting_from(settings, None)
        fit = visitor.result(visitor.workspace().get(Job, source))
        return PlanJob.starting_from(settings.of(settings, TypedMarker()), fit, _fits().get(source, ""))

    def _start(self, address: Address) -> None:
        unread = () if self.source(address) == TYPED else TypedMarker.options()
        settings = self.settings(address, "rules", *unread).replace(rules=self.rules(address))
        status.start("", self.starting_from(address, settings))


jobs = PlanPage(page, PlanSettings(), TABS)


@page.layout
def layout(address: Address) -> View:
    usual, main = jobs.usual(address), ("cases", "controls_per_case", "gap_months", "years")
    sources = {TYPED: "Typed variances and rise"} | _fits()
    hint = None if len(sources) > 1 else "Or from a multi-marker fit, once you have one"
    form = [
        ui.select(address.id("source"), "Start from", sources, jobs.source(address), wide=True, description=hint),
        ui.form_place("plan-truth"),
        controls.option(
            address, usual, "cases", description="One number or several", placeholder="As many as it takes"
        ),
        controls.option(address, usual, "gap_months", description="Up to four, to compare"),
        controls.option(address, usual, "controls_per_case"),
        controls.option(address, usual, "years"),
        controls.more(
            address,
            "More settings",
            controls.option(address, usual, "fpr", description="Of cancer-free people’s tests; 0.1 is 10%"),
            controls.option(address, usual, "window", WINDOW_NAMES),
            *controls.the_rest(address, usual, "rules", "fpr", "window", *main, *TypedMarker.options()),
        ),
    ]
    nothing = ui.empty(
        "No plan yet",
        "Sojourn simulates whole studies, and analyses each as you would the real one. The power is the share of "
        "them in which your rule wins.",
    )
    return jobs.layout(address, form, ("Plan the study", "Plan again"), nothing)


@page.fills("plan-truth", also=(Input(control_id(page.name, "source"), "value"),), follows=False)
def show_truth(address: Address, _: str) -> View:
    """The rules depend on the markers, which depend on the source."""
    usual, (comparator, rule) = jobs.usual(address), jobs.rules(address)
    job = jobs.starting_from(address, PlanSettings(studies=20))
    names = {name: job.truth.unnamed(label) for name, label in rule_names(job.example, comparator, rule).items()}
    typed = [controls.option(address, usual, name) for name in TypedMarker.options()]
    return [
        controls.more(address, "The marker, on its log scale", *typed) if jobs.source(address) == TYPED else None,
        ui.select(address.id("rule"), "Rule", names, rule),
        ui.select(address.id("comparator"), "Compared with", names, comparator),
    ]


@page.fills("plan-grant")
def show_paragraph(address: Address) -> View:
    plan = jobs.result(address)
    cases, gap_months = address.choice("design", _designs(plan)).split("-")
    return views.for_the_grant(plan, int(cases), float(gap_months))


@page.on_click("plan-report", slow=True)
def download(address: Address) -> None:
    ui.download("sojourn-plan.html", jobs.result(address).html())
