"""Tayob's simulation study, beside the paper."""

from typing import Any, Literal

import pandas as pd

from ..base.errors import find_name
from ..base.running import HERE, Runner
from ..base.words import rate, signed
from ..baseline.peb import USUAL_FPR
from ..figures.base import Plot
from ..figures.screening import mean_rocs
from ..teaching.tayob import NOISES, PAPER_AUC, MeanCurve, MeanGain, Noise, ReplicationSettings, run_study
from .result import Result


class Replication(Result):
    """The result of `replicate`."""

    kind: Literal["replication"] = "replication"
    settings: ReplicationSettings
    curves: dict[Noise, dict[str, MeanCurve]]
    gains: dict[Noise, dict[str, MeanGain]]

    def describe(self) -> str:
        return f"From {self.settings.cohorts:,} simulated cohorts, with seed {self.settings.seed}. {self.verdict}"

    @property
    def verdict(self) -> str:
        """Of PEB against the fixed threshold, under normal noise."""
        raw, beyond, verdict = self.gains["normal"]["peb"]
        result = "neither rule clearly wins" if verdict == "unclear" else f"PEB {verdict}"
        return (
            f"With normal noise and {rate(USUAL_FPR)} false positives, {result} on average: PEB less the fixed "
            f"threshold is {signed(100 * raw.value)} percentage points in cancers flagged, and "
            f"{signed(100 * beyond.value)} beyond each rule’s own chance."
        )

    def comparisons(self) -> list[dict[str, Any]]:
        """With the keys of `screen`'s."""
        return [
            {
                "noise": noise,
                "rule": rule,
                "against": "fixed",
                "difference": raw.value,
                "interval": raw[1:],
                "beyond_chance_difference": beyond.value,
                "beyond_chance_interval": beyond[1:],
                "verdict": verdict,
            }
            for noise, rules in self.gains.items()
            for rule, (raw, beyond, verdict) in rules.items()
        ]

    @property
    def differences(self) -> pd.DataFrame:
        """Each PEB rule less the fixed threshold, at 10% false positives, with 95% simulation intervals."""
        return pd.DataFrame(self.comparisons()).set_index(["noise", "rule"])

    def rows(self) -> list[dict[str, Any]]:
        return [
            {"noise": noise, "rule": rule, "paper": PAPER_AUC.get((noise, rule))}
            | one._asdict()
            | {"sensitivity": one.sensitivity.tolist(), "chance": one.chance.tolist()}
            for noise, rules in self.curves.items()
            for rule, one in rules.items()
        ]

    @property
    def table(self) -> pd.DataFrame:
        """The mean AUC of each rule under each noise, its simulation error, its own chance, and the paper's."""
        return pd.DataFrame(self.rows()).set_index(["noise", "rule"])[["auc", "auc_error", "chance_auc", "paper"]]

    def plot_roc(self, noise: Noise = "normal") -> Plot:
        """The mean ROC curves under one kind of noise (Tayob's Figure 2)."""
        find_name(noise, list(NOISES), "noise")
        return mean_rocs(noise, self.curves[noise], legend=True).plotly()


def replicate(settings: ReplicationSettings, runner: Runner = HERE) -> Replication:
    curves, gains = run_study(settings, runner)
    return Replication(settings=settings, curves=curves, gains=gains)
