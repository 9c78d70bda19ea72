"""What a natural-history fit says about single people: the cohort's own, and one who is typed in."""

import numpy as np
from dash import MATCH, Input, Output, callback, ctx, html

from sojourn.engine.base.errors import counted
from sojourn.engine.base.words import percent
from sojourn.engine.cohort.typed import typed_visits
from sojourn.engine.figures import natural_history as figures
from sojourn.engine.mcmc.band import Band
from sojourn.engine.natural_history.lives import Lines
from sojourn.engine.natural_history.outlook import YEARS_AHEAD, outlook
from sojourn.engine.workspace.records import Job

from ..shared import people, ui, visitor
from ..shared.ui import View
from .natural_history import disease_of, fitted
from .posterior import in_words, with_interval

MOST_CASES = 60
OUTLOOK_DRAWS = 100


def cases(job: Job) -> View:
    """Inoue's Figures 8 and 7."""
    (setup, posterior), cohort = fitted(job.id), visitor.cohort(job.cohort_id)
    chosen = np.flatnonzero(cohort.is_case)
    chosen = np.sort(np.random.default_rng(0).permutation(chosen)[:MOST_CASES])
    drawn, end = {name: values[:, chosen] for name, values in posterior.latents.items()}, setup.times(cohort)[1][chosen]
    measures = {
        f"Log level at age {setup.origin:g}": drawn["intercept"],
        "Growth before onset, % a year": 100 * np.expm1(drawn["slope"]),
        "Growth after onset, % a year": 100 * np.expm1(drawn["slope"] + drawn["extra"]),
    } | {
        f"{name.capitalize()}, in years from diagnosis": drawn[name] - end
        for name in ("onset", "metastasis")
        if name in drawn
    }
    plots = [
        html.Div(
            [
                html.H3(name),
                figures.by_stage(f"by-stage-{i}", Band.of(values), cohort.stage[chosen], cohort.ids[chosen]),
            ]
        )
        for i, (name, values) in enumerate(measures.items())
    ]
    count = cohort.counts["cases"]
    which = counted(count, "case") if count == len(chosen) else f"{len(chosen)} of the {count:,} cases, at random"
    chooser = people.chooser(
        {"type": "person-chooser", "job": job.id}, cohort, np.argsort(~cohort.is_case, kind="stable")
    )
    return [
        ui.card(
            ui.live({"type": "person-fit", "job": job.id}),
            title="One person at a time",
            hint="The fitted level, with its 95% credible band (Inoue’s Figure 8).",
            aside=chooser,
        )
        if "onset" in drawn
        else ui.withheld("Each person’s onset is", str(setup.withheld_because)),
        ui.card(
            ui.grid(*plots),
            title="The cases, by stage at diagnosis",
            hint=f"Medians and 95% credible intervals for {which} (Inoue’s Figure 7).",
        ),
    ]


@callback(
    Output({"type": "person-fit", "job": MATCH}, "children"), Input({"type": "person-chooser", "job": MATCH}, "value")
)
def show_person(person: str) -> View:
    job = visitor.workspace().get(Job, ctx.outputs_list["id"]["job"])
    (setup, posterior), cohort = fitted(job.id), visitor.cohort(job.cohort_id)
    alone = cohort.alone(int(person))
    drawn, (times, (end,)) = (
        {name: values[:, int(person), None].astype(float) for name, values in posterior.latents.items()},
        setup.times(alone),
    )
    grid, marker = np.linspace(times[0], end, 80), setup.scale.marker.name
    level = Band.of(np.exp(Lines(*(drawn[name] for name in Lines._fields)).at(grid, drawn["onset"])))
    events = {
        name.capitalize(): setup.origin + drawn[name].ravel() for name in ("onset", "metastasis") if name in drawn
    }
    onsets, last = events["Onset"][np.isfinite(events["Onset"])], setup.origin + end
    story = (
        f"Undiagnosed at {last:.0f}, with a {percent(len(onsets) / len(events['Onset']))} chance that the disease "
        "had begun."
    )
    if alone.is_case[0]:
        low, middle, high = Band.of(onsets)
        story = (
            f"Diagnosed at {last:.1f}. The disease probably began at {middle:.1f} (95% credible interval {low:.1f} to "
            f"{high:.1f})."
        )
    ending = last, "Diagnosis" if alone.is_case[0] else "Last seen"
    return [
        html.P(story),
        figures.person_fit(
            setup.origin + grid, level, setup.origin + times, setup.scale.lab_values(alone), events, marker, ending
        ),
    ]


def new_history(job: Job) -> View:
    marker = fitted(job.id)[0].scale.marker.name
    box = ui.results_box(
        id={"type": "typed-history", "job": job.id},
        label=f"Age and {marker}, one test on each line",
        description="For someone who has not been diagnosed. The values are not stored.",
        placeholder="60  1.1\n63  1.4\n66  3.9",
        maw=420,
    )
    return ui.card(box, ui.live({"type": "outlook", "job": job.id}), title="Has the disease begun?")


@callback(
    Output({"type": "outlook", "job": MATCH}, "children"), Input({"type": "typed-history", "job": MATCH}, "value")
)
@ui.explained
def show_outlook(text: str | None) -> View:
    if not (text or "").strip():
        return ui.small("Type a history to see the chance of onset and of metastasis, now and over the next ten years.")
    id = ctx.outputs_list["id"]["job"]
    visits = typed_visits(str(text), [fitted(id)[0].scale.marker.name], dates=False)
    ages = visits.time[visits.result_visit]
    result = outlook(disease_of(id, OUTLOOK_DRAWS), ages, visits.results[:, 0])
    found, now = {name.capitalize(): band for name, band in result.chances.items()}, result.onset.at(0)
    spread = f", and {percent(found['Metastasis'].median[0])} that it has spread" if "Metastasis" in found else ""
    rows = [
        [f"In {ahead} years" if ahead else "Now", *(with_interval(band.at(ahead), percent) for band in found.values())]
        for ahead in (0, 2, 5, 10)
    ]
    return [
        ui.lead(
            f"At age {round(ages.max(), 1):g}, the chance is ",
            html.B(percent(float(now.median))),
            f" that the disease has begun{spread}.",
        ),
        ui.proviso(
            f"For onset, the 95% credible interval is {in_words(now, percent)[1]}. ",
            "A low chance does not rule cancer out.",
        ),
        ui.notice(result.warning, "warning") if result.warning else None,
        figures.share_curves("outlook", ages.max() + YEARS_AHEAD, found, "Age", "Chance by then"),
        ui.table(["When", *found], rows),
        ui.small("With 95% credible intervals, if nothing were done and the person did not die of something else."),
    ]
