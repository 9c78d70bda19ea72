"""The form on which a user confirms what each column of an upload means, and states the study's design."""

from collections.abc import Mapping, Sequence
from itertools import permutations
from typing import Any

import dash_mantine_components as dmc
import numpy as np
from dash import html

from sojourn.engine.base.errors import InputError, within
from sojourn.engine.cohort import cells
from sojourn.engine.cohort.cells import BLANK, Question
from sojourn.engine.cohort.codes import Code, likely_codes
from sojourn.engine.cohort.columns import SINGLE_ROLES, Columns, defined_name
from sojourn.engine.cohort.data import UNITS_PER_YEAR, Design
from sojourn.engine.cohort.grammar import DATE_ORDERS, MISSING
from sojourn.engine.cohort.layout import Arranged
from sojourn.engine.cohort.results import is_logged, usual_transform
from sojourn.engine.cohort.typed import typed_number

from ..shared import ui
from ..shared.ui import View

DESIGNS = {
    "cohort": ("A whole cohort", "Everyone who was followed up is in the file."),
    "sampled": ("All cases, and a random fraction of the controls", "The controls are weighted to stand for the rest."),
    "matched": ("Matched case-control", "Rules can be compared, but risks, onset and overdiagnosis are withheld."),
    "unstated": ("I don’t know yet", "As for matched, until you say."),
}
SCALES = {"log": "Log", "none": "As it is", "boxcox": "Box-Cox"}
AT_ZERO, BEFORE, NO_OUTCOMES = "\n0", "\nbefore", "\nnone"  # choices that are no columns: no name has a line break
_OPTIONAL = {"allowDeselect": True, "clearable": True, "clearButtonProps": {"aria-label": "Clear"}}
_ANNOUNCED = {"errorProps": {"role": "alert"}}
_DIRECTIONS, _ASSUMED = {"rises": "Rises", "falls": "Falls"}, {"placeholder": "Taken to rise", **_ANNOUNCED}
_CHOICES: dict[str, dict[str, str]] = {
    **{name: {unit: unit.capitalize() for unit in reversed(UNITS_PER_YEAR)} for name in ("time_unit", "end_unit")},
    "date_order": DATE_ORDERS,
    "decimal": {"point": "Point: 1.5", "comma": "Comma: 1,5"},
    "similar_ids": {"same": "The same person", "different": "Different people"},
    "swapped_dates": {"yes": "Swap them back", "no": "They are right"},
    "short_rows": {"skip": "Skip them", "keep": "Keep them"},
}
_AGES = {"visit": "Age at the visit", "entry": "Age at the first visit", "birth": "Date or year of birth"}
OUTCOMES = ("case", "control", "competing")
_LISTS = (*OUTCOMES, "markers", "define", "covariates", "missing", "read_as", "units", "only", "ignore")
QUESTIONS = {  # the controls that answer a `Question`, and their labels
    "id": "Person",
    "time": "Time of the visit",
    "status": "Outcome",
    "end": "Diagnosis or last follow-up",
    "last_seen": "Last follow-up",
    "define": "Ratios of markers",
    "time_unit": "Unit of time",
    "end_unit": "Unit of the follow-up",
    "age_kind": "The age column holds",
    "date_order": "Dates such as 03/04/2020",
    "swapped_dates": "Swapped days and months",
    "decimal": "Decimal mark",
    "missing": "Codes for a missing value",
    "case": "Outcomes that mean a case",
    "control": "Outcomes that mean a control",
    "read_as": "Cells to read as something else",
    "units": "Unit to convert to",
    "only": "Read only the rows with",
    "ignore": "Columns to ignore",
    "similar_ids": "IDs such as P01 and p01",
    "short_rows": "Rows with too few cells",
    "accept_losses": "People who would be lost",
}


def field(name: str) -> dict[str, str]:
    return {"type": "column-form", "field": name}


def roles(table: Arranged, columns: Columns) -> View:
    groups = {
        "": _needed(table, columns),
        "If the file has them": _optional(table, columns),
        "If the file could be misread": _spellings(table, columns),
    }
    return ui.stack(*(_group(title, fields) for title, fields in groups.items()))


def _needed(table: Arranged, columns: Columns) -> list[View]:
    names = {name: name for name in table.names}
    status = columns.status or (NO_OUTCOMES if columns.no_outcomes else None)
    end = AT_ZERO if columns.diagnosis_at_zero else BEFORE if columns.before_diagnosis else columns.end
    no_end = {AT_ZERO: "None: times count from diagnosis", BEFORE: "None: times are how long before it"}
    markers = [name for name in columns.markers if name in names]
    return [
        _select("id", names, columns.id, description="Their ID"),
        _select("time", names, columns.time, description="A date, an age, or time in the study"),
        _select("status", names | {NO_OUTCOMES: "None: these are new patients"}, status, description="Case or control"),
        _select("end", names | no_end, end, description="On the scale of the visits", **_OPTIONAL),
        ui.multi_select(field("markers"), "Markers", table.names, markers, description="The blood results"),
        _choice("time_unit", columns, description="Unless the times are dates"),
    ]


