"""The real cohorts in the reference data, and how each is read. The benchmarks use these too."""

import warnings

import pandas as pd

from sojourn import engine

_COLUMNS = {"id": "id", "time": "years", "status": "status", "end": "end", "design": "cohort"}
REAL = {
    "CARET": ("caret-psa.csv", {"markers": ["tpsa", "free/total"], "falls": ["free/total"], "design": "matched"}),
    "pbc": ("cohorts/pbc.csv", _COLUMNS | {"markers": ["bili", "albumin", "protime"], "falls": ["albumin"]}),
    "prothro": ("cohorts/prothro.csv", _COLUMNS | {"markers": ["pro"], "falls": ["pro"]}),
    "renal": ("cohorts/renal.csv", _COLUMNS | {"markers": ["gfr", "haematocrit"], "falls": ["gfr", "haematocrit"]}),
}
_AS_THEY_ARE = ("albumin", "pro", "haematocrit")


def scales_of(name):
    return {marker: "none" if marker in _AS_THEY_ARE else "log" for marker in REAL[name][1]["markers"]}


def real_cohort(folder, name):
    file, columns = REAL[name]
    visits = pd.read_csv(folder / file)
    if name == "CARET":
        visits["free/total"] = visits.fpsa / visits.tpsa
    with warnings.catch_warnings(action="ignore", category=engine.SetAsideWarning):
        return engine.load(visits, transforms=scales_of(name), **columns)
