"""The five lessons: each one's question, controls, figure and take-away."""

from collections.abc import Callable
from typing import Any, NamedTuple

from dash import html

from sojourn.engine.base.errors import counted
from sojourn.engine.base.words import estimated_chance, percent, rate
from sojourn.engine.screening.evaluate import Point
from sojourn.engine.teaching import changepoint, history, lead_time, panel
from sojourn.engine.teaching.lesson import FPR, Contest, LessonSettings

from ..shared.ui import View
from . import lesson_figures as figures

MEN_SHOWN = 10


class Control(NamedTuple):
    """A slider for one field of a lesson's settings."""

    field: str
    marks: dict[float, str]
    step: float
    wording: str = "{:g}"  # of its value


class Shown(NamedTuple):
    figure: View
    take_away: list[View]
    detail: str  # the reason; with the truth revealed, what it adds


class Lesson(NamedTuple):
    name: str
    question: str
    setting: str
    settings: type[LessonSettings]
    controls: tuple[Control, ...]
    show: Callable[[Any, bool], Shown]  # from the settings, and whether the truth is revealed
    opening: tuple[tuple[str, float], ...] = ()  # what links to it set; a bookmark that says nothing keeps the defaults


def _by_chance(contest: Contest) -> str:
    return f"Chance alone gives {percent(contest.chance)} and {percent(contest.rival_chance)}"


def _versus(rule: str, point: Point, rival: str, rival_point: Point, contest: Contest) -> list[View]:
    result = {"wins": "a clear win", "loses": "a clear loss", "unclear": "no clear winner"}[contest.verdict]
    return [
        f"For the same number of false alarms, {rule} catches ",
        html.B(percent(point.sensitivity)),
        f" of {point.cases} cancers in the year before diagnosis. {rival} catches ",
        html.B(percent(rival_point.sensitivity)),
        f". {_by_chance(contest)}: {result}.",
    ]


def _personal(settings: history.PersonalSettings, truth: bool) -> Shown:
    result = history.compare_thresholds(settings)
    ann, bea = result.high_and_healthy, result.low_with_cancer
    take_away = _versus("a personal threshold", result.personal, "A fixed one", result.fixed, result.contest)
    detail = "The personal threshold learns from a person’s earlier results. Who has cancer: Ann or Bea?"
    if truth:
        rising = bea.true_level > bea.true_level[0]
        detail = (
            f"Bea has cancer. Alarms during her rise: {bea.fixed_alarms[rising].sum()} fixed, "
            f"{bea.personal_alarms[rising].sum()} personal. "
            f"Ann does not. Her false alarms: {ann.fixed_alarms.sum()} fixed, {ann.personal_alarms.sum()} personal."
        )
    return Shown(figures.two_people(result, truth), take_away, detail)


def _limits(settings: history.LimitsSettings, truth: bool) -> Shown:
    sweep, at = history.sweep_spreads(settings), history.SPREADS.tolist().index(settings.spread)
    contest = history.judge_history(settings)
    if contest.verdict == "wins":
        verdict, detail = "helps", "People differ enough for their own normal to matter. Try a slower rise."
    elif contest.verdict == "loses":
        verdict, detail = "does harm", "The rise gets into the history, and so lifts its own threshold."
    elif settings.spread < 1:
        verdict, detail = "adds little", "When everyone has much the same normal, there is nothing personal to learn."
    else:
        verdict, detail = "adds little", "What it learns about the person, it loses by taking the rise for normal."
    take_away = [
        f"Here history {verdict}: a personal threshold catches ",
        html.B(percent(sweep.personal[at])),
        " of cancers in the year before diagnosis, and a fixed one ",
        html.B(percent(sweep.fixed[at])),
        f". {_by_chance(contest)}.",
    ]
    if truth:
        detail += f" Knowing each person’s true normal would catch {percent(sweep.ideal[at])}."
    return Shown(figures.by_spread(sweep, at, truth), take_away, detail)


def _changepoint(settings: changepoint.ChangepointSettings, truth: bool) -> Shown:
    watched = changepoint.watch(settings)
    belief = watched.belief
    take_away = [
        f"After {len(watched.results)} tests, the chance that a rise has begun is ",
        html.B(estimated_chance(belief.begun)),
    ]
    if belief.begun > 0.5:
        early, late = belief.interval(0.9)
        take_away += [". If so, it is 90% sure to have begun between ", html.B(f"years {early:.1f} and {late:.1f}")]
    detail = "One high result may be noise. Several in a row are more telling, but waiting takes time."
    if truth:
        months = round(12 * (settings.years_seen - watched.true_start))
        when = f"{counted(abs(months), 'month')} {'ago' if months >= 0 else 'from now'}"
        detail = f"The true start is at year {watched.true_start:.1f}, {when}. The more noise, the later it shows."
    return Shown(figures.changepoint(watched, settings.years_seen, truth), [*take_away, "."], detail)


