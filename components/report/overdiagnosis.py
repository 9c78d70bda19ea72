"""A report's chapter on overdiagnosis, and the choices behind it."""

from typing import Annotated

import numpy as np
from dash import html
from pydantic import Field

from sojourn.engine.base.record import Record
from sojourn.engine.policy.life_table import US_CREDIT, LifeTable, Sex, us_life_table
from sojourn.engine.policy.overdiagnosis import BATCHES, OverdiagnosisSettings, overdiagnosis_table, usual_settings
from sojourn.engine.policy.programmes import Programme, run_programmes
from sojourn.engine.workspace.records import Job

from ..models.natural_history import disease_of, fitted
from ..policy import one_screen, programmes
from ..shared.ui import View
from . import methods


class OwnLifeTable(Record):
    name: str
    first_age: float = Field(title="The life table's first age")
    qx: list[Annotated[float, Field(ge=0, le=1)]] = Field(min_length=1, title="The life table's chances")


class Screens(Record):
    """What the Overdiagnosis page's controls say."""

    deaths: Sex | OwnLifeTable = "male"
    grid: OverdiagnosisSettings | None = None  # None: the usual ages and thresholds
    programmes: dict[str, Programme] = {}  # noqa: RUF012

    def life_table(self) -> LifeTable:
        deaths = self.deaths
        if isinstance(deaths, str):
            return us_life_table(deaths)
        return LifeTable.of(deaths.first_age + np.arange(len(deaths.qx)), deaths.qx)


def chapter(job: Job, screens: Screens) -> View:
    if fitted(job.id)[0].withheld_because:
        return None
    disease, life_table, deaths = disease_of(job.id, BATCHES), screens.life_table(), screens.deaths
    source = f"{US_CREDIT}, {deaths}" if isinstance(deaths, str) else deaths.name
    table = overdiagnosis_table(disease, life_table, screens.grid or usual_settings(disease))
    parts = [html.P(f"{methods.OVERDIAGNOSIS} Life table: {source}."), one_screen.results(table)]
    if chosen := screens.programmes:
        parts.append(programmes.results(chosen, run_programmes(disease, life_table, list(chosen.values())), disease))
    return parts
