"""The form on which a user confirms what each column of an upload means, and states the study's design."""

from collections.abc import Mapping, Sequence
from typing import Any

import dash_mantine_components as dmc
import numpy as np
from dash import html

from sojourn.engine.base.errors import InputError
from sojourn.engine.cohort import cells
from sojourn.engine.cohort.codes import Code, likely_codes
from sojourn.engine.cohort.columns import SINGLE_ROLES, Columns
from sojourn.engine.cohort.data import Design
from sojourn.engine.cohort.layout import Arranged

from ..shared import ui
from ..shared.ui import View

DESIGNS = {
    "cohort": ("A whole cohort", "Everyone who was followed up is in the file."),
    "sampled": ("All cases, and a random fraction of the controls", "The controls are weighted to stand for the rest."),
    "matched": ("Matched case-control", "Rules can be compared, but risks, onset and overdiagnosis are withheld."),
    "unstated": ("I don’t know yet", "As for matched, until you say."),
}
SCALES = {"log": "Log", "none": "As it is", "boxcox": "Box-Cox"}
AT_ZERO, NO_OUTCOMES = "\n0", "\nnone"  # choices that are not columns; no column's name holds a line break
_OPTIONAL = {"allowDeselect": True, "clearable": True, "clearButtonProps": {"aria-label": "Clear"}}
_PLAIN = ("case", "control", "time_unit", "date_order", "decimal", "similar_ids")
_AGES = {"visit": "Age at the visit", "entry": "Age at the first visit", "birth": "Date or year of birth"}
QUESTIONS = {  # the controls that answer a `Question`, and their labels
    "time_unit": "Unit of time",
    "age_kind": "The age column holds",
    "date_order": "Dates such as 03/04/2020",
    "decimal": "Decimal mark",
    "missing": "Codes for a missing value",
    "case": "Outcome that means a case",
    "similar_ids": "IDs such as P01 and p01",
}


def field(name: str) -> dict[str, str]:
    return {"type": "column-form", "field": name}


def roles(table: Arranged, columns: Columns) -> View:
    names = {name: name for name in table.names}
    status = columns.status or (NO_OUTCOMES if columns.no_outcomes else None)
    end = AT_ZERO if columns.diagnosis_at_zero else columns.end
    needed = [
        ui.select(field("id"), "Person", names, columns.id, description="Their ID"),
        ui.select(
            field("time"), "Time of the visit", names, columns.time, description="A date, an age, or time in the study"
        ),
        ui.select(
            field("status"),
            "Outcome",
            names | {NO_OUTCOMES: "None: these are new patients"},
            status,
            description="Case or control",
        ),
        ui.select(
            field("end"),
            "Diagnosis or last follow-up",
            names | {AT_ZERO: "None: times count from diagnosis"},
            end,
            description="On the scale of the visits",
            **_OPTIONAL,
        ),
        ui.multi_select(field("markers"), "Markers", table.names, columns.markers, description="The blood results"),
        _answer(
            "time_unit",
            {"years": "Years", "months": "Months", "days": "Days"},
            columns.time_unit or "years",
            description="Unless the times are dates",
        ),
    ]
    optional = [
        ui.select(
            field("age"), "Age or birth", names, columns.age, description="Needed for natural history", **_OPTIONAL
        ),
        _answer("age_kind", _AGES, columns.age_kind, description="Ages are in years"),
        ui.select(
            field("stage"),
            "Stage at diagnosis",
            names,
            columns.stage,
            description="Localized, metastatic or empty",
            **_OPTIONAL,
        ),
        ui.select(field("sex"), "Sex", names, columns.sex, description="For subgroups and adjustment", **_OPTIONAL),
        ui.multi_select(
            field("covariates"),
            "Other covariates",
            table.names,
            columns.covariates,
            description="For subgroups and adjustment",
        ),
    ]
    spelling = [
        _answer(
            "date_order",
            {"dmy": "Day first", "mdy": "Month first"},
            columns.date_order,
            placeholder="As the file shows",
            **_OPTIONAL,
        ),
        _answer(
            "decimal",
            {"point": "Point: 1.5", "comma": "Comma: 1,5"},
            columns.decimal,
            placeholder="As the file shows",
            **_OPTIONAL,
        ),
        dmc.TagsInput(
            id=field("missing"),
            label=QUESTIONS["missing"],
            data=["-9", "-99", "-999", "999", "none"],
            value=[code if code == "none" else f"{code:.15g}" for code in columns.missing],
            errorProps={"role": "alert"},
        ),
        _answer(
            "case",
            outcomes(table, columns.status),
            columns.case,
            placeholder="1, yes or case",
            **_OPTIONAL,
        ),
        ui.select(
            field("control"),
            "Outcome that means a control",
            outcomes(table, columns.status),
            columns.control,
            placeholder="0, no or control",
            **_OPTIONAL,
        ),
        ui.multi_select(
            field("competing"), "Outcomes that are competing events", outcomes(table, columns.status), columns.competing
        ),
        _answer(
            "similar_ids",
            {"same": "The same person", "different": "Different people"},
            columns.similar_ids,
            className=None if columns.similar_ids else "if-asked",
            placeholder="Choose",
        ),
    ]
    groups = {"": needed, "If the file has them": optional, "If the file could be misread": spelling}
    return ui.stack(*(_group(title, fields) for title, fields in groups.items()))


