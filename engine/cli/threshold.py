"""sojourn threshold"""

from argparse import Namespace

from ..baseline.personal import ThresholdSettings, personal_limits
from .options import add_settings
from .output import show
from .parser import Parser, Run


def threshold(parser: Parser) -> Run:
    parser.add_argument("results", type=float, nargs="*", metavar="EARLIER_VALUE", help="in lab units, oldest first")
    add_settings(parser, ThresholdSettings)
    return _run


def _run(arguments: Namespace) -> None:
    settings = ThresholdSettings.of(vars(arguments))
    limits = personal_limits(settings, arguments.results)
    content = {
        "threshold": float(limits.threshold[-1]),
        "weight": float(limits.weight[-1]),
        "fixed_threshold": limits.fixed,
        "latest": limits.standings[-1] if arguments.results else None,
        "standings": limits.standings,
        "either_fpr": float(limits.either_fpr[-1]),
    }
    show(
        arguments,
        content,
        f"{limits.describe_latest()} {limits.describe_earlier()}".strip(),
        f"{limits.describe_next()} {limits.describe_weight()}".strip(),
        limits.describe_false_positives(),
    )
