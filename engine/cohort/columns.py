"""Which column of a table plays which role."""

from collections import Counter

from ..errors import InputError, quoted
from ..record import Record
from .cells import DateOrder, DecimalMark
from .data import TimeUnit, Transform
from .table import Table

MAX_MARKERS = 50
SINGLE_ROLES = ("id", "time", "status", "end", "age", "stage", "sex")


class Columns(Record):
    """How to read a table with one row per visit. `guess_columns` fills in what is left out."""

    id: str | None = None
    time: str | None = None
    status: str | None = None
    no_outcomes: bool = False  # new patients, to whom a frozen rule is to be applied
    markers: tuple[str, ...] = ()
    end: str | None = None
    diagnosis_at_zero: bool = False
    age: str | None = None
    stage: str | None = None
    sex: str | None = None
    covariates: tuple[str, ...] = ()
    case: str | None = None
    control: str | None = None
    time_unit: TimeUnit | None = None
    date_order: DateOrder | None = None
    decimal: DecimalMark | None = None
    transforms: dict[str, Transform] = {}  # noqa: RUF012
    falls: tuple[str, ...] = ()

    def resolve(self, table: Table) -> "Columns":
        """The same roles, with each name spelled as in the table."""
        single = {role: table.find(name) for role in SINGLE_ROLES if (name := getattr(self, role))}
        lists = {
            role: tuple(dict.fromkeys(map(table.find, getattr(self, role))))
            for role in ("markers", "covariates", "falls")
        }
        transforms = {table.find(name): transform for name, transform in self.transforms.items()}
        return self.replace(**single, **lists, transforms=transforms)

    def check(self) -> None:
        """Refuse roles that leave out something needed, or that contradict each other."""
        needed = {
            "id": "identifies the person (--id)",
            "time": "holds the visit's time or date (--time)",
            "status": "tells cases from controls (--status)",
            "markers": "holds a marker (--marker)",
        }
        for role, purpose in needed.items():
            if not getattr(self, role) and not (role == "status" and self.no_outcomes):
                raise InputError(f"Choose the column that {purpose}.")
        if self.end and self.diagnosis_at_zero:
            raise InputError("Choose either an end column or times that count from diagnosis, not both.")
        if len(self.markers) > MAX_MARKERS:
            raise InputError(f"Choose at most {MAX_MARKERS} markers.")
        uses = Counter([self.id, self.time, self.status, self.end, self.stage, self.sex, *self.markers])
        if twice := [name for name, count in uses.items() if name and count > 1]:
            raise InputError(f"Column {quoted(twice)} has two roles. Give each role its own column.")
        if strangers := [name for name in (*self.transforms, *self.falls) if name not in self.markers]:
            raise InputError(f"{quoted(strangers)} has a scale or direction but is not a marker. Add it (--marker).")

    def describe(self) -> str:
        """The roles in one line."""
        parts = [f"{role} = {name}" for role in SINGLE_ROLES if (name := getattr(self, role))]
        parts += ["times count from diagnosis"] * self.diagnosis_at_zero
        parts += [f"times in {self.time_unit}"] * bool(self.time_unit)
        return "; ".join([*parts, f"markers = {', '.join(self.markers)}"])
