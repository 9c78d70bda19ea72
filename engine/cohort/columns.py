"""Which column of a table plays which role."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from ..base.errors import InputError, quoted
from ..base.record import Record
from .cells import BLANK
from .codes import Code
from .data import TimeUnit, Transform
from .grammar import DateOrder, DecimalMark

MAX_MARKERS = 50
SINGLE_ROLES = ("id", "time", "status", "end", "last_seen", "age", "stage", "sex")
DERIVED_AGE = "age"  # the covariate's name, where no column holds the age at the visit

Layout = Literal["visits", "wide", "results"]
AgeKind = Literal["visit", "entry", "birth"]
SimilarIds = Literal["same", "different"]
ShortRows = Literal["keep", "skip"]
YesOrNo = Literal["yes", "no"]
EVERY_MARKER = ""  # among the keys of `units`, and of the `transforms` that a user gives


def _listed(given: Any) -> Any:
    """One value stands for a list of one, and a number for its text."""
    many = () if given is None else [given] if isinstance(given, str | int | float) else given
    return tuple(str(one) or BLANK for one in many) if isinstance(many, Iterable) else many


def _paired(given: Any) -> Any:
    """A mapping as the `NAME=VALUE` texts that the command line and the page take."""
    if not isinstance(given, Mapping):
        return _listed(given)
    return tuple(f"{name}={value}" for name, values in given.items() for value in _listed(values) or [BLANK])


Texts = Annotated[tuple[str, ...], BeforeValidator(_listed)]
Pairs = Annotated[tuple[str, ...], BeforeValidator(_paired)]


def defined_name(definition: str) -> str:
    return definition.partition("=")[0].strip()


class Columns(Record):
    """How to read a table. `guess_columns` fills in what is left out."""

    sheet: str | None = None
    layout: Layout | None = None  # a row for each visit, person or result
    analyte: str | None = None
    value: str | None = None
    people_sheet: str | None = None
    people_id: str | None = None
    short_rows: ShortRows | None = None  # that have fewer cells than the header
    only: Pairs = ()  # COLUMN=VALUE: the rows to read
    # The names below are those of the arranged table: a wide file's stems, and the tests in `analyte`.
    id: str | None = None
    time: str | None = None
    status: str | None = None
    no_outcomes: bool = False  # new patients, to whom a frozen rule is to be applied
    markers: Texts = ()
    define: Pairs = ()  # NAME=COLUMN/COLUMN, or NAME=COLUMN: more markers
    end: str | None = None
    last_seen: str | None = None  # the end for those who are not cases, if it has a column of its own
    diagnosis_at_zero: bool = False
    before_diagnosis: bool = False  # times say how long before the end each visit was
    age: str | None = None
    age_kind: AgeKind = "visit"  # the column holds the age at each visit, that at the first, or the birth
    stage: str | None = None
    sex: str | None = None
    covariates: Texts = ()
    ignore: Texts = ()  # columns that play no part, and are not asked about
    case: Texts = ()
    control: Texts = ()
    competing: Texts = ()  # statuses that end follow-up without making a control
    time_unit: TimeUnit | None = None
    end_unit: TimeUnit | None = None
    date_order: DateOrder | None = None
    swapped_dates: YesOrNo | None = None  # whether a spreadsheet took the day for the month wherever it could
    decimal: DecimalMark | None = None
    similar_ids: SimilarIds | None = None
    missing: Annotated[tuple[Code, ...], BeforeValidator(_listed)] = Field((), title="Code for a missing value")
    read_as: Pairs = ()  # [COLUMN:]TEXT=VALUE
    units: Pairs = ()  # [MARKER=]UNIT: what mixed units are converted to
    accept_losses: bool = False  # many people may be set aside
    transforms: dict[str, Transform] = {}  # noqa: RUF012
    falls: Texts = ()
    rises: Texts = ()  # as the other markers are taken to do; but these are never asked about

    def resolve(self, find: Callable[[str], str]) -> "Columns":
        """The same roles, with each name spelled as a table finds it."""
        single = {role: find(name) for role in SINGLE_ROLES if (name := getattr(self, role))}
        lists = {role: tuple(dict.fromkeys(map(find, getattr(self, role)))) for role in ("markers", "falls", "rises")}
        covariates = (DERIVED_AGE if self._derives(name) else find(name) for name in self.covariates)
        transforms = {find(name): transform for name, transform in self.transforms.items()}
        return self.replace(**single, **lists, covariates=tuple(dict.fromkeys(covariates)), transforms=transforms)

    def unit_of(self, marker: str) -> str:
        stated = {name.strip().casefold(): unit for name, _, unit in (one.rpartition("=") for one in self.units)}
        return stated.get(marker.casefold(), stated.get(EVERY_MARKER, "")).strip()

    @property
    def ends_at_zero(self) -> bool:
        return self.diagnosis_at_zero or self.before_diagnosis

    def unused(self, names: Iterable[str]) -> list[str]:
        """Those of a table's columns that have no role, and that the user has not spoken of."""
        said = [*self.markers, *self.covariates, *self.ignore, *(one.partition("=")[0] for one in self.only)]
        taken = {name.strip().casefold() for name in (*said, *(getattr(self, role) or "" for role in SINGLE_ROLES))}
        return [name for name in names if name.casefold() not in taken]

    def _derives(self, name: str) -> bool:
        return self.age_kind != "visit" and name.casefold() == DERIVED_AGE

    @property
    def age_covariate(self) -> str | None:
        """The name of the covariate that holds the age at each visit."""
        return self.age if self.age_kind == "visit" or not self.age else DERIVED_AGE

    def check_layout(self) -> None:
        if self.layout == "results" or self.analyte or self.value:
            if self.layout in ("visits", "wide"):
                raise InputError("Columns of tests and results go only with one row per result.", "layout=results")
            if not (self.analyte and self.value) or self.analyte == self.value:
                raise InputError(
                    "Choose the column that names the test, and another for its result.", "analyte", "value"
                )

    def check(self) -> None:
        """Refuse roles that leave out something needed, or that contradict each other."""
        needed = {
            "id": "identifies the person",
            "time": "holds the visit's time or date",
            "status": "tells cases from controls, if these are not new patients",
            "markers": "holds a marker",
        }
        for role, purpose in needed.items():
            if not getattr(self, role) and not (role == "status" and self.no_outcomes):
                raise InputError(f"Choose the column that {purpose}.", role)
        if bool(self.end or self.last_seen) + self.diagnosis_at_zero + self.before_diagnosis > 1:
            raise InputError("Choose only one of an end column, times that count from diagnosis, and times before it.")
        if len(self.markers) > MAX_MARKERS:
            raise InputError(f"Choose at most {MAX_MARKERS} markers.")
        ends = {self.status, self.end, self.last_seen}  # a time of diagnosis also tells who is a case
        uses = Counter([self.id, self.time, *ends, self.stage, self.sex, *self.markers])
        if twice := [name for name, count in uses.items() if name and count > 1]:
            raise InputError(f"Column {quoted(twice)} has two roles. Give each role its own column.")
        if strangers := [name for name in (*self.transforms, *self.falls, *self.rises) if name not in self.markers]:
            raise InputError(f"{quoted(strangers)} has a scale or direction but is not a marker. Add it.", "markers")
        if both := [name for name in self.falls if name in self.rises]:
            raise InputError(f"{quoted(both)} cannot both fall and rise with disease. Choose one.", "falls", "rises")

    def describe(self) -> str:
        """The roles in one line."""
        labels = {"age": {"visit": "age", "entry": "age at entry", "birth": "birth"}[self.age_kind]}
        roles = ("analyte", "value", "people_id", *SINGLE_ROLES)
        parts = ["one row per person"] * (self.layout == "wide")
        parts += [
            f"{labels.get(role, role.replace('_', ' '))} = {name}" for role in roles if (name := getattr(self, role))
        ]
        parts += ["times count from diagnosis"] * self.diagnosis_at_zero
        parts += ["times are how long before diagnosis"] * self.before_diagnosis
        return "; ".join([*parts, f"markers = {', '.join(self.markers)}"])
