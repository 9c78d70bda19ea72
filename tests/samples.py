"""The files in `inputs/`, which hold one invented cohort, and the figures that it gives."""

from datetime import date
from pathlib import Path

import pytest

from sojourn.engine.screening.rules import RuleSettings, fit_rule

INPUTS = Path(__file__).with_name("inputs")
CLEAN = (INPUTS / "clean.csv").read_text(encoding="utf-8")
PEOPLE = (INPUTS / "lab-people.csv").read_text(encoding="utf-8")
HEADER = "id,time,y,status,end\n"
PEB = pytest.approx([1.337151, 0.944295, 0.127436], abs=2e-6)  # R: nlme::lme
NAMES, *_LINES = (line.split(",") for line in CLEAN.splitlines())
TYPED = [
    [id, date.fromisoformat(day), float(afp), int(status), date.fromisoformat(end)]
    for id, day, afp, status, end in _LINES
]


def assert_is_the_cohort(cohort):
    assert cohort.counts == {"people": 40, "cases": 10, "controls": 30, "visits": 222}
    assert {"007", "7", "NA", "Zoë-4"} <= set(cohort.ids)
    fitted = fit_rule(RuleSettings(kind="peb", markers=cohort.marker_names), cohort).baselines[0].parameters()
    assert list(fitted.values()) == PEB
