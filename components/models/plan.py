"""A study plan: the answer, the power of each design, and the paragraph for the grant."""

from dash import html

from sojourn.engine.analyses.plan import Plan
from sojourn.engine.base.words import percent, rate, share_range, signed
from sojourn.engine.figures.planning import power_curves
from sojourn.engine.planning import words
from sojourn.engine.planning.power import TARGETS, Needed, Power

from ..shared import ui
from ..shared.convergence import banner, misfit
from ..shared.ui import View


def answer(plan: Plan) -> View:
    first, *others = plan.answers
    needed = [
        [words.every(gap).capitalize(), *(words.cases_needed(Needed.of(rows, target), rows) for target in TARGETS)]
        for gap, rows in plan.by_spacing.items()
    ]
    return ui.card(
        None if plan.converged else banner("The fit that this plan starts from has not settled."),
        ui.lead(first),
        *map(ui.proviso, others),
        misfit(plan.misfit),
        power_curves(plan.by_spacing) if len(plan.rows) > 1 else _one_design(plan.rows[0]),
        ui.table(["A test", *(f"Cases for {rate(target)}" for target in TARGETS)], needed)
        if len(plan.rows) > len(needed)
        else None,
        ui.small(
            f"From {plan.settings.studies:,} simulated studies of each design. Ranges are 95% simulation intervals."
        ),
    )


def _one_design(row: Power) -> View:
    """One point makes no curve."""
    power, low, high = row.interval
    return ui.stats(
        (percent(power), "power", f"range {share_range(low, high)}"),
        (signed(100 * row.difference), "expected difference in cancers flagged", "in percentage points"),
    )


def designs(plan: Plan) -> View:
    rows = [words.cells(one) for rows in plan.by_spacing.values() for one in rows]
    return ui.card(ui.table(words.COLUMNS, rows, 0), ui.small(words.TABLE_NOTE), title="Each design")


def for_the_grant(plan: Plan, cases: int | None = None, gap_months: float | None = None) -> View:
    return html.P(plan.paragraph(cases, gap_months), id="plan-paragraph")
