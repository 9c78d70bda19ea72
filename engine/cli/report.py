"""sojourn report"""

from argparse import Namespace
from pathlib import Path

from ..analyses import report as analysis
from ..analyses.report import LEFT_OUT, PARTS, Origin, ReportSettings
from ..base.errors import InputError, quoted
from ..base.files import read_record
from .cohorts import ANSWERS, read_cohort, read_exactly, read_second
from .column_options import add_cohort_options, add_validation_options
from .options import add_scheduler, add_settings, new_file
from .output import runner, show
from .parser import Parser, Run
from .population import add_life_table, life_table_of

_BESIDE_SETTINGS = ("settings", "out", "people", *ANSWERS, "per_person", "scheduler", "json", "validation")


def report(parser: Parser) -> Run:
    add_cohort_options(parser)
    add_validation_options(parser)
    add_settings(parser, *PARTS, without=LEFT_OUT)
    add_life_table(parser)
    add_scheduler(parser)
    parser.add_argument("--out", type=new_file, required=True, metavar="FILE")
    parser.add_argument("--settings", type=Path, metavar="FILE", help="from an earlier report, in place of the options")
    return _run


def _run(arguments: Namespace) -> None:
    if arguments.settings:
        _refuse_other_settings(arguments)
        settings = read_record(arguments.settings, ReportSettings)
        settings = settings.replace(per_person=settings.per_person or bool(arguments.per_person))
        first, other = settings.cohort, settings.validation or Origin()
        if not (first.columns and first.design):
            raise InputError("The settings file does not say how the cohort is read.", "settings")
        withheld = [*first.withheld, *(f"validate_{name}" for name in other.withheld)]
        if lacking := [name for name in withheld if not getattr(arguments, name)]:
            raise InputError("The settings file leaves out what was said about single people. Say it again.", *lacking)
        reading = read_exactly(arguments, first.columns, first.design).marked(first.simulated)
        second = read_second(arguments, reading, other.columns, other.design)
    else:
        second = read_second(arguments, reading := read_cohort(arguments))
        markers = reading.columns.markers if arguments.markers and "multimarker" in (arguments.fits or ()) else None
        options = vars(arguments) | {"covariates": reading.columns.covariates, "markers": markers}
        settings = ReportSettings.from_options(options, reading, second, life_table_of(arguments))
    with runner(arguments) as running:
        analysis.report(settings, reading, second, running).save(arguments.out)
    show(arguments, {"report": str(arguments.out)}, f"Wrote {arguments.out}.")


def _refuse_other_settings(arguments: Namespace) -> None:
    given = [name for name, value in vars(arguments).items() if value != arguments.parser.get_default(name)]
    free = (*_BESIDE_SETTINGS, "file", *(name for name in given if name.startswith("validate_")))
    if decided := [name for name in given if name not in free]:
        raise InputError(
            f"The settings file already decides {quoted(decided)}. Leave out the option, or edit the file.", *decided
        )
