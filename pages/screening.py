"""A fair contest of screening rules on one cohort."""

from dash import ALL, Input, set_props

from sojourn.components.screening import chosen
from sojourn.components.screening.controls import LABELS, form
from sojourn.components.screening.headline import doubt, headline
from sojourn.components.screening.tabs import TABS
from sojourn.components.shared import controls, status, ui, visitor
from sojourn.components.shared.address import Address
from sojourn.components.shared.page import Page
from sojourn.components.shared.status import JOBS_CHANGED
from sojourn.components.shared.ui import View
from sojourn.engine.analyses.baselines import fitted_peb
from sojourn.engine.analyses.held_out import HeldOutSettings
from sojourn.engine.analyses.risk import no_risk_because
from sojourn.engine.analyses.study import ScreenSettings
from sojourn.engine.base.words import rate
from sojourn.engine.workspace.records import StoredCohort, StoredRule

page = Page(
    chosen.PAGE,
    "Screening performance",
    "Does a personal threshold find more cancers than a fixed one, for the same false alarms?",
    (21, "Researcher"),
    "liver",
    (ScreenSettings,),
    LABELS,
    of_cohort=(
        "rule",
        "comparator",
        "check",
        "markers",
        "covariates",
        "cutoffs",
        "scale",
        "falling",
        "ratio",
        "priors",
    ),
)


@page.layout
def layout(address: Address, cohort: StoredCohort) -> View:
    visitor.cohort(cohort.id).require_outcomes()
    tabs = controls.tabs(address, {key: name for key, (name, _) in TABS.items()})
    results = [ui.live("screening-headline"), tabs, ui.live("screening-detail")]
    return ui.beside(form(address, cohort), results, folds="Settings")


@page.fills("screening-headline", "screening-detail", also=(Input(JOBS_CHANGED, "data"),))
def show(address: Address, _: str) -> list[View]:
    study, tab = chosen.study_of(address), address.choice("tab", TABS)
    tuned = [rule for rule in [*study.pair, *(study.offered if tab == "rules" else [])] if "ratio" in rule.rule.uses]
    set_props("screening-ratio-part", {"hidden": not tuned})
    if waiting := [rule for rule in study.pair if not study.is_ready(rule)]:
        return [[chosen.invitation(address, study, rule) for rule in waiting], None]
    with study.meanwhile(lambda: tab == "curves" and study.rule in tuned and study.by_history(study.rule)):
        answer = [doubt(study, study.pair), headline(study)]
    fitted = fitted_peb(study, tuned[0]) if tuned and tuned[0] in study.pair else None
    set_props("screening-fitted", {"data": fitted.baselines[0].variances.ratio if fitted else None})
    invites = tab == "rules" or (tab == "risk" and not no_risk_because(study))
    waiting = [rule for rule in study.offered if not study.is_ready(rule)] if invites else []
    invitations = [chosen.invitation(address, study, rule) for rule in waiting]
    return [answer, ui.stack(invitations, page.explained(TABS[tab][1])(study)) if study.has_cases else None]


@page.on_click("screening-download")
def download(address: Address) -> None:
    study = chosen.study_of(address)
    ui.download("scores.csv", study.visits(study.rule))


@page.on_click({"type": "fit-rule", "rule": ALL})
def fit_rule(address: Address) -> None:
    settings = HeldOutSettings(screen=chosen.settings_of(address), rule=bytes.fromhex(ui.clicked()["rule"]).decode())
    status.start_in_place(address.cohort, settings, chosen.validation_id(address))


@page.on_click("screening-freeze")
def freeze(address: Address) -> None:
    study, workspace = chosen.study_of(address), visitor.workspace()
    frozen, cohort = study.frozen(study.rule), workspace.get(StoredCohort, address.cohort)
    name = ", ".join([f"{study.rule.label} at {rate(frozen.fpr)}", *study.unusual(study.rule), f"from {cohort.name}"])
    ui.go("/rules", rule=workspace.add(StoredRule(name="Rule", frozen=frozen).named(name)).id)
