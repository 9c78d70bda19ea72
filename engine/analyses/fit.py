"""What the fits of both Bayesian models share: their draws, and their folder."""

import io
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

import numpy as np
import pandas as pd
from pydantic import Field

from .. import __version__
from ..base.arrays import Floats
from ..base.errors import DamagedError, InputError, counted, damaged_if_unreadable, find_name, some
from ..base.export import csv_bytes
from ..base.files import Stored, new_file, read_record, write_record
from ..base.running import HERE, Runner
from ..base.words import NOT_CONVERGED
from ..cohort.data import Cohort
from ..cohort.stored import ARRAYS_FILE, CohortFacts, facts_of, save_arrays
from ..figures import posterior as figures
from ..figures.base import Plot
from ..mcmc.band import Band
from ..mcmc.chains import Posterior
from ..mcmc.diagnostics import Summary
from ..mcmc.priors import Parameter, Variant
from ..mcmc.sampler import sample
from ..mcmc.target import Model
from ..multimarker.model import MultimarkerSettings, MultimarkerSetup
from ..natural_history.models import chance_in_order
from ..natural_history.setup import NaturalHistorySettings, NaturalHistorySetup
from .result import JobKind

FitSettings = Annotated[MultimarkerSettings | NaturalHistorySettings, Field(discriminator="kind")]
Setup = Annotated[MultimarkerSetup | NaturalHistorySetup, Field(discriminator="kind")]
_BY_PERSON = "posterior-by-person.csv"
_PER_PERSON = ("people.npz", _BY_PERSON, ARRAYS_FILE)
_MOST_NAMED, _ROWS_AT_ONCE = 3, 5_000
_EXTREME = (
    "Some people’s results are too extreme for the model to weigh accurately. Check them, the scale and the priors."
)
ASTRAY = (
    "The fit ran off to where nearly everyone has an early onset, as it can if the priors rule out small SDs, like "
    "Inoue’s. Use the default priors."
)
_CUT = "draws.csv no longer holds the draws that fit.json describes. Run the fit again."


class FitFile(Stored):
    version: str
    settings: FitSettings
    setup: Setup
    counts: dict[str, int]
    converged: bool
    accurate: bool = True
    astray: bool = False
    misfit: str = ""
    sampling_cpu_seconds: float
    draws_per_chain: int | None = None  # format 1 does not say
    parameters: tuple[Parameter, ...]
    summaries: tuple[Summary, ...]
    cohort: CohortFacts | None = None  # if its arrays are in the folder


