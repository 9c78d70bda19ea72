"""sojourn freeze"""

from argparse import Namespace

from ..base.errors import InputError, quoted
from ..base.files import write_record
from ..screening.frozen import FrozenRule
from ..screening.study import StudySettings
from . import models
from .options import read_cohort
from .output import runner, show


def run(arguments: Namespace) -> None:
    reading = read_cohort(arguments)
    settings, *others = models.rules(arguments, [arguments.rule], reading)
    if others:
        raise InputError(f"This rule takes one marker. Choose one of {quoted(reading.columns.markers)} (--marker).")
    cohort = StudySettings(least_follow_up=arguments.least_follow_up).prepare(reading.cohort)
    with runner(arguments) as running:
        frozen = FrozenRule.freeze(settings, cohort, arguments.fpr, running)
    write_record(arguments.out, frozen)
    show(
        arguments,
        {"rule": settings.kind, "cutoff": frozen.cutoff, "converged": frozen.converged},
        f"Wrote {arguments.out}: {frozen.describe()}",
    )
