"""Ways to make cohorts in tests."""

import os

import numpy as np
import pandas as pd

from sojourn.engine.analyses.prior_check import FITS
from sojourn.engine.base.running import HERE
from sojourn.engine.cohort.build import build_cohort
from sojourn.engine.cohort.columns import Columns
from sojourn.engine.cohort.data import Design
from sojourn.engine.cohort.guess import guess_columns
from sojourn.engine.cohort.pasted import split
from sojourn.engine.cohort.table import read_table
from sojourn.engine.cohort.typed import Wanted, read_rows
from sojourn.engine.workspace.jobs import carry_out, checked, store_result
from sojourn.engine.workspace.records import Job

LONG = bool(os.environ.get("SOJOURN_LONG_TESTS"))


def table_of(content, sheet=None):
    if isinstance(content, pd.DataFrame):
        content = content.to_csv(index=False)
    return read_table(content.encode() if isinstance(content, str) else content, sheet)


def read(content, design="cohort", control_fraction=None, people=None, **columns):
    """Read bytes, text or a DataFrame as a user's file, guessing the roles that are not given."""
    table = table_of(content, columns.get("sheet")).with_people(None if people is None else table_of(people))
    roles = guess_columns(table, Columns(**columns))
    return build_cohort(table, roles, Design(kind=design, control_fraction=control_fraction))


def small_study(seed, people=40, cases=12, missing=0.0, decimals=None):
    """Two positive markers that rise before diagnosis, with a numeric and a text covariate."""
    rng, rows = np.random.default_rng(seed), []
    for i in range(people):
        times = np.cumsum(rng.uniform(0.3, 0.7, rng.integers(2, 7)))
        end, level, weight = times[-1] + rng.uniform(0.05, 0.9), rng.normal(1, 0.8, 2), rng.uniform(50, 100)
        for t in times:
            values = np.exp(level + rng.normal(0, 0.4, 2) + (i < cases) * 1.5 * max(0, t - end + 1.2))
            values = np.where(
                rng.random(2) < missing, np.nan, values if decimals is None else values.round(decimals) + 1
            )
            rows.append([f"p{i:03}", t, int(i < cases), end, *values, weight, "fm"[i % 2]])
    return pd.DataFrame(rows, columns=["id", "time", "status", "end", "a", "b", "weight", "sex"])


def small_cohort(study, **options):
    """With its roles given, since guessing them takes longer than most tests."""
    roles = {name: name for name in ("id", "time", "status", "end", "sex")}
    roles |= {"layout": "visits", "markers": ("a", "b"), "covariates": ("weight",)}
    return build_cohort(table_of(study), Columns(**roles | options), Design(kind="cohort")).cohort


def assert_matches(summary, mean, sd, last_digit):
    """Within four of our Monte Carlo errors, and the reference's own: its rounding, and 10,000 effective draws."""
    error = np.hypot(summary.mcse, sd / 100)
    assert abs(summary.mean - mean) < 4 * error + last_digit / 2
    assert abs(summary.sd / sd - 1) < 0.12  # an SD of a heavy-tailed posterior, given to two digits


def prepare(settings, cohort):
    return FITS[settings.kind].prepare(settings, cohort)


def run_fit(settings, cohort, runner=HERE, per_person=False):
    return FITS[settings.kind].run(settings, cohort, runner, per_person)


def stored(workspace, file, **options):
    """The ID of a file's cohort, as if it had been uploaded."""
    return workspace.add_cohort(file.stem, read(file.read_bytes(), **options), file).id


def run_now(workspace, cohort_id, settings, validation_id=None):
    """A job, carried out with no queue."""
    job = checked(workspace, Job(name="Job", cohort_id=cohort_id, validation_id=validation_id, settings=settings))
    job = workspace.add(job)
    store_result(workspace, job, result := carry_out(workspace, job, HERE))
    return workspace.update(job.replace(status="done", converged=bool(result.converged)))


def typed_visits(text, markers):
    return read_rows(split(text, markers, timed=True).rows, Wanted(tuple(markers), timed=True)).cohort()
