"""What a comparison of natural-history models says."""

import numpy as np

from sojourn.engine.analyses.comparison import POSITIVE, STRONG
from sojourn.engine.base.arrays import Bools, Floats
from sojourn.engine.base.words import percent, signed
from sojourn.engine.figures import natural_history as figures
from sojourn.engine.natural_history.models import MODELS
from sojourn.engine.workspace.jobs import stored_comparison
from sojourn.engine.workspace.records import Job

from ..report.render import PER_PERSON
from ..shared import ui, visitor
from ..shared.ui import View
from .panel import Tabs

MOST_CASES, MOST_MODELS = 100, 3  # in the figure of CPOs


def bayes_factors(job: Job) -> View:
    comparison = stored_comparison(visitor.workspace(), job.id)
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
            ]
        )
    return [
        ui.card(
            ui.lead(comparison.verdict()),
            figures.evidence_gaps(comparison),
            ui.small(
                f"A log Bayes factor under {POSITIVE} says little, and one of {STRONG} or more is strong evidence. "
                "Bayes factors depend on the priors."
            ),
        ),
        ui.card(
            ui.table(["Model", f"Log BF({first.model}, this)", "Behind the best", "Log evidence"], rows),
            title="Bayes factors",
            hint=f"As in Inoue’s Table 3, a positive number in the first column favours {first.model}. ± is one Monte "
            "Carlo error.",
        ),
    ]


def _gain(by_person: Floats, is_case: Bools) -> View:
    split = f"cases {signed(by_person[is_case].sum(), 1)}, controls {signed(by_person[~is_case].sum(), 1)}"
    return ui.with_detail(signed(by_person.sum(), 1), split)


def predictions(job: Job) -> View:
    comparison, cohort = stored_comparison(visitor.workspace(), job.id), visitor.cohort(job.cohort_id)
    first, cases = comparison.models[0], np.flatnonzero(cohort.is_case)
    shown = list({one.model: one for one in (first, *comparison.ranked)}.values())[:MOST_MODELS]
    listed = cases[:: -(-len(cases) // MOST_CASES)]
    rows = [
        [
            one.model,
            _gain(np.subtract(one.log_cpo, first.log_cpo), cohort.is_case) if one is not first else "",
            percent(np.greater(one.log_cpo, first.log_cpo)[cases].mean()) if one is not first else "",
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
            className=PER_PERSON,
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
            ),
            ui.small("A CPO is unreliable when its Pareto k is above 0.7: that person sways the fit."),
            title="Over everyone",
        ),
    ]


TABS: Tabs = {"factors": ("Bayes factors", bayes_factors), "cpo": ("Predictions of each person", predictions)}
