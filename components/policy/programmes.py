"""What screening programmes do to 1,000 people, side by side."""

from dash import html

from sojourn.engine.analyses.programmes import NO_TREATMENT, NOUNS, Programmes, label
from sojourn.engine.base.errors import some
from sojourn.engine.figures.base import BLUE, PURPLE, VERMILLION
from sojourn.engine.policy.outcomes import MEASURES
from sojourn.engine.policy.programmes import Programme

from ..shared import ui
from ..shared.icons import Group, icon_array
from ..shared.ui import View

INTERVALS = "A fit has its 95% credible intervals, and a preset its 95% range of simulation error."
_COSTS = ("overdiagnosed", "tests", "biopsies", "people_alarmed")
_LITTLE = 0.05  # of the first programme's count
_BY_DISEASE = ("found", "lead_years", "overdiagnosed", "overdiagnosed_share", "tests", "biopsies", "false_alarms")


def results(result: Programmes) -> list[View]:
    named = result.settings.programmes
    pictures = [html.Div([html.H3(f"{name}. {one.describe()}"), _icons(result, name)]) for name, one in named.items()]
    gists = [gist(result, name) for name in result.paired]
    return [
        ui.card(
            gists or ui.lead(result.answer()),
            *(described(*one) for one in named.items()),
            ui.proviso(result.answer()) if gists else None,
            caveat(result.caveat),
        ),
        ui.card(
            table(result),
            title="Finds and harms",
            hint=f"With the {result.interval}.",
        ),
        by_disease(result),
        ui.card(*pictures, title="1,000 people in each programme", hint="Rounded to whole people."),
        ui.card(result.figure(), title="Benefit against overdiagnosis", hint=f"With the {result.interval}.")
        if result.paired
        else None,
    ]


def gist(result: Programmes, name: str) -> View:
    """A later programme against the first, in its benefit and its costs. Only clear, sizeable gaps get a number."""
    gaps, alike = [], []
    for measure in ("spread_averted" if result.staged else "found_earlier", *_COSTS):
        gap, own = result.paired[name][measure], result.estimates[result.first][measure]
        if (gap.low > 0 or gap.high < 0) and abs(gap.value) >= _LITTLE * own.value:
            size = MEASURES[measure].in_words(gap._replace(value=abs(gap.value)))[0]
            gaps.append(f"{size} {'more' if gap.value > 0 else 'fewer'} {NOUNS[measure]}")
        else:
            alike.append(NOUNS[measure])
    start, rest = f"{label(name)} ", f"little or no clear difference in {some(alike)}."
    if not gaps:
        return ui.lead(start, html.B(f"is much like {result.first}"), f", with {rest}")
    end = f" than {result.first}, per 1,000 people."
    return ui.lead(start, "gives ", html.B(some(gaps)), end, f" There is {rest}" if alike else None)


def caveat(text: str) -> View:
    return html.P(text, className="proviso caveat") if text else None


def described(name: str, programme: Programme, link: View = None) -> View:
    return ui.proviso(html.B(f"{label(name)}. "), f"{programme.describe()}. ", link)


def contrast(result: Programmes, name: str) -> View:
    return ui.proviso(result.contrast(name)) if name in result.paired else None


def table(result: Programmes) -> list[View]:
    rows = [
        [ui.with_detail(measure.title, measure.detail), *(ui.with_detail(*cell) for cell in result.cells(name))]
        for name, measure in result.measures.items()
    ]
    paired = (
        " Differences are paired and taken before rounding; those of shares are in points." if result.paired else ""
    )
    return [ui.table(result.headings, rows, folds=True), ui.small(f"{result.about()}{paired} {NO_TREATMENT}")]


def by_disease(result: Programmes) -> View:
    if not result.others:
        return None
    diseases = (result, *result.others)
    tables = [
        ui.table(
            [f"{label(name)}, per 1,000 people", *(one.source for one in diseases)],
            [
                [MEASURES[measure].title, *(ui.with_detail(*one.cell(name, measure)) for one in diseases)]
                for measure in _BY_DISEASE
            ],
            folds=True,
        )
        for name in result.estimates
    ]
    shares = some(f"{one.words(result.first, 'overdiagnosed_share')} ({one.source})" for one in diseases)
    return ui.card(
        ui.proviso(f"The share overdiagnosed in programme {result.first} depends on the disease: {shares}."),
        tables,
        *(ui.small(f"{one.source}. {one.contrast(name)}") for one in result.others for name in one.paired),
        title="Under each disease",
        hint=INTERVALS,
        className="compact",
    )


def _icons(result: Programmes, name: str) -> View:
    counts = result.estimates[name]
    cancers, overdiagnosed, alarmed = (
        round(float(counts[one].value)) for one in ("found", "overdiagnosed", "people_alarmed")
    )
    alarmed = min(alarmed, 1000 - cancers)
    return icon_array(
        [
            Group(cancers - overdiagnosed, "with a cancer found earlier", VERMILLION),
            Group(overdiagnosed, "overdiagnosed", PURPLE, "ring"),
            Group(alarmed, "alarmed for nothing", BLUE, "square"),
            Group(1000 - cancers - alarmed, "with no false alarm and no cancer found", "#d5dbe1"),
        ]
    )
