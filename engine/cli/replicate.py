"""sojourn replicate"""

from argparse import Namespace

from ..base.words import UNKNOWN
from ..screening.evaluate import FPR_GRID
from ..teaching.tayob import NOISES, PAPER_AUC, RULES, ReplicationSettings, replicate
from .output import runner, show, table


def run(arguments: Namespace) -> None:
    given = {
        name: value for name in ReplicationSettings.model_fields if (value := getattr(arguments, name)) is not None
    }
    settings = ReplicationSettings(**given)
    with runner(arguments, threads=False) as running:
        result = replicate(settings, running)
    lines = [
        [NOISES[noise], RULES[rule], f"{one.auc:.3f}", f"{one.auc_error:.4f}", PAPER_AUC.get((noise, rule), UNKNOWN)]
        for (noise, rule), one in result.summaries.items()
    ]
    rows = result.rows()
    show(
        arguments,
        {"settings": settings.model_dump(), "assumed": settings.assumptions, "fpr": FPR_GRID.tolist(), "rows": rows},
        table(["Noise", "Rule", "Mean AUC", "Simulation SE", "Paper"], lines, text_columns=2),
        f"From {settings.cohorts:,} simulated cohorts, with seed {settings.seed}. --json adds the mean ROC curves.",
        "\n- ".join(["Assumed, since the paper does not print them:", *settings.assumptions]),
    )
