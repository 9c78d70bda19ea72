"""A fair contest of screening rules on one cohort."""

from contextlib import suppress
from typing import Any

import dash
from dash import Input, Output, State, callback, ctx, dcc, no_update, set_props

from sojourn.components.screening import bayes, controls
from sojourn.components.screening.contest import Choices, Contest
from sojourn.components.screening.controls import control
from sojourn.components.screening.headline import headline
from sojourn.components.screening.tabs import TABS
from sojourn.components.shared import ui, visitor
from sojourn.components.shared.choose_cohort import cohort_page
from sojourn.components.shared.shell import JOBS_CHANGED
from sojourn.components.shared.status import start_in_place
from sojourn.components.shared.ui import View
from sojourn.engine.base.errors import InputError
from sojourn.engine.base.words import figure, rate
from sojourn.engine.workspace.records import StoredCohort, StoredRule

PATH, TITLE = "/screening", "Screening performance"


def _fitted_ratio(contest: Contest) -> float | None:
    with suppress(InputError):
        return contest.fitted.baselines[0].variances.ratio if contest.fitted else None
    return None


@cohort_page(
    PATH, TITLE, "Does a personal threshold find more cancers than a fixed one, for the same false alarms?", "liver"
)
def layout(cohort: StoredCohort, view: str | None = None, tab: str = "", **_: str) -> View:
    visitor.cohort(cohort.id).require_outcomes()
    choices = Choices.from_address(view)
    stores = [dcc.Store(id="screening-cohort", data=cohort.id), dcc.Store(id="screening-choices")]
    tabs = ui.tabs("screening-tab", {key: name for key, (name, _) in TABS.items()}, tab)
    results = [ui.live("screening-headline"), tabs, ui.live("screening-detail")]
    return ui.beside([*stores, *controls.controls(cohort, choices)], results)


@callback(
    output=[
        Output("screening-headline", "children"),
        Output("screening-detail", "children"),
        Output(control("ratio"), "value"),
        Output(control("own_ratio"), "checked"),
    ],
    inputs={
        "values": {
            name: Input(control(name), "checked" if name == "own_ratio" else "value") for name in controls.NAMES
        },
        "tab": Input("screening-tab", "value"),
        "_": Input(JOBS_CHANGED, "data"),
    },
    state={"cohort_id": State("screening-cohort", "data")},
)
def show(values: dict[str, Any], tab: str, _: str, cohort_id: str) -> list[Any]:
    """Moving the ratio's slider overrides the fitted ratio; otherwise the slider follows the fit."""
    as_fitted = values["own_ratio"] and ctx.triggered_id != control("ratio")
    try:
        contest = Contest(cohort_id, controls.read(values, visitor.workspace().get(StoredCohort, cohort_id), as_fitted))
        set_props("address", {"data": contest.choices.href(PATH, cohort_id, tab=None if tab == "curves" else tab)})
        if all(map(contest.is_ready, contest.pair)):
            views = [[bayes.doubt(contest, contest.pair), headline(contest)], ui.explained(TABS[tab][1])(contest)]
        else:
            views = [bayes.invitation(contest), None]
    except InputError as error:
        return [ui.problem(error), None, no_update, as_fitted]
    ratio = contest.choices.ratio or _fitted_ratio(contest)
    set_props("screening-choices", {"data": contest.choices.model_dump_json()})
    set_props("screening-ratio-shown", {"children": "" if ratio is None else figure(ratio, 2)})
    return [*views, controls.slider_position(ratio) if as_fitted and ratio is not None else no_update, as_fitted]


ui.show_rate(control("fpr"))
_SHOWN = State("screening-cohort", "data"), State("screening-choices", "data")


@callback(Input("screening-download", "n_clicks"), *_SHOWN, prevent_initial_call=True)
def download(_: int, cohort_id: str, choices: str) -> None:
    ui.clicked()
    contest = Contest(cohort_id, Choices.from_address(choices))
    ui.download("scores.csv", contest.visits(contest.rule))


@callback(Input("screening-bayes", "n_clicks"), *_SHOWN, prevent_initial_call=True)
def fit_bayes(_: int, cohort_id: str, choices: str) -> None:
    ui.clicked()
    contest = Contest(cohort_id, Choices.from_address(choices))
    checked = "a second cohort" if contest.validation_id else contest.study.settings.folds.describe()
    view = contest.choices.replace(fit=contest.model_job and contest.model_job.id).model_dump_json(
        exclude_defaults=True
    )
    start_in_place(f"Bayesian rule ({checked})", cohort_id, contest.trial_settings, view)


@callback(Input("screening-freeze", "n_clicks"), *_SHOWN, prevent_initial_call=True)
def freeze(_: int, cohort_id: str, choices: str) -> None:
    ui.clicked()
    contest, workspace = Contest(cohort_id, Choices.from_address(choices)), visitor.workspace()
    frozen = contest.frozen()
    name = f"{contest.rule.label} at {rate(frozen.fpr)}, from {workspace.get(StoredCohort, cohort_id).name}"
    ui.go("/rules", cohort=cohort_id, rule=workspace.add(StoredRule(name=name[:200], frozen=frozen)).id)


dash.register_page(
    __name__, path=PATH, name=TITLE, title=f"{TITLE} · Sojourn", layout=layout, order=21, group="Researcher"
)
