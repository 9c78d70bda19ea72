"""Population parameters, their priors, and the priors file."""

import json
import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np
from scipy import special

from ..base.arrays import Floats
from ..base.errors import InputError, quoted
from ..base.record import Record

Family = Literal["normal", "lognormal", "gamma", "inverse_gamma", "inverse_gamma_on_square", "beta", "beta_on_logistic"]
Support = Literal["real", "positive", "unit", "above_minus_one"]
Variant = Literal["given", "doubled", "wider", "lower", "higher"]
# By `lead_mean` for all markers, or by `lead_mean[AFP]` for one. In a list, which has a place for each marker, null
# keeps the default.
PriorChanges = dict[str, dict[str, float | list[float | None]]]
PriorsFile = Mapping[str, Any] | Path  # what one holds, or its path

# The two numbers of each family, as a priors file names them. Kernels know a family by its position here.
KEYS: dict[Family, tuple[str, str]] = {
    "normal": ("mean", "variance"),
    "lognormal": ("log_mean", "log_variance"),
    "gamma": ("shape", "rate"),
    "inverse_gamma": ("shape", "scale"),
    "inverse_gamma_on_square": ("shape", "scale"),
    "beta": ("a", "b"),
    "beta_on_logistic": ("a", "b"),
}
LOWEST: dict[Support, float] = {"real": -math.inf, "positive": 0.0, "unit": 0.0, "above_minus_one": -1.0}


class Prior(Record):
    """A normal prior is cut to its parameter's support: on a positive one, with mean 0, it is half-normal."""

    family: Family
    first: float
    second: float

    @property
    def is_proper(self) -> bool:
        return self.second > 0 and (self.first > 0 or self.family in ("normal", "lognormal"))

    def varied(self, variant: Variant) -> "Prior":
        """With about two or four times the variance; or moved by one SD, or by a factor of two in scale or odds."""
        located, a, b = self.family in ("normal", "lognormal"), self.first, self.second
        if factor := {"given": 1, "doubled": 2, "wider": 4}.get(variant):
            return prior(self.family, a, b * factor) if located else prior(self.family, a / factor, b / factor)
        sign = 1 if variant == "higher" else -1
        if located:
            return prior(self.family, a + sign * math.sqrt(b), b)
        return prior(self.family, a, b * 2.0 ** (sign if self.family.startswith("inverse") else -sign))


def prior(family: Family, first: float, second: float) -> Prior:
    return Prior(family=family, first=first, second=second)


PRIOR_SHARES = (np.arange(4_000) + 0.5) / 4_000  # a prior's quantiles at these stand for it


class Parameter(Record):
    name: str
    marker: str | None = None
    support: Support
    prior: Prior

    @property
    def key(self) -> str:
        """The name in tables and files, such as `lead_mean[AFP]`."""
        return self.name if self.marker is None else f"{self.name}[{self.marker}]"

    @property
    def distribution(self) -> str:
        """The prior's family in words, with any cut."""
        if self.prior.family != "normal" or self.support == "real":
            return self.prior.family.replace("_", " ")
        is_half = self.support == "positive" and self.prior.first == 0
        return "half-normal" if is_half else f"normal above {LOWEST[self.support]:g}"

    def describe_prior(self) -> str:
        first, second = KEYS[self.prior.family]
        return f"{self.distribution}: {first} {self.prior.first:.3g}, {second} {self.prior.second:.3g}"

    def quantile(self, p: Floats) -> Floats:
        """The prior's inverse distribution function."""
        a, b = self.prior.first, self.prior.second
        match self.prior.family:
            case "normal":
                return a - math.sqrt(b) * special.ndtri((1 - p) * self._normal_mass())
            case "lognormal":
                return np.exp(a + math.sqrt(b) * special.ndtri(p))
            case "gamma":
                return special.gammaincinv(a, p) / b
            case "inverse_gamma":
                return b / special.gammainccinv(a, p)
            case "inverse_gamma_on_square":
                return (b / special.gammainccinv(a, p)) ** 0.5
            case "beta":
                return special.betaincinv(a, b, p)
            case "beta_on_logistic":
                return special.logit(special.betaincinv(a, b, p))

    def distance_from_prior(self, draws: Floats, weights: Floats) -> float:
        """The widest gap between the distribution functions of the draws and of the prior, weighted at PRIOR_SHARES."""
        if not self.prior.is_proper:
            return 1.0
        below = np.searchsorted(np.sort(draws, axis=None), self.quantile(PRIOR_SHARES)) / draws.size
        return float(np.abs(below - weights.cumsum() / weights.sum()).max())

    def log_normaliser(self) -> float:
        """What `coordinates.log_prior` lacks of the log density."""
        a, b = self.prior.first, self.prior.second
        match self.prior.family:
            case "normal":
                return -0.5 * math.log(2 * math.pi * b) - math.log(self._normal_mass())
            case "lognormal":
                return -0.5 * math.log(2 * math.pi * b)
            case "gamma" | "inverse_gamma":
                return a * math.log(b) - math.lgamma(a)
            case "inverse_gamma_on_square":
                return math.log(2) + a * math.log(b) - math.lgamma(a)
            case "beta" | "beta_on_logistic":
                return -float(special.betaln(a, b))

    def _normal_mass(self) -> float:
        return float(special.ndtr((self.prior.first - LOWEST[self.support]) / math.sqrt(self.prior.second)))