def _optional(table: Arranged, columns: Columns) -> list[View]:
    names, purpose = table.names, "For subgroups and adjustment"
    ratios = ["/".join(pair) for pair in permutations([name for name in columns.markers if name in names][:6], 2)]

    def column(role: str, label: str, about: str) -> View:
        return ui.select(field(role), label, names, getattr(columns, role), description=about, **_OPTIONAL)

    return [
        _select("last_seen", names, columns.last_seen, description="If apart from the diagnosis", **_OPTIONAL),
        column("age", "Age or birth", "Needed for natural history"),
        _select("age_kind", _AGES, columns.age_kind, description="Ages are in years"),
        column("stage", "Stage at diagnosis", "Localized, metastatic or empty"),
        column("sex", "Sex", purpose),
        ui.multi_select(field("covariates"), "Other covariates", names, columns.covariates, description=purpose),
        _tags("define", columns.define, data=ratios, description="Such as free/total, or name=free/total"),
    ]


def _spellings(table: Arranged, columns: Columns) -> list[View]:
    """The controls for rare faults stay hidden until they are asked for, or hold an answer."""
    statuses, rare = outcomes(table, columns.status), {"className": "if-asked"}
    codes = [code if code == "none" else f"{code:.15g}" for code in columns.missing]
    accepted = "yes" if columns.accept_losses else None
    return [
        *(
            ui.multi_select(
                field(name), QUESTIONS[name], statuses, getattr(columns, name), placeholder=usual, **_ANNOUNCED
            )
            for name, usual in (("case", "1, yes or case"), ("control", "0, no or control"))
        ),
        ui.multi_select(
            field("competing"), "Competing events", statuses, columns.competing, placeholder="such as a transplant"
        ),
        _choice("date_order", columns),
        _choice("decimal", columns),
        _tags("missing", codes, data=["-9", "-99", "-999", "999", "none"]),
        _tags("read_as", columns.read_as, description="Such as Above range=1000"),
        _tags("only", columns.only, description="Such as specimen=serum"),
        ui.multi_select(field("ignore"), QUESTIONS["ignore"], table.names, columns.ignore, **_ANNOUNCED),
        _tags("units", columns.units, **rare),
        *(_choice(name, columns, **rare) for name in ("end_unit", "swapped_dates", "similar_ids", "short_rows")),
        _select("accept_losses", {"yes": "Go on without them"}, accepted, **rare, **_OPTIONAL),
    ]


def _select(name: str, options: dict[str, str] | list[str], value: str | None, **props: Any) -> View:
    return ui.select(field(name), QUESTIONS[name], options, value, **_ANNOUNCED, **props)


def _choice(name: str, columns: Columns, **props: Any) -> View:
    return _select(name, _CHOICES[name], getattr(columns, name), placeholder="As the file shows", **_OPTIONAL, **props)


def _tags(name: str, values: Sequence[str], **props: Any) -> View:
    return dmc.TagsInput(
        id=field(name), label=QUESTIONS[name], value=list(values), splitChars=[], **_ANNOUNCED, **props
    )


def asked(question: Question) -> View:
    """The question, with a button for each answer that it suggests."""
    buttons = [
        ui.button(label, {"type": "column-answer", "answer": answer.encode().hex()}, size="compact-sm")
        for answer in question.fields
        if (label := _answer_in_words(*answer.partition("=")[::2]))
    ]
    return html.Span([question.worded(), html.Span(buttons, className="row answers")])


def _answer_in_words(name: str, value: str) -> str | None:
    """None for a control that the user has to fill in."""
    with_value = {
        "case": f"“{value}” means a case",
        "control": "They are controls",
        "missing": "These are real values" if value == "none" else f"{value} means missing",
        "read_as": "Read “{0}” as {2}".format(*value.partition(":")[2].rpartition("=")),
        "units": f"Convert to {value.rpartition('=')[2]}",
        "only": f"Read only “{value.partition('=')[2]}”",
        "analyte": "Each is a test of its own",
        "ignore": f"Ignore “{value}”",
        "transforms": "Use it as it is",
    }
    alone = {
        "accept_losses": "Go on without them",
        "diagnosis_at_zero": "Times count from diagnosis",
        "before_diagnosis": "Times are how long before diagnosis",
    }
    return _CHOICES.get(name, {}).get(value) or with_value.get(name, f"Use “{value}”") if value else alone.get(name)


