"""What a natural-history fit says about single people: the cohort's own, and one who is typed in."""

from typing import Any

import numpy as np
from dash import html

from sojourn.engine.analyses.natural_history import NaturalHistoryFit
from sojourn.engine.analyses.population import PersonOutlook, person_outlook
from sojourn.engine.base.errors import counted
from sojourn.engine.base.words import estimated_chance, percent
from sojourn.engine.cohort.typed import Wanted
from sojourn.engine.figures import natural_history as figures
from sojourn.engine.mcmc.band import Band
from sojourn.engine.policy.presets import DiseaseSettings

from ..patient.entry import Entry, read_entered
from ..shared import people, ui
from ..shared.address import Address
from ..shared.ui import View
from .posterior import in_words, with_interval

MOST_CASES = 60


def cases(fit: NaturalHistoryFit, address: Address) -> View:
    """Inoue's Figures 8 and 7."""
    setup, posterior, cohort = fit.setup, fit.posterior, fit.cohort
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
        ui.headed(name, figures.by_stage(f"by-stage-{i}", Band.of(values), cohort.stage[chosen], cohort.ids[chosen]))
        for i, (name, values) in enumerate(measures.items())
    ]
    count = cohort.counts["cases"]
    which = counted(count, "case") if count == len(chosen) else f"{len(chosen)} of the {count:,} cases, at random"
    chooser = people.chooser(address, cohort, np.arange(len(cohort.ids)))
    return [
        ui.card(
            ui.live("natural-history-person"),
            title="One person at a time",
            hint="The fitted level, with its 95% credible band (Inoue’s Figure 8).",
            aside=chooser,
        )
        if "onset" in drawn
        else ui.withheld("Each person’s onset is", str(setup.withheld_because)),
        ui.card(
            ui.grid(*plots),
            title="The cases, by stage at diagnosis" if setup.staged else "The cases, side by side",
            hint=f"Medians and 95% credible intervals for {which} (Inoue’s Figure 7).",
            aside=ui.quiet_button("Download everyone’s posterior", "natural-history-people"),
        ),
    ]


def one_person(fit: NaturalHistoryFit, person: int) -> View:
    picture, alone = fit.person_figure(person), fit.cohort.alone(person)
    ages, last = fit.setup.origin + fit.posterior.latents["onset"][:, person], (alone.end - alone.birth)[0]
    because = fit.chances_withheld_because
    chance = f"withheld, because {because}" if because else estimated_chance(np.isfinite(ages).mean())
    story = f"Undiagnosed at {last:.0f}. The chance that the disease had begun is {chance}."
    if alone.is_case[0]:
        low, middle, high = Band.of(ages)
        story = (
            f"Diagnosed at {last:.1f}. The disease probably began at {middle:.1f} (95% credible interval {low:.1f} to "
            f"{high:.1f})."
        )
    return [html.P(story), ui.graph(picture)]


def wanted(fit: NaturalHistoryFit | None) -> Wanted:
    """The presets are of PSA."""
    return Wanted((fit.marker if fit else "PSA",), timed=True, by_age=True, units=None if fit else {"PSA": "ng/mL"})


def new_patient(page: str, entry: Entry, marker: str) -> View:
    box = entry.box(
        f"Age and {marker}, one test on each line",
        description="For someone who has not been diagnosed. The values are not stored.",
        placeholder="60  1.1\n63  1.4\n66  3.9",
        maw=420,
    )
    return ui.card(*box, ui.live(f"{page}-outlook"), title="Has the disease begun?")


def typed_outlook(entered: dict[str, Any] | None, settings: DiseaseSettings, fit: NaturalHistoryFit | None) -> View:
    typed = read_entered(wanted(fit), entered).typed
    measured = np.isfinite(typed.values[:, 0])
    if not measured.any():
        return ui.small("Type a history to see the chance of onset and of metastasis, now and over the next ten years.")
    return _outlook(person_outlook(settings, np.column_stack([typed.years, typed.values])[measured], fit))


def _outlook(result: PersonOutlook) -> View:
    found, now = {name.capitalize(): band for name, band in result.found.chances.items()}, result.found.onset.at(0)
    interval = in_words(now, percent)[1]
    rows = [
        [f"In {ahead} years" if ahead else "Now", *(with_interval(band.at(ahead), percent) for band in found.values())]
        for ahead in (0, 2, 5, 10)
    ]
    return [
        ui.lead(result.answer()),
        ui.proviso(
            result.caution(), f" For onset, the 95% credible interval is {interval}." if now.low < now.high else ""
        ),
        ui.graph(result.figure()),
        ui.table(["When", *found], rows),
        ui.small("With 95% credible intervals, if nothing were done and the person did not die of something else."),
    ]
