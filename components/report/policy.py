"""A report on screening a population, which needs no cohort; and the same as a chapter of a study's report."""

from datetime import date

from dash import html

from sojourn.engine import __version__
from sojourn.engine.analyses.frontier import Frontier
from sojourn.engine.analyses.population import OfPopulation, Overdiagnosis
from sojourn.engine.analyses.programmes import Programmes
from sojourn.engine.base.words import NOT_CONVERGED
from sojourn.engine.policy.life_table import US_CREDIT
from sojourn.engine.policy.presets import PRESETS

from ..policy import frontier, one_screen, programmes
from ..shared import ui
from ..shared.convergence import misfit
from ..shared.ui import View
from .render import document

_LIVES = (
    "Lives were simulated under the natural history and the life table that the results name. A "
    "cancer is overdiagnosed if screening finds it and the person would have died before its clinical diagnosis."
)
_PROGRAMMES = (
    "Programmes share the same lives and the same test results, so their differences are paired. A false alarm is a "
    "positive test before any onset. A biopsy that finds a cancer ends screening; after any other, screening goes on."
)
_SEARCH = (
    "A programme is unbeaten if no other that was tried gives more benefit for no greater cost. The best within the "
    "budget was then run again on fresh lives."
)


def chapter(*results: OfPopulation | None) -> list[View]:
    methods, views = [_LIVES], []
    for result in results:
        if isinstance(result, Overdiagnosis):
            views += one_screen.results(result)
        elif isinstance(result, Programmes):
            methods.append(_PROGRAMMES)
            views += programmes.results(result)
        elif isinstance(result, Frontier):
            methods += [_PROGRAMMES, _SEARCH]
            views += frontier.results(result)
    return [html.P(" ".join(dict.fromkeys(methods))), *views]


def write_up(result: Overdiagnosis | Programmes | Frontier) -> bytes:
    title, preset = f"Screening policy: {result.source}", PRESETS[result.settings.preset]
    is_preset = result.source.startswith(preset.name)
    methods, *views = chapter(result)
    page = ui.page(
        title,
        f"Made on {date.today():%Y-%m-%d} by Sojourn {__version__}, which is for research and teaching, not a medical "
        "device. It holds no data on single people.",
        None if result.converged else ui.notice(NOT_CONVERGED, "warning not-converged"),
        misfit(result.misfit),
        views,
        ui.card(methods, html.P(preset.about) if is_preset else None, title="Methods"),
        ui.card(
            html.P("With the same version of Sojourn, this Python gives the same numbers:"),
            html.Pre(_call(result, is_preset), className="small"),
            title="To repeat this report",
        ),
        aside=ui.tag("Simulated lives"),
    )
    return document(title, page, per_person=False)


def _call(result: Overdiagnosis | Programmes | Frontier, is_preset: bool) -> str:
    options = result.settings.model_dump(mode="json", exclude_none=True)
    if not isinstance(result, Overdiagnosis):
        options["programmes"] = {name: one.words() for name, one in result.settings.programmes.items()}
    keywords = [] if is_preset else ["fit=FIT_FOLDER"]
    keywords += [] if result.life_table.startswith(US_CREDIT) else ["life_table=LIFE_TABLE_FILE"]
    keywords += [f"{name}={value!r}" for name, value in options.items() if is_preset or name != "preset"]
    return f'from sojourn import engine\n\nengine.{result.kind}({", ".join(keywords)}).save_report("report.html")'
