"""The form and the results of Tayob's simulation study."""

import dash_mantine_components as dmc
from dash import dcc, html

from sojourn.engine.analyses.replication import Replication
from sojourn.engine.analyses.verdict import WINNING
from sojourn.engine.base.words import rate
from sojourn.engine.baseline.peb import USUAL_FPR
from sojourn.engine.figures.screening import MEAN_CHANCE_STYLES, MEAN_ROC_STYLES, mean_rocs
from sojourn.engine.teaching.tayob import (
    NOISES,
    PAPER_AUC,
    PRINTED,
    RULES,
    Noise,
    ReplicationSettings,
)

from ..screening.tables import difference_cell
from ..shared import controls, ui
from ..shared.address import Address
from ..shared.ui import View
from . import keep


def study(address: Address) -> View:
    def fields(*names: str) -> list[View]:
        return [controls.option(address, ReplicationSettings(), name) for name in names]

    form = [
        *fields(PRINTED[0], "seed"),
        ui.button("Run the study", "replication-run", primary=True),
        controls.more(address, "The paper’s design", *fields(*PRINTED[1:])),
        controls.more(
            address, "Our assumed values", *controls.the_rest(address, ReplicationSettings(), *PRINTED, "seed")
        ),
    ]
    working = html.Div(
        ui.notice([dmc.Loader(size="xs"), "Simulating the cohorts…"]), id="replication-working", hidden=True
    )
    return ui.beside(form, [working, ui.live("replication-results")])


def results(result: Replication, address: Address) -> list[View]:
    assumptions = ui.card(
        html.Ul([html.Li(text) for text in result.settings.assumptions], className="points"),
        title="What we assumed",
        hint="The paper does not print these. Our starting variances are those it reports for AFP in HALT-C.",
    )
    return [
        _curves(result),
        _beside_the_paper(result),
        _gains(result),
        assumptions,
        _keep_one(result.settings, address),
    ]


def _curves(result: Replication) -> View:
    settings = result.settings
    return ui.card(
        ui.lead(
            "Over three kinds of noise, the mean AUC is ",
            html.B(_span(result, "peb")),
            f" for PEB, {_span(result, 'peb-boxcox')} for PEB after Box-Cox, and {_span(result, 'fixed')} for a fixed "
            f"threshold. The paper has {min(PAPER_AUC.values())} to {max(PAPER_AUC.values())} for PEB.",
        ),
        ui.proviso(result.verdict),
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
    error = max(one.auc_error for rules in result.curves.values() for one in rules.values())
    return ui.card(
        html.P(
            "The AUC’s level depends on values that the paper does not print, and we have not tuned ours to match. "
            "Compare instead how much it changes with the shape of the noise."
        ),
        ui.table(["Mean AUC", *(f"{name} noise" for name in NOISES.values())], rows),
        ui.small(
            f"Simulation standard errors are {error:.4f} or less. Chance is far above 0.5, because a case is tested "
            "many times and pure noise gets a fresh try at each test. It is lower for a fixed threshold: a person "
            "whose level is low stays low at every test."
        ),
        title="Beside the paper",
    )


def _gains(result: Replication) -> View:
    rows = [
        [
            ui.with_detail(RULES[rule], f"{NOISES[noise]} noise"),
            *(difference_cell(one, 100, 1) for one in (raw, beyond)),
            verdict.capitalize(),
        ]
        for noise, rules in result.gains.items()
        for rule, (raw, beyond, verdict) in rules.items()
    ]
    return ui.card(
        ui.table(["Rule", "Flagged, in points", "Beyond chance", "Verdict"], rows),
        title="Gain over the fixed threshold",
        hint=f"Means at {rate(USUAL_FPR)} false positives, with 95% intervals of the simulation error. {WINNING}",
    )


def _keep_one(settings: ReplicationSettings, address: Address) -> View:
    return ui.card(
        ui.grid(
            controls.select(address, "noise", "Noise", {str(key): name for key, name in NOISES.items()}),
            controls.number(address, "number", f"Cohort, 1 to {settings.cohorts:,}", 1),
            kind="fields",
        ),
        keep.buttons("replication"),
        dcc.Store(id="replication-settings", data=settings.model_dump()),
        title="Keep one of the cohorts",
    )


def _span(result: Replication, rule: str) -> str:
    aucs = sorted({f"{result.curves[noise][rule].auc:.2f}" for noise in NOISES})
    return aucs[0] if len(aucs) == 1 else f"{aucs[0]} to {aucs[-1]}"


def _auc(result: Replication, noise: Noise, rule: str) -> View:
    ours, paper = result.curves[noise][rule], PAPER_AUC.get((noise, rule))
    return ui.with_detail(f"{ours.auc:.3f}", (f"paper {paper}, " if paper else "") + f"chance {ours.chance_auc:.2f}")


def _key() -> View:
    """One for all three figures."""
    borders = {"solid": "solid", "dash": "dashed", "dot": "dotted"}
    entries = [
        html.Span([html.I(style={"borderTop": f"{width}px {borders[dash]} {colour}"}), RULES[rule] + ending])
        for styles, ending in ((MEAN_ROC_STYLES, ""), (MEAN_CHANCE_STYLES, ", by chance"))
        for rule, (colour, dash, width) in styles.items()
    ]
    return html.Div(entries, className="row line-key")


def _roc(result: Replication, noise: Noise) -> View:
    return ui.headed(f"{NOISES[noise]} noise", mean_rocs(noise, result.curves[noise]), minor=True)