@dataclass(frozen=True, eq=False, repr=False)
class Fit(ABC):
    """The posterior of one model on one cohort."""

    meanings: ClassVar[Mapping[str, str]]  # of its parameters
    variants: ClassVar[dict[Variant, str]]  # the other priors that it is checked against

    settings: FitSettings
    setup: Setup
    counts: dict[str, int]  # of the cohort
    posterior: Posterior
    fitted_on: Cohort | None = None
    version: str = __version__
    _saved_misfit: str = ""  # for a fit that is opened without its people

    @classmethod
    @abstractmethod
    def prepare(cls, settings: Any, cohort: Cohort) -> tuple[Setup, Model]:
        """All that comes before sampling. It is quick, and raises whatever is wrong with the cohort or the settings."""

    @classmethod
    @abstractmethod
    def name(cls, settings: Any, cohort: Cohort) -> str: ...

    @property
    @abstractmethod
    def people(self) -> pd.DataFrame:
        """Each person's posterior. It holds IDs."""

    @property
    @abstractmethod
    def checks(self) -> pd.DataFrame:
        """The cohort, beside what the fitted model expects of it."""

    @property
    @abstractmethod
    def _latent_shape(self) -> tuple[int, ...]: ...

    @classmethod
    def usual_priors(cls, settings: Any, cohort: Cohort) -> tuple[Parameter, ...]:
        """The priors that stand wherever the settings change nothing."""
        return cls.prepare(settings.replace(priors={}), cohort)[1].parameters

    @classmethod
    def run(cls, settings: FitSettings, cohort: Cohort, runner: Runner = HERE, per_person: bool = True) -> Self:
        setup, model = cls.prepare(settings, cohort)
        posterior = sample(model, settings, runner, per_person)
        setup = cls._examined(setup, posterior, cohort, runner)
        reported = [setup.reports(one.name) for one in posterior.parameters]
        return cls(settings, setup, cohort.counts, posterior.only(reported), cohort)

    @classmethod
    def _examined(cls, setup: Any, posterior: Posterior, cohort: Cohort, runner: Runner) -> Any:
        """The set-up, with anything that is kept from the whole posterior before parts of it are withheld."""
        return setup

    def __repr__(self) -> str:
        chains, draws, parameters = self.posterior.draws.shape
        return (
            f"<Fit of the {self.settings.kind} model on {self.counts['people']:,} people: {parameters} parameters, "
            f"{counted(chains, 'chain')} of {draws:,} draws. {self.verdict}>"
        )

    @property
    def converged(self) -> bool:
        return self.posterior.converged

    @property
    def accurate(self) -> bool:
        """Whether its quadrature held. If not, more draws would not help."""
        return self.posterior.accurate

    @property
    def misfit(self) -> str:
        """If its checks show that the model does not fit the cohort, in what; or else nothing."""
        return self._saved_misfit

    @property
    def verdict(self) -> str:
        """Whether it can be trusted."""
        if not self.converged:
            return f"{NOT_CONVERGED} {self.misfit if self.posterior.accurate else self.unsettled}".strip()
        return f"{self.misfit} The chains have converged." if self.misfit else "Converged."

    @property
    def cohort(self) -> Cohort:
        if self.fitted_on is None:
            raise InputError(
                "This fit was saved without its people. Fit it again, and save it with them.", "per_person"
            )
        return self.fitted_on

    @property
    def summary(self) -> pd.DataFrame:
        """Each parameter's posterior, with its diagnostics."""
        return pd.DataFrame([one.model_dump() for one in self.posterior.summaries], self.posterior.keys)

    @property
    def draws(self) -> pd.DataFrame:
        """`chain`, `draw`, and a column for each parameter."""
        chains, count, _ = self.posterior.draws.shape
        index = pd.MultiIndex.from_product([range(1, chains + 1), range(1, count + 1)], names=["chain", "draw"])
        return pd.DataFrame(self.posterior.draws.reshape(chains * count, -1), index, self.posterior.keys).reset_index()

    @property
    def unsettled(self) -> str:
        """Which parameters have not converged, the one with the smallest effective sample first."""
        posterior, after = self.posterior, f"After {self.posterior.draws.shape[1]:,} draws per chain"
        pairs = sorted(zip(posterior.parameters, posterior.summaries, strict=True), key=lambda pair: pair[1].least_ess)
        if not posterior.accurate:
            return ASTRAY if posterior.astray else _EXTREME
        if not (worst := [one for one, found in pairs if not found.converged]):
            return f"{after}, only parameters that this study design withholds have not settled."
        names = [f"“{self.meanings[one.name]}”" + (f" for {one.marker}" if one.marker else "") for one in worst]
        count = f"{len(worst)} of {counted(len(pairs), 'parameter')} {'has' if len(worst) == 1 else 'have'}"
        joint = ". The worst are" if len(worst) > _MOST_NAMED else ":"
        return f"{after}, {count} not settled{joint} {some(names[:_MOST_NAMED])}."

    def to_arviz(self) -> Any:
        """The draws as the installed ArviZ takes them: an xarray `DataTree`, or before its 1.0 an `InferenceData`."""
        try:
            import xarray
        except ImportError:
            raise InputError("ArviZ data needs xarray. Install Sojourn's extra: pip install '.[arviz]'.") from None
        variables: dict[str, Any] = {}
        for name in dict.fromkeys(one.name for one in self.posterior.parameters):
            own = {one.marker: p for p, one in enumerate(self.posterior.parameters) if one.name == name}
            drawn = xarray.DataArray(self.posterior.draws[..., list(own.values())], dims=["chain", "draw", "marker"])
            variables[name] = drawn.squeeze("marker") if None in own else drawn.assign_coords(marker=list(own))
        chains, draws, _ = self.posterior.draws.shape
        posterior = xarray.Dataset(variables, {"chain": np.arange(chains), "draw": np.arange(draws)})
        tree = xarray.DataTree.from_dict({"posterior": posterior})
        convert = find_spec("arviz") and getattr(import_module("arviz"), "from_datatree", None)
        return convert(tree) if convert else tree

    def plot_chains(self, parameter: str) -> Plot:
        """Each chain's draws of a parameter, such as `lead_mean[AFP]`."""
        return figures.traces(self.posterior.draws[..., self._position(parameter)], "chains").plotly()

    def plot_posterior(self, parameter: str) -> Plot:
        """A parameter's posterior, against its prior."""
        p, parameters = self._position(parameter), self.posterior.parameters
        weights = chance_in_order(parameters, parameters[p].key)
        return figures.prior_and_posterior(parameters[p], self.posterior.draws[..., p], weights, "density").plotly()

    def _position(self, parameter: str) -> int:
        return self.posterior.keys.index(find_name(parameter, self.posterior.keys, "parameter"))

    def save(self, folder: str | Path, per_person: bool = False) -> None:
        """As a folder, which `load_result` and `sojourn overdiagnosis --fit` open.

        Args:
            folder: It gets `draws.csv` and `fit.json`.
            per_person: Keep the cohort and each person's posterior too. The folder then holds patient data.
        """
        (folder := Path(folder)).mkdir(parents=True, exist_ok=True)
        people = csv_bytes(self.people.reset_index()) if per_person else b""
        self._save_draws(folder, per_person)
        if per_person:
            (folder / _BY_PERSON).write_bytes(people)
            save_arrays(self.cohort, folder)
        self._save_record(folder, facts_of(self.cohort) if per_person else None)

    def store(self, folder: Path, runner: Runner) -> None:
        """In a workspace, which has the cohort already."""
        self._save_draws(folder, True, runner)
        self._save_record(folder, None)

    def _save_draws(self, folder: Path, with_latents: bool, runner: Runner = HERE) -> None:
        """Many draws take long to write out, which would hold up a server's pages. So its workers do that."""
        draws = self.draws
        parts = [(draws[at : at + _ROWS_AT_ONCE], not at) for at in range(0, len(draws), _ROWS_AT_ONCE)]
        with new_file(folder / "draws.csv") as temporary:
            with temporary.open("wb") as file:
                for at in range(0, len(parts), 2):
                    file.writelines((runner if len(parts) > 1 else HERE).map(_csv_rows, parts[at : at + 2]))
            for stale in ("fit.json", *_PER_PERSON) if (folder / "fit.json").exists() else ():
                (folder / stale).unlink(missing_ok=True)
        if with_latents:
            np.savez(folder / "people.npz", allow_pickle=False, **self.posterior.latents)

    def _save_record(self, folder: Path, cohort: CohortFacts | None) -> None:
        """Last, for its presence says that the folder holds a whole fit."""
        posterior, own = (
            self.posterior,
            vars(self) | {"converged": self.converged, "misfit": self.misfit, "cohort": cohort},
        )
        record = FitFile.of(
            own, vars(posterior), sampling_cpu_seconds=posterior.cpu_seconds, draws_per_chain=posterior.draws.shape[1]
        )
        write_record(folder / "fit.json", record)

    @classmethod
    def load(cls, folder: Path, settings: FitSettings | None = None, cohort: Cohort | None = None) -> Self:
        """With `settings` and `cohort`, it checks that the folder holds their fit."""
        record = read_fit_file(folder)
        with damaged_if_unreadable(_CUT):
            draws = _read_draws(folder / "draws.csv", record)
        with damaged_if_unreadable("This fit’s arrays of its people are damaged. Run the fit again."):
            cohort, latents = record.cohort.load(folder) if record.cohort else cohort, {}
            if cohort:
                with np.load(folder / "people.npz", allow_pickle=False) as arrays:
                    latents = dict(arrays)
        seconds = record.sampling_cpu_seconds
        posterior = Posterior(
            record.parameters,
            draws,
            record.summaries,
            seconds,
            latents,
            record.converged,
            record.accurate,
            record.astray,
        )
        fit = cls(record.settings, record.setup, record.counts, posterior, cohort, record.version, record.misfit)
        found = fit.settings, fit.counts, {one.shape[1:] for one in latents.values()}
        if cohort and found != (settings or fit.settings, cohort.counts, {fit._latent_shape}):
            raise InputError("This fit is damaged: it does not match its cohort and settings. Run it again.")
        return fit

    @classmethod
    def job(cls, settings: type[FitSettings]) -> JobKind:
        return JobKind(settings, cls.name, cls.prepare, cls.run, cls.store, cls.load)


