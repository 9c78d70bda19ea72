"""Population parameters, their priors, and the priors file."""

import json
import math
from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np
from scipy import special

from ..base.arrays import Floats
from ..base.errors import InputError, quoted
from ..base.record import Record

Family = Literal["normal", "lognormal", "gamma", "inverse_gamma", "inverse_gamma_on_square", "beta", "beta_on_logistic"]
Support = Literal["real", "positive", "unit", "above_minus_one"]
Variant = Literal["given", "doubled", "wider", "lower", "higher"]
PriorChanges = dict[str, dict[str, float | list[float | None]]]  # in a list, null keeps a default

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
    def may_touch_zero(self) -> bool:
        """Under a normal prior cut at zero, the posterior may lie against zero, where its log has a long tail."""
        return self.support == "positive" and self.prior.family == "normal"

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
        """What `walk.log_prior` lacks of the log density."""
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


def parse_priors(text: str | bytes) -> dict[str, Any]:
    try:
        content = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"The priors file is not valid JSON: {error}.") from None
    if not isinstance(content, dict):
        raise InputError('A priors file holds one JSON object, such as {"lead_mean": {"mean": 1, "variance": 0.1}}.')
    return content


def change_priors(
    parameters: Sequence[Parameter], changes: PriorChanges, families: Mapping[str, Sequence[Family]]
) -> tuple[Parameter, ...]:
    """Apply a priors file. `families` lists each name that it may use, with the families allowed for it."""
    if unknown := [name for name in changes if name not in families]:
        raise InputError(f"The priors name {quoted(unknown)}, which this model lacks. It has {quoted(families, 30)}.")
    changed = []
    for parameter in parameters:
        namesakes = [other for other in parameters if other.name == parameter.name]
        values = {
            key: own
            for key, value in changes.get(parameter.name, {}).items()
            if (own := _for_marker(parameter.name, value, namesakes.index(parameter), len(namesakes))) is not None
        }
        changed.append(parameter.replace(prior=_changed_prior(parameter, values, families[parameter.name])))
    return tuple(changed)


def _for_marker(name: str, value: float | list[float | None], position: int, count: int) -> float | None:
    if isinstance(value, list) and len(value) != count:
        raise InputError(f"The prior of {name} lists {len(value)} values. Give one number, or a list of {count}.")
    return value[position] if isinstance(value, list) else value


def _changed_prior(parameter: Parameter, values: dict[str, float], families: Sequence[Family]) -> Prior:
    old = parameter.prior
    if values.keys() <= set(KEYS[old.family]):
        new = prior(old.family, values.get(KEYS[old.family][0], old.first), values.get(KEYS[old.family][1], old.second))
    elif family := next((family for family in families if values.keys() == set(KEYS[family])), None):
        new = prior(family, *(values[key] for key in KEYS[family]))
    else:
        wanted = ", or ".join(" and ".join(KEYS[family]) for family in families)
        raise InputError(f"The prior of {parameter.name} takes {wanted}; it was given {quoted(values)}.")
    if not new.is_proper and (parameter.name, new.first, new.second) != ("within_variance", 0, 0):
        raise InputError(
            f"The prior of {parameter.name} ({parameter.replace(prior=new).describe_prior()}) is no distribution. "
            "Only a mean can be zero or negative."
        )
    return new
