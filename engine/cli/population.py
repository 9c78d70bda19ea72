"""sojourn overdiagnosis, programmes, frontier and outlook"""

from argparse import Namespace
from pathlib import Path
from typing import Any

from ..analyses import population as analyses
from ..analyses.frontier import frontier as find_frontier
from ..analyses.population import OfPopulation
from ..analyses.programmes import NO_TREATMENT, Programmes, label
from ..analyses.programmes import programmes as compare_programmes
from ..analyses.saved import given_fit
from ..base.words import NOT_CONVERGED, percent
from ..policy.frontier import FrontierSettings
from ..policy.life_table import LifeTable, read_life_table
from ..policy.outcomes import MEASURES
from ..policy.overdiagnosis import OverdiagnosisSettings, PopulationSettings
from ..policy.presets import PRESETS, DiseaseSettings
from ..policy.programmes import ProgrammeSettings
from .options import add_settings, new_file
from .output import show, table
from .parser import Parser, Run


def _add(parser: Parser, kind: type[DiseaseSettings]) -> None:
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("--fit", type=Path, metavar="DIR", help="a natural-history fit")
    source.add_argument("--preset", choices=list(PRESETS))
    add_settings(parser, kind)
    if issubclass(kind, PopulationSettings):
        add_life_table(parser)
        parser.add_argument("--report", type=new_file, metavar="FILE", help="also write the answer up, as HTML")


def add_life_table(parser: Parser) -> None:
    parser.add_argument("--life-table", type=Path, metavar="FILE", help="columns age and qx (the US table of 2014)")


def life_table_of(arguments: Namespace) -> LifeTable | None:
    return arguments.life_table and read_life_table(arguments.life_table, PopulationSettings.of(vars(arguments)).sex)


def _show(arguments: Namespace, result: OfPopulation, content: dict[str, Any], *paragraphs: str) -> None:
    if arguments.report:
        result.save_report(arguments.report)
    facts = result.model_dump(include={"converged", "misfit", "source", "caveat", "life_table"})
    show(
        arguments, facts | content, "" if result.converged else NOT_CONVERGED, result.misfit, *paragraphs, result.caveat
    )


def overdiagnosis(parser: Parser) -> Run:
    _add(parser, OverdiagnosisSettings)
    return _overdiagnosis


def _overdiagnosis(arguments: Namespace) -> None:
    settings = OverdiagnosisSettings.of(vars(arguments))
    result = analyses.overdiagnosis(settings, given_fit(arguments.fit), life_table_of(arguments))
    ages, thresholds, paragraphs = result.settings.ages, result.settings.thresholds, []
    for one in (result, *result.others):
        paragraphs.append(one.describe())
        for measure, estimate in one.estimates.items():
            rows = [
                [f"age {age:g}", *(estimate.at(a, t).in_words(share=True)[0] for t in range(len(thresholds)))]
                for a, age in enumerate(ages)
            ]
            paragraphs.append(table([f"{measure.capitalize():13} at", *(f"{x:g}" for x in thresholds)], rows))
    others = [{"source": one.source, "rows": one.rows()} for one in result.others]
    content = {"interval": result.interval, "rows": result.rows(), "other_diseases": others}
    _show(arguments, result, content, *paragraphs, "--json adds intervals.")


def programmes(parser: Parser) -> Run:
    _add(parser, ProgrammeSettings)
    return _programmes


def _programmes(arguments: Namespace) -> None:
    result = compare_programmes(
        ProgrammeSettings.of(vars(arguments)), given_fit(arguments.fit), life_table_of(arguments)
    )
    _show(arguments, result, _content(result), result.answer(), *_paragraphs(result))


def _content(result: Programmes) -> dict[str, Any]:
    others = [{"source": one.source} | _content(one) for one in result.others]
    figures = {"programmes": result.rows(), "comparisons": result.comparisons(), "other_diseases": others}
    return {"interval": result.interval, "counted_at": result.counted_at} | figures


def _paragraphs(result: Programmes) -> list[str]:
    paragraphs = ["\n".join(f"{label(name)}: {one.describe()}" for name, one in result.settings.programmes.items())]
    for one in (result, *result.others):
        rows = [
            [measure.title, *(f"{value} ({interval})" if interval else value for value, interval in one.cells(name))]
            for name, measure in one.measures.items()
        ]
        about = f"{one.about()} With the {one.interval}."
        paragraphs += [about, table(one.headings, rows), "\n".join(map(one.contrast, one.paired))]
    return [*paragraphs, NO_TREATMENT]


def frontier(parser: Parser) -> Run:
    _add(parser, FrontierSettings)
    return _frontier


def _frontier(arguments: Namespace) -> None:
    result = find_frontier(FrontierSettings.of(vars(arguments)), given_fit(arguments.fit), life_table_of(arguments))
    content = {
        "answer": result.answer(),
        "best": result.best.words(),
        "rows": result.rows(),
        "confirmed": _content(result.confirmed),
    }
    unbeaten = table(["Nothing beats", *(MEASURES[name].title for name in result.shown)], result.short_rows())
    paragraphs = result.answer(), result.confirmation(), unbeaten, result.about()
    _show(arguments, result, content, *paragraphs, *_paragraphs(result.confirmed))


def outlook(parser: Parser) -> Run:
    _add(parser, DiseaseSettings)
    parser.add_argument(
        "--result", dest="results", nargs=2, type=float, action="append", required=True, metavar=("AGE", "VALUE")
    )
    return _outlook


def _outlook(arguments: Namespace) -> None:
    result = analyses.person_outlook(DiseaseSettings.of(vars(arguments)), arguments.results, given_fit(arguments.fit))
    rows, names = result.table.reset_index().to_dict("records"), list(result.found.chances)
    lines = [[f"{row['age']:g}", *(percent(row[name], 1) for name in names)] for row in rows]
    content = result.model_dump(include={"converged", "misfit", "source"}) | {
        "answer": result.answer(),
        "caution": result.caution(),
        "teaching_example": bool(result.teaching),
        "share_below_latest": result.found.share_below,
        "rows": rows,
    }
    chances = table(["By age", *map(str.capitalize, names)], lines)
    show(arguments, content, "" if result.converged else NOT_CONVERGED, result.misfit, result.describe(), chances)
