"""What a comparison of natural-history models says."""

import numpy as np
from dash import html

from sojourn.engine.analyses.comparison import POSITIVE, STRONG, Comparison
from sojourn.engine.base.arrays import Bools, Floats
from sojourn.engine.base.words import UNKNOWN, percent, signed
from sojourn.engine.cohort.data import Cohort
from sojourn.engine.figures import natural_history as figures
from sojourn.engine.natural_history.models import MODELS

from ..shared import ui
from ..shared.ui import View

MOST_CASES, MOST_MODELS = 100, 3  # in the figure of CPOs


def bayes_factors(comparison: Comparison) -> View:
    first, best, rows = comparison.models[0], comparison.ranked[0], []
    for one in comparison.ranked:
        factor, error = first.log_bayes_factor(one)
        name = ui.with_detail(
            [one.model, " ", None if one.converged else ui.tag("Not converged", "warning")], MODELS[one.model].summary
        )
        rows.append(
            [
                name,
                ui.with_detail(signed(factor, 2), f"± {error:.2f}"),
                f"{best.log_bayes_factor(one)[0]:.2f}",
                ui.with_detail(f"{one.log_evidence:,.2f}".replace("-", "−"), f"± {one.log_evidence_se:.2f}"),
                _use(one.model, "Use this model", "row"),
            ]
        )
    return [
        ui.card(
            ui.lead(comparison.describe()),
            comparison.evidence_figure(),
            ui.small(
                f"A log Bayes factor under {POSITIVE} says little, and one of {STRONG} or more is strong evidence. "
                "Bayes factors depend on the priors."
            ),
            html.Div(_use(best.model, f"Use {best.model}, the best", "best"), className="row on-screen"),
        ),
        ui.card(
            ui.table(
                ["Model", f"Log BF({first.model}, this)", "Behind the best", "Log evidence", ""], rows, folds=True
            ),
            title="Bayes factors",
            hint=f"As in Inoue’s Table 3, a positive log BF favours {first.model}. ± is one Monte Carlo error.",
        ),
    ]


def _use(model: str, text: str, place: str) -> View:
    """Starts that model's fit, with the settings that were ranked."""
    id = {"type": "use-model", "model": model, "place": place}
    return ui.button(text, id, primary=True) if place == "best" else ui.quiet_button(text, id)


def _gain(by_person: Floats, is_case: Bools) -> View:
    split = f"cases {signed(by_person[is_case].sum(), 1)}, controls {signed(by_person[~is_case].sum(), 1)}"
    return ui.with_detail(signed(by_person.sum(), 1), split)


def predictions(comparison: Comparison, cohort: Cohort) -> View:
    first, cases = comparison.models[0], np.flatnonzero(cohort.is_case)
    shown = list({one.model: one for one in (first, *comparison.ranked)}.values())[:MOST_MODELS]
    listed = cases[:: -(-len(cases) // MOST_CASES)]
    rows = [
        [
            one.model,
            _gain(np.subtract(one.log_cpo, first.log_cpo), cohort.is_case) if one is not first else UNKNOWN,
            percent(np.greater(one.log_cpo, first.log_cpo)[cases].mean()) if one is not first else UNKNOWN,
            f"{one.unreliable_cpos:,}",
        ]
        for one in comparison.models
    ]
    hint = (
        "The conditional predictive ordinate (CPO) is how well a model predicts one person from all the others. "
        "Higher is better (Inoue’s Figure 2)."
    )
    return [
        ui.card(
            figures.cpos({one.model: np.array(one.log_cpo)[listed] for one in shown}, cohort.ids[listed]),
            title="Case by case",
            hint=hint,
            className=ui.PER_PERSON,
        ),
        ui.card(
            ui.table(
                [
                    "Model",
                    f"Sum of log CPOs, less {first.model}’s",
                    f"Cases predicted better than by {first.model}",
                    "Unreliable CPOs",
                ],
                rows,
                folds=True,
            ),
            ui.small("A CPO is unreliable when its Pareto k is above 0.7: that person sways the fit."),
            title="Over everyone",
        ),
    ]