def _csv_rows(draws: pd.DataFrame, with_header: bool) -> bytes:
    return draws.to_csv(index=False, header=with_header).encode()


def read_fit_file(folder: Path) -> FitFile:
    if not (folder / "fit.json").is_file():
        raise InputError(f"There is no fit in {folder}. Give the folder that a fit was saved to.", "fit")
    return read_record(folder / "fit.json", FitFile)


def _read_draws(file: Path, record: FitFile) -> Floats:
    """By chain, draw and parameter. A file that is cut short must not pass for other, shorter chains."""
    content, chains = file.read_bytes(), record.settings.chains
    table = pd.read_csv(io.BytesIO(content))
    count = record.draws_per_chain or len(table) // chains
    if not (
        count and content.endswith(b"\n") and np.array_equal(table["chain"], np.arange(1, chains + 1).repeat(count))
    ):
        raise DamagedError(_CUT)
    return table[[one.key for one in record.parameters]].to_numpy(dtype=np.float64).reshape(chains, count, -1)


def summarise_people(name: str, draws: Floats) -> dict[str, Floats]:
    """Columns with each person's median and 95% credible interval, over the draws that are not NaN."""
    ends = pd.DataFrame(draws, dtype=float).quantile([0.025, 0.5, 0.975]).to_numpy()
    return {name + end: part for end, part in Band(*ends).parts()}
