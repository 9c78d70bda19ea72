"""The table of what a rule says at each visit. Every page, list and download of single visits is read from it."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from ..base.arrays import Bools, Floats, Texts
from ..cohort.data import Cohort
from ..cohort.scale import shown_values
from .rules import RuleSettings

FLAGGED, BEYOND, NOT_FLAGGED, NOT_SCORED = "Flagged", "Beyond range", "Not flagged", "Not scored"


def visit_table(
    cohort: Cohort,
    settings: RuleSettings,
    scores: Floats,
    cutoff: float,
    thresholds: Mapping[str, Floats],
    beyond: Mapping[str, Bools],
) -> pd.DataFrame:
    """Every visit's values and thresholds in the lab's units, its score, and the cut-off.

    `flag` is 1 if the score passes the cut-off. A 0 means nothing at a level that the rule cannot judge, where
    `beyond_range` is 1. So `result`, which joins the two, is the answer to act on. `note` names such levels, and
    whatever is missing.
    """
    table = pd.DataFrame({"id": cohort.ids[cohort.person], cohort.time_unit or "date": cohort.as_written(cohort.time)})
    if cohort.has_outcomes:
        table["status"] = np.select([cohort.is_case_visit, cohort.is_control_visit], ["case", "control"], "competing")
    notes = {}
    for name in settings.markers:
        table[f"value[{name}]"] = values = shown_values(cohort, name)
        notes[f"{name} was not measured."] = np.isnan(values)
        if name in thresholds:
            table[f"threshold[{name}]"] = thresholds[name]
    measured = ~np.all([*notes.values()], axis=0)
    for name in settings.covariates:
        given = cohort.covariate(name)
        notes[f"{name} is missing."] = measured & (np.isnan(given) if given.dtype.kind == "f" else given == "")
    unscored, flagged = np.isnan(scores), scores > cutoff
    other = (
        "There is no earlier result."
        if settings.rule.needs_history
        else "A covariate has a value that the rule never saw."
    )
    notes[other] = unscored & ~np.any([*notes.values()], axis=0)
    for name, found in beyond.items():
        notes[f"The last known {name} is beyond the levels that the rule can judge."] = found
    out_of_reach = np.any([np.zeros_like(flagged), *beyond.values()], axis=0)
    return table.assign(
        score=scores,
        cutoff=cutoff,
        flag=pd.Series(flagged, dtype="Int64").mask(unscored),
        beyond_range=out_of_reach.astype(int),
        result=np.select([unscored, flagged, out_of_reach], [NOT_SCORED, FLAGGED, BEYOND], NOT_FLAGGED),
        note=_joined(notes, len(table)),
    )


def _joined(notes: Mapping[str, Bools], visits: int) -> Texts:
    """For each visit, the sentences that hold there."""
    joined = np.full(visits, "", dtype=object)
    for sentence, holds in notes.items():
        joined[holds] = [f"{earlier} {sentence}".lstrip() for earlier in joined[holds]]
    return joined
