"""sojourn overdiagnosis, programmes and outlook"""

from argparse import Namespace
from pathlib import Path
from typing import Any

from ..analyses import population as analyses
from ..analyses.fit import Fit
from ..analyses.result import Result
from ..analyses.saved import load_fit
from ..base.words import NOT_CONVERGED, figure, percent
from ..policy.life_table import LifeTable, read_life_table
from ..policy.overdiagnosis import OverdiagnosisSettings, PopulationSettings
from ..policy.presets import PRESETS, DiseaseSettings
from ..policy.programmes import ProgrammeSettings, Yield
from .options import add_settings
from .output import show, table
from .parser import Parser, Run


def _add(parser: Parser, kind: type[DiseaseSettings]) -> None:
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("--fit", type=Path, metavar="DIR", help="a natural-history fit")
    source.add_argument("--preset", choices=list(PRESETS))
    add_settings(parser, kind)
    if issubclass(kind, PopulationSettings):
        add_life_table(parser)


def add_life_table(parser: Parser) -> None:
    parser.add_argument("--life-table", type=Path, metavar="FILE", help="columns age and qx (the US table of 2014)")


def life_table_of(arguments: Namespace) -> LifeTable | None:
    return arguments.life_table and read_life_table(arguments.life_table, PopulationSettings.of(vars(arguments)).sex)


def _fit(arguments: Namespace) -> Fit | None:
    return load_fit(arguments.fit) if arguments.fit else None


def _show(arguments: Namespace, result: Result, content: dict[str, Any], *paragraphs: str) -> None:
    facts = result.model_dump(include={"converged", "source", "life_table"})
    show(arguments, facts | content, "" if result.converged else NOT_CONVERGED, *paragraphs, result.describe())


def overdiagnosis(parser: Parser) -> Run:
    _add(parser, OverdiagnosisSettings)
    return _overdiagnosis


def _overdiagnosis(arguments: Namespace) -> None:
    result = analyses.overdiagnosis(
        OverdiagnosisSettings.of(vars(arguments)), _fit(arguments), life_table_of(arguments)
    )
    ages, thresholds = result.settings.ages, result.settings.thresholds
    tables = [
        table(
            [f"{measure.capitalize():13} at", *(f"{threshold:g}" for threshold in thresholds)],
            [[f"age {age:g}", *(f"{x:.3f}" for x in row)] for age, row in zip(ages, estimate.value, strict=True)],
        )
        for measure, estimate in result.estimates.items()
    ]
    _show(arguments, result, {"interval": result.interval, "rows": result.rows()}, *tables, "--json adds intervals.")


def programmes(parser: Parser) -> Run:
    _add(parser, ProgrammeSettings)
    return _programmes


def _programmes(arguments: Namespace) -> None:
    result = analyses.programmes(ProgrammeSettings.of(vars(arguments)), _fit(arguments), life_table_of(arguments))
    rows, chosen = result.rows(), result.settings.programmes
    _show(
        arguments,
        result,
        {"programmes": rows},
        "\n".join(f"{name}. {programme.describe()}" for name, programme in chosen.items()),
        table(["Per 1,000 people", *chosen], [[name, *(figure(one[name]) for one in rows)] for name in Yield._fields]),
        "Finding a cancer earlier is not the same as saving a life.",
    )


def outlook(parser: Parser) -> Run:
    _add(parser, DiseaseSettings)
    parser.add_argument(
        "--result", dest="results", nargs=2, type=float, action="append", required=True, metavar=("AGE", "VALUE")
    )
    return _outlook


def _outlook(arguments: Namespace) -> None:
    result = analyses.person_outlook(DiseaseSettings.of(vars(arguments)), arguments.results, _fit(arguments))
    rows, names = result.table.reset_index().to_dict("records"), list(result.found.chances)
    lines = [[f"{row['age']:g}", *(percent(row[name], 1) for name in names)] for row in rows]
    content = result.model_dump(include={"converged", "source"}) | {
        "answer": result.answer(),
        "caution": result.caution(),
        "teaching_example": bool(result.teaching),
        "share_below_latest": result.found.share_below,
        "rows": rows,
    }
    chances = table(["By age", *map(str.capitalize, names)], lines)
    show(arguments, content, "" if result.converged else NOT_CONVERGED, result.describe(), chances)
