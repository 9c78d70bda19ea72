"""sojourn threshold"""

from argparse import Namespace

from ..base.errors import counted
from ..baseline.personal import Reference, ThresholdSettings, personal_limits
from .output import show


def run(arguments: Namespace) -> None:
    reference = Reference.of(arguments.mean, arguments.between, arguments.within, arguments.transform, arguments.falls)
    settings = ThresholdSettings(reference=reference, fpr=arguments.fpr, max_history=arguments.max_history)
    limits = personal_limits(settings, arguments.results)
    threshold, weight = float(limits.threshold[-1]), float(limits.weight[-1])
    show(
        arguments,
        {"threshold": threshold, "weight": weight, "fixed_threshold": limits.fixed},
        f"The next result is flagged {'below' if arguments.falls else 'above'} {threshold:.4g}; with no history it "
        f"would be {limits.fixed:.4g}.\nThe history of {counted(int(limits.counted[-1]), 'result')} has a weight of "
        f"{weight:.3f}.",
    )