def _panel(settings: panel.PanelSettings, truth: bool) -> Shown:
    race = panel.race_panel(settings)
    best = race.best
    take_away = _versus(
        f"the panel of {settings.markers}", race.panel.point, "The best single marker", best.point, race.contest
    )
    detail = "Where one marker stays silent, another may rise. What if every cancer raised them all?"
    if truth:
        detail = (
            f"Marker {best.markers[0]} truly rises in {percent(best.truly_rising)} of the cancers, and at least one of "
            f"the panel in {percent(race.panel.truly_rising)}. A cancer with no rise is caught only by luck."
        )
    return Shown(figures.panel(race, truth), take_away, detail)


def _lead_time(settings: lead_time.LeadTimeSettings, truth: bool) -> Shown:
    found = lead_time.screen_once(settings)
    take_away = ["The test finds ", html.B(f"{len(found.death):,} cancers"), " in men who feel well."]
    detail = "How many would ever have caused symptoms? No doctor can tell. Guess, then reveal the truth."
    if truth:
        take_away = [
            f"Of the {len(found.death):,} cancers found, ",
            html.B(percent(found.overdiagnosed.mean())),
            " would never have caused symptoms: that is overdiagnosis. The rest are found ",
            html.B(f"{found.lead_years.mean():.1f} years"),
            " sooner on average: that is lead time.",
        ]
        realistic = percent(lead_time.realistic_share(settings.age))
        detail = f"A model calibrated to US men gives {realistic} at this age. Found sooner is not living longer."
    return Shown(figures.lives(found.sample(MEN_SHOWN), truth), take_away, detail)


_SPREAD = Control("spread", {0: "Alike", 2: "2× the noise", 4: "4×"}, 0.5, "{:g}×")
LESSONS = (
    Lesson(
        "Personal thresholds",
        "Why does a personal threshold help?",
        "Ann, Bea and many others are tested twice a year. A result above a threshold is an alarm.",
        history.PersonalSettings,
        (_SPREAD, Control("false_alarms", {1: "1%", 10: "10% of tests", 20: "20%"}, 1, "{:g}%")),
        _personal,
    ),
    Lesson(
        "Limits of history",
        "When does history not help?",
        f"Every cancer raises the marker equally, quickly or slowly. Both rules flag {rate(FPR)} of healthy "
        "people’s tests.",
        history.LimitsSettings,
        (_SPREAD, Control("rise_years", {1: "1", 5: "5", 10: "10", 15: "15"}, 1, "{:g} yr")),
        _limits,
    ),
    Lesson(
        "Changepoints",
        "Can you see a rise begin, through the noise?",
        "In half of all people, the marker starts a steady rise at some time: their changepoint. Has it started here?",
        changepoint.ChangepointSettings,
        (
            Control("years_seen", {year: str(year) for year in range(1, changepoint.YEARS + 1)}, 0.25),
            Control("noise", {1: "Little", 8: "Some", 15: "Much"}, 1, "SD {:g}"),
        ),
        _changepoint,
    ),
    Lesson(
        "Panels",
        "Why does a panel beat one marker?",
        f"A panel raises the alarm if any of its markers is high. Every rule flags {rate(FPR)} of healthy "
        "people’s tests.",
        panel.PanelSettings,
        (
            Control("markers", {count: str(count) for count in range(2, len(panel.MARKERS) + 1)}, 1),
            Control("rising", {10: "10%", 50: "50% of cancers", 100: "All"}, 10, "{:g}%"),
        ),
        _panel,
    ),
    Lesson(
        "Lead time and overdiagnosis",
        "Is finding a cancer sooner always a gain?",
        f"Of {lead_time.MEN:,} men, those alive and undiagnosed get one PSA test. "
        "Each bar is the life of a man whose cancer it finds.",
        lead_time.LeadTimeSettings,
        (
            Control("age", {55: "55", 65: "65", 75: "75", 85: "85"}, 5),
            Control("slowness", {1: "Fast", lead_time.LIKE_US_MEN: "3×, like US men", 5: "5×"}, 0.5, "{:g}×"),
        ),
        _lead_time,
        (("slowness", lead_time.LIKE_US_MEN),),
    ),
)
