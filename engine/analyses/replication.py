"""Tayob's simulation study, beside the paper."""

from typing import Any, Literal

import pandas as pd

from ..base.errors import find_name
from ..base.running import HERE, Runner
from ..figures.base import Plot
from ..figures.screening import mean_rocs
from ..teaching.tayob import NOISES, PAPER_AUC, MeanCurve, Noise, ReplicationSettings, mean_curves
from .result import Result


class Replication(Result):
    """The result of `replicate`."""

    kind: Literal["replication"] = "replication"
    settings: ReplicationSettings
    curves: dict[Noise, dict[str, MeanCurve]]

    def describe(self) -> str:
        return f"From {self.settings.cohorts:,} simulated cohorts, with seed {self.settings.seed}."

    def rows(self) -> list[dict[str, Any]]:
        return [
            {"noise": noise, "rule": rule, "paper": PAPER_AUC.get((noise, rule))}
            | one._asdict()
            | {"sensitivity": one.sensitivity.tolist()}
            for noise, rules in self.curves.items()
            for rule, one in rules.items()
        ]

    @property
    def table(self) -> pd.DataFrame:
        """The mean AUC of each rule under each noise, its simulation error, and the paper's."""
        return pd.DataFrame(self.rows()).set_index(["noise", "rule"])[["auc", "auc_error", "paper"]]

    def plot_roc(self, noise: Noise = "normal") -> Plot:
        """The mean ROC curves under one kind of noise (Tayob's Figure 2)."""
        find_name(noise, list(NOISES), "noise")
        return mean_rocs(noise, self.curves[noise], legend=True).plotly()


def replicate(settings: ReplicationSettings, runner: Runner = HERE) -> Replication:
    return Replication(settings=settings, curves=mean_curves(settings, runner))