def answered(columns: Columns, answer: str) -> Columns:
    """With one of the answers that `asked` offers."""
    name, _, value = bytes.fromhex(answer).decode().partition("=")
    if name == "transforms":
        marker, _, scale = value.rpartition("=")
        return columns.replace(transforms=columns.transforms | {marker: scale})
    if name == "analyte":
        return columns.replace(layout="results", analyte=value, value=columns.markers[0], markers=(), transforms={})
    if name in ("diagnosis_at_zero", "before_diagnosis"):
        columns = columns.replace(end=None, last_seen=None, diagnosis_at_zero=False, before_diagnosis=False)
    return columns.replace(**{name: (*getattr(columns, name), value) if name in _LISTS else value or True})


def _group(title: str, fields: list[View]) -> View:
    return html.Div([html.H3(title, className="ruled") if title else None, ui.grid(*fields, kind="fields")])


def outcomes(table: Arranged, status: str | None) -> list[str]:
    if status not in table.names:
        return []
    texts = table.as_written(status).unique()[:50]
    return sorted({BLANK if text.lower() in MISSING else text for text in texts} | ({BLANK} if table.joined else set()))


def _marker_field(kind: str, marker: str) -> dict[str, str]:
    return field(f"{kind}:{marker.encode().hex()}")  # Dash cannot take every character in an ID


def direction_field(marker: str) -> dict[str, str]:
    return _marker_field("direction", marker)


def usual_scale(table: Arranged, marker: str, missing: Sequence[Code]) -> str:
    """As the reader would choose it. Until the user says which numbers are codes, the likely ones are."""
    if marker not in table.names or is_logged(marker):
        return "none" if is_logged(marker) else "log"
    values = cells.rough_numbers(table.column(marker))
    codes = [code for code in missing if code != "none"] + ([] if "none" in missing else likely_codes(values).tolist())
    return usual_transform(values[~np.isin(values, codes)], "none" in missing)


def scales(table: Arranged, columns: Columns) -> View:
    """For each marker: its scale and its direction."""
    rows = []
    for name in columns.markers:
        scale = columns.transforms.get(name) or usual_scale(table, name, columns.missing)
        stated = "falls" if name in columns.falls else "rises" if name in columns.rises else None
        rows += [
            ui.select(_marker_field("scale", name), f"Scale of {name}", SCALES, scale),
            ui.select(direction_field(name), f"With cancer, {name}", _DIRECTIONS, stated, **_ASSUMED),
        ]
    return _group("How each marker is analysed", rows) if rows else None


def describe_design(stated: Design) -> str:
    name = "Not stated" if stated.kind == "unstated" else DESIGNS[stated.kind][0]
    return f"Study design: {name.lower()}" + (f" ({stated.control_fraction:g})." if stated.control_fraction else ".")


def design(kind: str | None, fraction: float | None) -> View:
    """Nothing is chosen for the user: the design is asked, never guessed."""
    choices = [dmc.Radio(value=key, label=label, description=detail) for key, (label, detail) in DESIGNS.items()]
    return ui.stack(
        dmc.RadioGroup(ui.grid(*choices), id=field("design"), value=kind, **{"aria-label": "Study design"}),
        dmc.TextInput(
            id=field("fraction"),
            label="Fraction of the controls that was drawn",
            value=str(fraction or ""),
            placeholder="such as 0.2 or 20%",
            maw=300,
        ),
    )


def marker_names(values: Mapping[str, Any]) -> list[str]:
    return list(dict.fromkeys([*(values["markers"] or ()), *map(defined_name, values["define"] or ())]))


def read_columns(values: Mapping[str, Any]) -> Columns:
    markers = marker_names(values)
    chosen = {
        name: [values.get(_marker_field(kind, name)["field"]) for kind in ("scale", "direction")] for name in markers
    }
    return Columns(
        **{role: None if values[role] in (AT_ZERO, BEFORE, NO_OUTCOMES) else values[role] for role in SINGLE_ROLES},
        **{name: values[name] or None for name in _CHOICES},
        **{name: values[name] or () for name in _LISTS} | {"markers": markers},
        age_kind=values["age_kind"],
        diagnosis_at_zero=values["end"] == AT_ZERO,
        before_diagnosis=values["end"] == BEFORE,
        no_outcomes=values["status"] == NO_OUTCOMES,
        accept_losses=bool(values["accept_losses"]),
        transforms={name: scale for name, (scale, _) in chosen.items() if scale},
        falls=[name for name, (_, direction) in chosen.items() if direction == "falls"],
        rises=[name for name, (_, direction) in chosen.items() if direction == "rises"],
    )


def read_design(values: Mapping[str, Any]) -> Design:
    if not values["design"] and values["status"] != NO_OUTCOMES:
        raise InputError("Say how people came to be in the file, under “Study design”.")
    fraction = read_fraction(values["fraction"]) if values["design"] == "sampled" else None
    return Design(kind=values["design"] or "unstated", control_fraction=fraction)


def read_fraction(text: str | None) -> float | None:
    if not (text := (text or "").strip()):
        return None
    with within("Fraction of the controls"):
        return typed_number(text.removesuffix("%").strip()) / (100 if text.endswith("%") else 1)
