"""Getting a cohort."""

from collections.abc import Mapping, Sequence
from typing import Literal

import pandas as pd

from ..base.errors import find_name
from ..cohort.build import Reading
from ..cohort.codes import Code
from ..cohort.columns import Layout, ShortRows, SimilarIds, YesOrNo
from ..cohort.data import TimeUnit, Transform
from ..cohort.grammar import DateOrder, DecimalMark
from ..cohort.options import OPTIONS
from ..cohort.reading import Source, read_source, warn_of_rows
from ..examples import EXAMPLES
from .documenting import documented


def example(name: Literal["liver", "prostate"]) -> pd.DataFrame:
    """A simulated cohort's visits.

    Args:
        name: `liver` suits screening rules and the multi-marker model, and `prostate` the natural history.
    """
    visits = EXAMPLES[find_name(name, list(EXAMPLES), "example")].frame()
    visits.attrs["simulated"] = True
    return visits


@documented(visits="A DataFrame, or the path of a CSV file or a workbook.", **{n: f"{t}." for n, t in OPTIONS.items()})
def load(
    visits: Source,
    design: Literal["unstated", "cohort", "sampled", "matched"] = "unstated",
    control_fraction: float | None = None,
    people: Source | None = None,
    *,
    id: str | None = None,
    time: str | None = None,
    status: str | None = None,
    markers: Sequence[str] = (),
    define: Mapping[str, str] | None = None,
    end: str | None = None,
    last_seen: str | None = None,
    diagnosis_at_zero: bool = False,
    before_diagnosis: bool = False,
    no_outcomes: bool = False,
    age: str | None = None,
    entry_age: str | None = None,
    birth: str | None = None,
    stage: str | None = None,
    sex: str | None = None,
    covariates: Sequence[str] = (),
    transforms: Transform | Mapping[str, Transform] | None = None,
    falls: Sequence[str] = (),
    rises: Sequence[str] = (),
    case: str | Sequence[str] | None = None,
    control: str | Sequence[str] | None = None,
    competing: Sequence[str] = (),
    missing: Code | Sequence[Code] = (),
    read_as: str | Sequence[str] | Mapping[str, str | float] = (),
    units: str | Sequence[str] | Mapping[str, str] = (),
    only: str | Sequence[str] | Mapping[str, str | Sequence[str]] = (),
    ignore: str | Sequence[str] = (),
    accept_losses: bool = False,
    short_rows: ShortRows | None = None,
    time_unit: TimeUnit | None = None,
    end_unit: TimeUnit | None = None,
    date_order: DateOrder | None = None,
    swapped_dates: YesOrNo | None = None,
    decimal: DecimalMark | None = None,
    similar_ids: SimilarIds | None = None,
    layout: Layout | None = None,
    analyte: str | None = None,
    value: str | None = None,
    sheet: str | None = None,
    people_sheet: str | None = None,
    people_id: str | None = None,
    simulated: bool = False,
) -> Reading:
    """Read a cohort. Roles that are left out are guessed, and rows that are set aside give a `SetAsideWarning`.

    A keyword for markers, statuses or cells takes one or a list. `NAME=VALUE` may also be a mapping:
    `only={"specimen": "serum"}`.

    Example:
        >>> load("study.csv", design="cohort", markers=["AFP", "DCP"]).counts
    """
    reading = read_source(visits, locals())
    is_example = isinstance(visits, pd.DataFrame) and bool(visits.attrs.get("simulated"))
    return warn_of_rows(reading.marked(simulated or is_example))


def check(cohort: Reading) -> pd.DataFrame:
    """A cohort's audit: every row that was set aside or changed, and why.

    Args:
        cohort: What `load` gave. Its `counts` say what is left to analyse.
    """
    return cohort.audit
