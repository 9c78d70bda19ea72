"""The form and the results of Tayob's simulation study."""

import dash_mantine_components as dmc
from dash import ALL, dcc, html

from sojourn.engine.figures.base import BLUE, GREY, PALE, VERMILLION, Dash, faint, graph, line, share_axis
from sojourn.engine.screening.evaluate import FPR_GRID
from sojourn.engine.teaching.tayob import (
    ASSUMED,
    NOISES,
    PAPER_AUC,
    PRINTED,
    RULES,
    Noise,
    Replication,
    ReplicationSettings,
)

from ..shared import ui
from ..shared.ui import View
from . import keep

FIELD = {"type": "replication-setting", "name": ALL}
_STYLES: dict[str, tuple[str, Dash, float]] = {  # the two PEB curves all but coincide, so the lower is wider
    "peb": (faint(BLUE, 0.5), "solid", 6),
    "peb-boxcox": (VERMILLION, "solid", 2),
    "fixed": (GREY, "dash", 2.5),
    "chance": (PALE, "dot", 2.5),
}


def study() -> View:
    def fields(*names: str) -> list[View]:
        known = ReplicationSettings.model_fields
        return [
            ui.number(FIELD | {"name": name}, str(known[name].title), known[name].default, debounce=True)
            for name in names
        ]

    controls = [
        *fields(PRINTED[0], "seed"),
        ui.button("Run the study", "replication-run", primary=True),
        ui.more("The paper’s design", *fields(*PRINTED[1:])),
        ui.more("Our assumed values", *fields(*ASSUMED)),
    ]
    working = html.Div(
        ui.notice([dmc.Loader(size="xs"), "Simulating the cohorts…"]), id="replication-working", hidden=True
    )
    return ui.beside(controls, [working, ui.live("replication-results")])


def results(result: Replication) -> list[View]:
    assumptions = ui.card(
        html.Ul([html.Li(text) for text in result.settings.assumptions], className="points"),
        title="What we assumed",
        hint="The paper does not print these. Our starting variances are those it reports for AFP in HALT-C.",
    )
    return [_curves(result), _beside_the_paper(result), assumptions, _keep_one(result.settings)]


def _curves(result: Replication) -> View:
    settings = result.settings
    return ui.card(
        ui.lead(
            "Over three kinds of noise, the mean AUC is ",
            html.B(_span(result, "peb")),
            f" for PEB, {_span(result, 'peb-boxcox')} for PEB after Box-Cox, and {_span(result, 'fixed')} for a fixed "
            f"threshold. The paper has {min(PAPER_AUC.values())} to {max(PAPER_AUC.values())} for PEB.",
        ),
        _key(),
        html.Div([_roc(result, noise) for noise in NOISES], className="grid rocs"),
        ui.small(
            f"Mean ROC curves, after Tayob’s Figure 2. From {settings.cohorts:,} simulated cohorts of "
            f"{settings.people:,} people, with {settings.cases:,} cases in each. False positives are counted per test, "
            "and a cancer is flagged if any test before diagnosis is."
        ),
    )


def _beside_the_paper(result: Replication) -> View:
    rows = [[name, *(_auc(result, noise, rule) for noise in NOISES)] for rule, name in RULES.items()]
    error = max(one.auc_error for one in result.summaries.values())
    return ui.card(
        html.P(
            "The AUC’s level depends on values that the paper does not print, and we have not tuned ours to match. "
            "Compare instead how much it changes with the shape of the noise."
        ),
        ui.table(["Mean AUC", *(f"{name} noise" for name in NOISES.values())], rows),
        ui.small(
            f"Simulation standard errors are {error:.4f} or less. Chance is far above 0.5, because a case is tested "
            "many times and pure noise gets a fresh try at each test. A fixed threshold can fall below it: a person "
            "whose level is low stays low at every test."
        ),
        title="Beside the paper",
    )


def _keep_one(settings: ReplicationSettings) -> View:
    return ui.card(
        ui.grid(
            ui.select("replication-noise", "Noise", {str(key): name for key, name in NOISES.items()}, "normal"),
            ui.number("replication-number", f"Cohort, 1 to {settings.cohorts:,}", 1, debounce=True),
            kind="fields",
        ),
        keep.buttons("replication"),
        dcc.Store(id="replication-settings", data=settings.model_dump()),
        title="Keep one of the cohorts",
    )


def _span(result: Replication, rule: str) -> str:
    aucs = sorted({f"{result.summaries[noise, rule].auc:.2f}" for noise in NOISES})
    return aucs[0] if len(aucs) == 1 else f"{aucs[0]} to {aucs[-1]}"


def _auc(result: Replication, noise: Noise, rule: str) -> View:
    ours, paper = f"{result.summaries[noise, rule].auc:.3f}", PAPER_AUC.get((noise, rule))
    return ui.with_detail(ours, f"paper {paper}") if paper else ours


def _key() -> View:
    """One for all three figures."""
    borders = {"solid": "solid", "dash": "dashed", "dot": "dotted"}
    entries = [
        html.Span([html.I(style={"borderTop": f"{width}px {borders[dash]} {colour}"}), RULES[rule]])
        for rule, (colour, dash, width) in _STYLES.items()
    ]
    return html.Div(entries, className="row line-key")


def _roc(result: Replication, noise: Noise) -> View:
    traces = [
        line(FPR_GRID, result.summaries[noise, rule].sensitivity, RULES[rule], *style)
        for rule, style in _STYLES.items()
    ]
    x, y = share_axis("False positives", dtick=0.5, tickangle=0), share_axis("Cancers flagged", dtick=0.5)
    figure = graph(f"replication-{noise}", traces, x, y, 230, showlegend=False)
    return html.Div([html.H2(f"{NOISES[noise]} noise", className="minor"), figure])
