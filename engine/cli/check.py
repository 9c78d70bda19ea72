"""sojourn check"""

from argparse import Namespace

from ..base.errors import some
from .cohorts import read_cohort
from .column_options import add_cohort_options
from .output import show, table
from .parser import Parser, Run


def check(parser: Parser) -> Run:
    add_cohort_options(parser)
    return _run


def _run(arguments: Namespace) -> None:
    reading = read_cohort(arguments)
    cohort = reading.cohort
    markers = [(marker.name, marker.transform, "falls" if marker.falls else "rises") for marker in cohort.markers]
    findings = [(one.action, one.reason, some(one.places()), f"{len(one.rows):,}") for one in reading.findings]
    withheld = cohort.design.withheld_because
    show(
        arguments,
        cohort.counts
        | {
            "markers": [marker.model_dump() for marker in cohort.markers],
            "audit": [finding.model_dump() for finding in reading.findings],
        },
        table([name.capitalize() for name in cohort.counts], [[f"{n:,}" for n in cohort.counts.values()]], 0),
        table(["Marker", "Scale", "With disease"], markers, 3),
        table(["Audit", "Why", "Rows", "Count"], findings, 3) if findings else "Nothing was set aside or changed.",
        f"Risks, onset and overdiagnosis will be withheld, because {withheld} (--design)." if withheld else "",
    )
