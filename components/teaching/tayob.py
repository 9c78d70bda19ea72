"""The form and the results of Tayob's simulation study."""

import dash_mantine_components as dmc
from dash import dcc, html

from engine.screening.evaluate import FPR_GRID
from engine.teaching.tayob import ASSUMED, NOISES, PAPER_AUC, PRINTED, RULES, Noise, Replication, ReplicationSettings

from .. import ui
from ..figures.base import BLUE, GREY, PALE, VERMILLION, Dash, graph, line, share_axis
from ..ui import View
from . import keep

FIELDS = (*PRINTED, *ASSUMED, "seed")
_STYLES: dict[str, tuple[str, Dash]] = {
    "peb": (BLUE, "solid"),
    "peb-boxcox": (VERMILLION, "dashdot"),
    "fixed": (GREY, "dash"),
    "chance": (PALE, "dot"),
}


def study() -> View:
    def fields(*names: str) -> list[View]:
        known = ReplicationSettings.model_fields
        return [
            ui.number(f"replication-{name}", str(known[name].title), known[name].default, debounce=False)
            for name in names
        ]

    controls = [
        *fields(PRINTED[0], "seed"),
        ui.more("The paper’s design", *fields(*PRINTED[1:])),
        ui.more("Our assumed values", *fields(*ASSUMED)),
        ui.button("Run the study", "replication-run", primary=True),
    ]
    working = html.Div(
        ui.notice([dmc.Loader(size="xs"), "Simulating the cohorts…"]), id="replication-working", hidden=True
    )
    return ui.beside(controls, [working, ui.live("replication-results")])


def results(result: Replication) -> list[View]:
    settings = result.settings
    error = max(one.auc_error for one in result.summaries.values())
    rows = [[name, *(_auc(result, noise, rule) for noise in NOISES)] for rule, name in RULES.items()]
    paper = sorted(PAPER_AUC.values())
    return [
        ui.card(
            ui.lead(
                "Across the three kinds of noise, PEB’s mean AUC is ",
                html.B(_span(result, "peb")),
                f", or {_span(result, 'peb-boxcox')} after Box-Cox. A fixed threshold’s is {_span(result, 'fixed')}.",
            ),
            html.P(
                f"The paper reports {paper[0]} to {paper[-1]} for PEB. The level depends on values that it does not "
                "print, and we have not tuned ours to match. What to compare is how much the noise’s shape changes it."
            ),
            ui.table(["Mean AUC", *(f"{name} noise" for name in NOISES.values())], rows),
            ui.small(
                f"From {settings.cohorts:,} simulated cohorts of {settings.people:,} people, with {settings.cases:,} "
                f"cases in each, flagged at any time before diagnosis. Simulation standard errors are {error:.4f} "
                "or less. Chance scores high because a case is tested many times, and noise gets a fresh try at each."
            ),
        ),
        ui.card(
            _key(),
            ui.grid(*(_roc(result, noise) for noise in NOISES), kind="small"),
            ui.small(
                "Chance is above the diagonal, because a case is tested many times and pure noise gets a fresh try at "
                "each test. A fixed threshold can fall below it: a person whose level is low stays low at every test."
            ),
            title="Mean ROC curves",
            hint="After Tayob’s Figure 2. False positives are counted per test, and cancers per person.",
        ),
        ui.card(
            html.Ul([html.Li(text) for text in settings.assumptions], className="points"),
            title="What we assumed",
            hint="The paper does not print these. Our starting variances are those it reports for AFP in HALT-C.",
        ),
        ui.card(
            ui.grid(
                ui.select("replication-noise", "Noise", {str(key): name for key, name in NOISES.items()}, "normal"),
                ui.number("replication-number", f"Cohort, 1 to {settings.cohorts:,}", 1, debounce=False),
                kind="fields",
            ),
            keep.buttons("replication"),
            dcc.Store(id="replication-settings", data=settings.model_dump()),
            title="Keep one of the cohorts",
        ),
    ]


def _span(result: Replication, rule: str) -> str:
    aucs = sorted({f"{result.summaries[noise, rule].auc:.2f}" for noise in NOISES})
    return aucs[0] if len(aucs) == 1 else f"{aucs[0]} to {aucs[-1]}"


def _auc(result: Replication, noise: Noise, rule: str) -> View:
    ours, paper = f"{result.summaries[noise, rule].auc:.3f}", PAPER_AUC.get((noise, rule))
    return ui.with_detail(ours, f"paper {paper}") if paper else ours


def _key() -> View:
    """One for all three figures."""
    borders = {"solid": "solid", "dot": "dotted"}
    entries = [
        html.Span([html.I(style={"borderTop": f"3px {borders.get(dash, 'dashed')} {colour}"}), RULES[rule]])
        for rule, (colour, dash) in _STYLES.items()
    ]
    return html.Div(entries, className="row line-key")


def _roc(result: Replication, noise: Noise) -> View:
    traces = [
        line(FPR_GRID, result.summaries[noise, rule].sensitivity, RULES[rule], *style)
        for rule, style in _STYLES.items()
    ]
    x, y = share_axis("False-positive rate", range=[-0.01, 1]), share_axis("Cancers flagged")
    return html.Div(
        [html.H3(f"{NOISES[noise]} noise"), graph(f"replication-{noise}", traces, x, y, 270, showlegend=False)]
    )
