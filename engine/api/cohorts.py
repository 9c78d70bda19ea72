"""Getting a cohort."""

from collections.abc import Mapping, Sequence
from typing import Literal

import pandas as pd

from ..base.errors import find_name
from ..cohort.build import Reading
from ..cohort.columns import Layout, ShortRows, SimilarIds, YesOrNo
from ..cohort.data import TimeUnit, Transform
from ..cohort.grammar import DateOrder, DecimalMark
from ..cohort.reading import Source, read_source, warn_of_rows
from ..examples import EXAMPLES


def example(name: Literal["liver", "prostate"]) -> pd.DataFrame:
    """A simulated cohort's visits.

    Args:
        name: `liver` suits screening rules and the multi-marker model, and `prostate` the natural history.
    """
    visits = EXAMPLES[find_name(name, list(EXAMPLES), "example")].frame()
    visits.attrs["simulated"] = True
    return visits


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
    missing: Sequence[float | Literal["none"]] = (),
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

    Args:
        visits: A DataFrame, or the path of a CSV file or a workbook.
        design: How people came to be in the table. It is never guessed; unless it is `cohort` or `sampled`, whatever
            depends on how common the disease is stays withheld.
        control_fraction: For the `sampled` design, the fraction of the controls that was drawn.
        people: A second table, with one row per person.
        id: The column that identifies the person.
        time: The column with the visit's time or date.
        status: The column that tells cases from controls.
        markers: The columns with the blood results.
        define: More markers, each a ratio of two columns or another name for one: `{"free/total": "fpsa/tpsa"}`.
        end: The column with the diagnosis or last follow-up, on the scale of `time`.
        last_seen: The column with the last follow-up, if `end` holds only diagnoses.
        diagnosis_at_zero: Cases' times count from diagnosis.
        before_diagnosis: Times say how long before diagnosis, or last follow-up, each visit was.
        no_outcomes: These are new patients.
        age: The column with the age at the visit.
        entry_age: Or the one with the age at the first visit.
        birth: Or the one with the date or year of birth.
        stage: The column that says localized, metastatic or nothing.
        sex: The column that says male or female.
        covariates: Other columns, for subgroups and adjustment.
        transforms: The analysis scale, for all markers or for each. By default the log, unless values are negative.
        falls: The markers that fall with disease.
        rises: The markers that rise with it. That is assumed, but one that clearly falls must be in either list.
        case: The status, or statuses, that mean a case.
        control: The same for a control. `(blank)` stands for an empty cell.
        competing: Statuses that end follow-up without making a control, such as a transplant or another death.
        missing: Numbers that mean no value, such as -99; or `none`, if such numbers are real.
        read_as: What cells are to be read as: `{"Above range": 1000, "date:1900-01-01": "missing"}`.
        units: The unit to which mixed units are converted, for all markers or for each.
        only: Read only the rows that have these values: `{"specimen": "serum"}`.
        ignore: Columns that play no part, and are not to be asked about.
        accept_losses: Go on even if many people have to be set aside.
        short_rows: What to do with the odd row that has too few cells.
        time_unit: For times that are numbers.
        end_unit: For an end that is in another unit than the times.
        date_order: For dates that could be read either way.
        swapped_dates: Whether a spreadsheet took the day for the month wherever it could.
        decimal: For numbers that could be read either way, such as 1,234.
        similar_ids: Whether IDs that differ only in letter case or spaces are the same person.
        layout: Whether a row holds a visit, a person or one result.
        analyte: With one row per result, the column that names the test.
        value: And the column with its result.
        sheet: A workbook's sheet. By default, the largest.
        people_sheet: The same, for the people table.
        people_id: The people table's column of IDs.
        simulated: These are not real people; reports and a person's outlook then say so. An `example` always is.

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