def _answer(name: str, options: dict[str, str] | list[str], value: str | None, **props: Any) -> View:
    return ui.select(field(name), QUESTIONS[name], options, value, errorProps={"role": "alert"}, **props)


def _group(title: str, fields: list[View]) -> View:
    return html.Div([html.H3(title, className="ruled") if title else None, ui.grid(*fields, kind="fields")])


def outcomes(table: Arranged, status: str | None) -> list[str]:
    if status not in table.names:
        return []
    return sorted(text for text in table.column(status).unique()[:50] if text.lower() not in cells.MISSING)


def _marker_field(kind: str, marker: str) -> dict[str, str]:
    return field(f"{kind}:{marker.encode().hex()}")  # Dash cannot take every character in an ID


def direction_field(marker: str) -> dict[str, str]:
    return _marker_field("direction", marker)


def usual_scale(table: Arranged, marker: str, missing: Sequence[Code]) -> str:
    """The log, unless the marker has negative values that are not codes. Until the user says, likely ones are."""
    values = cells.rough_numbers(table.column(marker))
    codes = [code for code in missing if code != "none"] + ([] if "none" in missing else likely_codes(values).tolist())
    return "none" if ((values < 0) & ~np.isin(values, codes)).any() else "log"


def scales(table: Arranged, columns: Columns) -> View:
    """For each marker: its scale and its direction."""
    rows = []
    for name in columns.markers:
        scale = columns.transforms.get(name) or usual_scale(table, name, columns.missing)
        stated = "falls" if name in columns.falls else "rises" if name in columns.rises else None
        rows += [
            ui.select(_marker_field("scale", name), f"Scale of {name}", SCALES, scale),
            ui.select(
                direction_field(name),
                f"With cancer, {name}",
                {"rises": "Rises", "falls": "Falls"},
                stated,
                placeholder="Taken to rise",
                errorProps={"role": "alert"},
            ),
        ]
    return _group("How each marker is analysed", rows) if rows else None


def describe_design(stated: Design) -> str:
    name = "Not stated" if stated.kind == "unstated" else DESIGNS[stated.kind][0]
    return f"Study design: {name.lower()}" + (f" ({stated.control_fraction:g})." if stated.control_fraction else ".")


def design(kind: str | None, fraction: float | None) -> View:
    """Nothing is chosen for the user: the design is asked, never guessed."""
    choices = [dmc.Radio(value=key, label=label, description=detail) for key, (label, detail) in DESIGNS.items()]
    return ui.stack(
        dmc.RadioGroup(
            ui.grid(*choices),
            id=field("design"),
            value=kind,
            **{"aria-label": "Study design"},
        ),
        ui.number(
            field("fraction"), "Fraction of the controls that was drawn", fraction, placeholder="such as 0.2", maw=300
        ),
    )


def read_columns(values: Mapping[str, Any]) -> Columns:
    markers = values["markers"] or []
    chosen = {
        name: [values.get(_marker_field(kind, name)["field"]) for kind in ("scale", "direction")] for name in markers
    }
    return Columns(
        **{role: None if values[role] in (AT_ZERO, NO_OUTCOMES) else values[role] for role in SINGLE_ROLES},
        age_kind=values["age_kind"],
        **{name: values[name] or None for name in _PLAIN},
        competing=values["competing"] or [],
        missing=values["missing"] or [],
        markers=markers,
        covariates=values["covariates"] or [],
        diagnosis_at_zero=values["end"] == AT_ZERO,
        no_outcomes=values["status"] == NO_OUTCOMES,
        transforms={name: scale for name, (scale, _) in chosen.items() if scale},
        falls=[name for name, (_, direction) in chosen.items() if direction == "falls"],
        rises=[name for name, (_, direction) in chosen.items() if direction == "rises"],
    )


def read_design(values: Mapping[str, Any]) -> Design:
    if not values["design"] and values["status"] != NO_OUTCOMES:
        raise InputError("Say how people came to be in the file, under “Study design”.")
    fraction = ui.given(values["fraction"]) if values["design"] == "sampled" else None
    return Design(kind=values["design"] or "unstated", control_fraction=fraction)
