"""sojourn replicate"""

from argparse import Namespace

from ..analyses import replication
from ..analyses.verdict import with_interval
from ..base.errors import InputError, some
from ..base.words import UNKNOWN, figure
from ..screening.rates import FPR_GRID
from ..teaching.gulati import PROGRAMME, SOURCES, all_published
from ..teaching.tayob import NOISES, RULES, ReplicationSettings
from .options import add_scheduler, add_settings
from .output import runner, show, table
from .parser import Parser, Run


def replicate(parser: Parser) -> Run:
    add_settings(parser, ReplicationSettings)
    add_scheduler(parser)
    parser.add_argument(
        "--presets", action="store_true", help="show the prostate presets beside their published figures instead"
    )
    return _run


def _presets(arguments: Namespace) -> None:
    found = all_published().reset_index()
    lines = [
        [name, f"{low:g}" if low == high else f"{low:g} to {high:g}", *(figure(one, 2) for one in ours)]
        for name, low, high, *ours in found.to_numpy()
    ]
    about = f"The first two rows are for {PROGRAMME.describe().lower()}. {SOURCES} The rest are from Inoue’s paper."
    show(arguments, {"rows": found.to_dict("records")}, table(["Result", "Published", "Gulati", "Inoue"], lines), about)


def _run(arguments: Namespace) -> None:
    settings = ReplicationSettings.of(vars(arguments))
    if arguments.presets:
        if idle := settings.unusual():
            raise InputError(f"The presets are shown as published, so {some(idle)} would change nothing. Leave it out.")
        _presets(arguments)
        return
    with runner(arguments, threads=False) as running:
        result = replication.replicate(settings, running)
    rows = result.rows()
    lines = [
        [
            NOISES[one["noise"]],
            RULES[one["rule"]],
            f"{one['auc']:.3f}",
            f"{one['auc_error']:.4f}",
            f"{one['chance_auc']:.3f}",
            one["paper"] or UNKNOWN,
        ]
        for one in rows
    ]
    gains = [
        [NOISES[noise], RULES[rule], with_interval(raw, 1, 100), with_interval(beyond, 1, 100), verdict]
        for noise, rules in result.gains.items()
        for rule, (raw, beyond, verdict) in rules.items()
    ]
    show(
        arguments,
        {
            "settings": settings.model_dump(),
            "assumed": settings.assumptions,
            "fpr": FPR_GRID.tolist(),
            "rows": rows,
            "comparisons": result.comparisons(),
        },
        table(["Noise", "Rule", "Mean AUC", "Simulation SE", "By chance", "Paper"], lines, text_columns=2),
        table(["Noise", "Against the fixed threshold", "Points", "Beyond chance", "Verdict"], gains, text_columns=2),
        f"{result.describe()} --json adds the mean ROC curves.",
        "\n- ".join(["Assumed, since the paper does not print them:", *settings.assumptions]),
    )