def parse_priors(source: Any) -> dict[str, Any]:
    """From a priors file's path, its text, or what it holds."""
    content = source.read_bytes() if isinstance(source, Path) else source
    try:
        content = json.loads(content.strip() or "{}") if isinstance(content, str | bytes) else content
    except (ValueError, RecursionError) as error:
        raise InputError(f"The priors file is not valid JSON: {error}.", "priors") from None
    if not isinstance(content, Mapping):
        example = '{"lead_mean": {"mean": 1, "variance": 0.1}}'
        raise InputError(f"A priors file holds one JSON object, such as {example}.", "priors")
    return dict(content)


def split_key(key: str) -> tuple[str, str | None]:
    """`lead_mean[AFP]` as the parameter's name and its marker."""
    name, bracket, rest = key.partition("[")
    return (name, rest[:-1]) if bracket and rest.endswith("]") else (key, None)


def by_marker(changes: PriorChanges, markers: Mapping[str, Sequence[str]]) -> PriorChanges:
    """With no lists: each entry goes under its marker's name. `markers` has those of each parameter that has any."""
    named: PriorChanges = {}
    for name, values in sorted(changes.items()):  # so that an entry with its marker's name comes last, and wins
        for key, value in values.items():
            owners = [f"{name}[{marker}]" for marker in markers.get(name, ())] or [name]
            if isinstance(value, list) and len(value) != len(owners):
                advice = f"Give one number, or a list of {len(owners)}."
                raise InputError(f"The prior of {name} lists {len(value)} values. {advice}", "priors")
            for owner, number in zip(owners, value, strict=True) if isinstance(value, list) else [(name, value)]:
                if number is not None:
                    named.setdefault(owner, {})[key] = number
    return named


def change_priors(
    parameters: Sequence[Parameter], changes: PriorChanges, families: Mapping[str, Sequence[Family]]
) -> tuple[Parameter, ...]:
    """Apply a priors file. `families` lists each name that it may use, with the families allowed for it."""
    per_marker = {one.name for one in parameters if one.marker}
    if unknown := [key for key in changes if key not in families and split_key(key)[0] not in per_marker]:
        has = quoted(families, 30)
        raise InputError(f"The priors name {quoted(unknown)}, which this model lacks. It has {has}.", "priors")
    named: dict[str, Any] = by_marker(changes, {})
    return tuple(
        one.replace(prior=_changed_prior(one, named.get(one.name, {}) | named.get(one.key, {}), families[one.name]))
        for one in parameters
    )


def _changed_prior(parameter: Parameter, values: dict[str, float], families: Sequence[Family]) -> Prior:
    old = parameter.prior
    if values.keys() <= set(KEYS[old.family]):
        new = prior(old.family, values.get(KEYS[old.family][0], old.first), values.get(KEYS[old.family][1], old.second))
    elif family := next((family for family in families if values.keys() == set(KEYS[family])), None):
        new = prior(family, *(values[key] for key in KEYS[family]))
    else:
        wanted = ", or ".join(" and ".join(KEYS[family]) for family in families)
        raise InputError(f"The prior of {parameter.name} takes {wanted}; it was given {quoted(values)}.", "priors")
    if not new.is_proper and (parameter.name, new.first, new.second) != ("within_variance", 0, 0):
        raise InputError(
            f"The prior of {parameter.name} ({parameter.replace(prior=new).describe_prior()}) is no distribution. "
            "Only a mean can be zero or negative.",
            "priors",
        )
    return new
