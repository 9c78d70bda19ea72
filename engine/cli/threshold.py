"""sojourn threshold"""

from argparse import Namespace

from ..base.errors import counted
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
    threshold, weight = float(limits.threshold[-1]), float(limits.weight[-1])
    show(
        arguments,
        {"threshold": threshold, "weight": weight, "fixed_threshold": limits.fixed},
        f"The next result is flagged {'below' if arguments.falls else 'above'} {threshold:.4g}; with no history it "
        f"would be {limits.fixed:.4g}.\nThe history of {counted(int(limits.counted[-1]), 'result')} has a weight of "
        f"{weight:.3f}.",
    )
