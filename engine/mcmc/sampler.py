"""The sampler: find the modes, warm up, draw until the chains converge, and check the quadrature across the draws."""

import copy
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, TypeVar

import numpy as np

from ..base.arrays import Floats
from ..base.errors import InputError
from ..base.running import Runner
from . import hamiltonian as hmc
from .chains import MOST_DRAWS, Latents, Posterior, Sampling, evenly
from .clock import timed
from .coordinates import prior_table, to_coordinates
from .diagnostics import MIN_ESS, summarise
from .modes import find_modes
from .shape import Shape, learn_shape
from .target import Likelihood, Model, Target, parameters_at

Result = TypeVar("Result")
WINDOWS = (25, 50, 50, 25)  # of warm-up, in draws per chain; the shape is learned anew between them
FIRST_DRAWS = 500  # per chain, before the first check
CHUNK_SECONDS = 0.15
SNAPSHOTS = 400  # of each person's hidden quantities
STARTS, PILOTS = 16, 128  # the thetas that a quadrature rule is made to suit: at first, and then near the posterior
CHECKS = 32  # the draws at which it is checked
# The SD, over the posterior, of the log likelihood's error. No posterior mean moves by more than this many of its own
# SDs, which is the Monte Carlo error of a fit that has just converged.
MOST_ERROR = MIN_ESS**-0.5
FINEST_LEVEL = 4
_GROSS_ERROR, _FUTILE_DRAWS = 3.0, 100
_STUCK, _SHORT_STEP = 10, 0.55  # so many refusals in a row shorten the steps, to this
_WORTH_SHARING = 1e-4  # seconds for a gradient, from which a check is split between workers
_MOST_SEARCHES, _PROBES = 4, 64
_WIDER = 1.4  # pilots and first states are spread so much more widely than the posterior


class Chain(NamedTuple):
    z: Floats  # under the shape in use
    log_step: float
    rng: np.random.Generator


def run_chunk(target: Target, shape: Shape, chain: Chain, gains: Floats) -> tuple[Chain, Floats]:
    """A draw for each gain. Pure, so a chunk that is lost with its worker can run again."""
    rng, size = np.random.Generator(copy.copy(chain.rng.bit_generator)), len(chain.z)
    here, there = np.zeros((2, hmc.ROWS, size))
    here[hmc.Z] = chain.z
    noise, draws = rng.standard_normal((len(gains), size + hmc.EXTRA_NOISE)), np.empty((len(gains), 2, size))
    flight = hmc.Flight(target.priors, shape, noise, gains, np.array([chain.log_step]), here, there, draws)
    target.likelihood.fly(flight)
    return Chain(here[hmc.Z], flight.log_step[0], rng), draws if gains.any() else draws[:, :1].copy()


def quadrature_errors(model: Model, target: Target, thetas: Floats, level: int) -> Floats:
    return model.finer(thetas, level) - [target.likelihood(theta, np.empty(len(theta))) for theta in thetas]


def _target(model: Model, points: Floats, level: int) -> Target:
    priors = prior_table(model.working, model.ordered)
    return Target(priors, model.likelihood(parameters_at(priors, points), level))


def _skewed(target: Target, shape: Shape, rng: np.random.Generator) -> Shape:
    """The shape that the gradients show, at draws from the normal approximation. Its tails reach further."""
    points = shape.point(rng.standard_normal((max(_PROBES, 3 * len(shape.root)), len(shape.root))))
    heights, gradients = map(np.array, zip(*map(target.at, points), strict=True))
    usable = heights > target.at(shape.origin)[0] - 2 * len(shape.root)
    return learn_shape(shape, points[usable], gradients[usable]) if usable.mean() > 0.5 else shape


def _prepare(model: Model, chains: int, rng: np.random.Generator) -> tuple[Target, Shape, list[Chain]]:
    """Each chain climbs from a start of its own, and begins at some distance from the mode that it finds."""
    priors = prior_table(model.working, model.ordered)
    starts = to_coordinates(priors, np.array([model.start(rng) for _ in range(max(STARTS, chains))]))
    modes, shape = find_modes(target := _target(model, starts, 0), starts[:chains])
    for _ in range(_MOST_SEARCHES):  # until a rule that was made for the modes leaves them about where they were
        if model.is_astray(parameters_at(priors, shape.origin[None])[0]):
            break
        skewed, noise = _skewed(target, shape, rng), _WIDER * rng.standard_normal((PILOTS, len(priors)))
        target, before = _target(model, skewed.point(noise) + np.resize(modes - shape.origin, noise.shape), 1), modes
        modes, shape = find_modes(target, modes, shape.root)
        if (np.abs(modes - before) < 2 * np.linalg.norm(shape.root, axis=1)).all():
            break
    if target.at(shape.origin)[0] == -np.inf:
        raise InputError("The model gives these data no chance at all. Check the marker's scale, and the priors.")
    apart = modes + _WIDER * rng.standard_normal(modes.shape) @ shape.root.T
    firsts = [point if target.at(point)[0] > -np.inf else mode for point, mode in zip(apart, modes, strict=True)]
    return (
        target,
        shape,
        [Chain(shape.z(point), np.log(0.4), own) for point, own in zip(firsts, rng.spawn(chains), strict=True)],
    )


@dataclass
class _Run:
    """A fit in progress. All its work is done by pure tasks on the runner, and timed."""

    model: Model
    runner: Runner
    target: Target = field(init=False)
    shape: Shape = field(init=False)
    chains: list[Chain] = field(init=False)
    draws: Floats = field(init=False)  # the latest thetas, (chains, draws, parameters)
    level: int = 1
    errors: dict[int, float] = field(default_factory=dict)  # of the quadrature, by level
    cpu_seconds: float = 0.0

    def map(self, task: Callable[..., Result], calls: list[tuple[Any, ...]]) -> list[Result]:
        results = self.runner.map(timed, [(task, *call) for call in calls])
        self.cpu_seconds += sum(seconds for _, seconds in results)
        return [result for result, _ in results]

    def call(self, task: Callable[..., Result], *arguments: Any) -> Result:
        return self.map(task, [arguments])[0]

    def advance(self, gains: Floats, runner: Runner, stage: str) -> Floats:
        """(chains, draws, 2, parameters), as in a flight. After warm-up the gradients are left out."""
        steps = 1 + 2 / np.exp(min(chain.log_step for chain in self.chains))
        chunk, pieces = max(1, round(CHUNK_SECONDS / (steps * self.target.likelihood.seconds))), []
        for done in range(0, len(gains), chunk):
            runner.report(stage, done / len(gains))
            calls = [(self.target, self.shape, chain, gains[done : done + chunk]) for chain in self.chains]
            results = self.map(run_chunk, calls)
            self.chains = [chain for chain, _ in results]
            pieces.append(np.stack([draws for _, draws in results]))
        return np.concatenate(pieces, axis=1)

    def warm_up(self, runner: Runner) -> None:
        windows: list[Floats] = []
        for count, part in zip(WINDOWS, runner.steps(len(WINDOWS)), strict=True):
            if windows:
                recent = np.concatenate(windows[1:] or [windows[0][:, WINDOWS[0] // 3 :]], axis=1)
                thetas, gradients = np.concatenate(recent).swapaxes(0, 1)
                old = self.shape
                self.shape = self.call(learn_shape, old, to_coordinates(self.target.priors, thetas), gradients)
                self.chains = [chain._replace(z=self.shape.z(old.point(chain.z))) for chain in self.chains]
            windows.append(self.advance(1 / np.sqrt(2 + np.arange(count)), part, "Warming up"))
            log_step = float(np.mean([chain.log_step for chain in self.chains]))
            self.chains = [chain._replace(log_step=log_step) for chain in self.chains]
        self.draws = np.concatenate(windows[1:], axis=1)[:, :, 0]

    def is_accurate(self, checks: int) -> bool:
        """An error that is the same everywhere changes no posterior, so its SD is what counts."""
        thetas = evenly(self.draws, checks)
        if self.is_astray:
            self.errors[self.level] = np.inf
            return False
        parts = np.array_split(thetas, 2 if self.target.likelihood.seconds > _WORTH_SHARING else 1)
        errors = self.map(quadrature_errors, [(self.model, self.target, part, self.level) for part in parts])
        self.errors[self.level] = float(np.concatenate(errors).std())
        return bool(self.errors[self.level] <= MOST_ERROR)

    @property
    def is_astray(self) -> bool:
        return self.model.is_astray(np.median(self.draws, axis=(0, 1)))

    @property
    def is_futile(self) -> bool:
        """If a gross error has outlasted a refinement, or is ten times as large. The finest rules are slow."""
        gross = [error for error in self.errors.values() if error > _GROSS_ERROR]
        return len(gross) > 1 or sum(gross) > 10 * _GROSS_ERROR

    @property
    def can_refine(self) -> bool:
        return self.level < FINEST_LEVEL and not self.is_futile

    def refine(self) -> None:
        z = self.shape.z(to_coordinates(self.target.priors, evenly(self.draws, PILOTS * (self.level + 1))))
        self.level += 1
        self.target = self.call(_target, self.model, self.shape.point(_WIDER * z), self.level)

    def draw(self, count: int | None, runner: Runner) -> Posterior:
        """So many draws in each chain, or as many as they need to converge."""
        self.draws, wanted = self.draws[:, :0], count or (_FUTILE_DRAWS if self.is_futile else FIRST_DRAWS)
        while True:
            had = self.draws.shape[1]
            stage = "Drawing more, to converge" if had else "Drawing"
            more = self.advance(np.zeros(wanted - had), runner.part(had / wanted, 1), stage)
            self.draws = np.concatenate([self.draws, more[:, :, 0]], axis=1)
            runner.report("Checking convergence", 1.0)
            draws = self.model.shown(self.draws)
            accurate, summaries = self.is_accurate(CHECKS), tuple(runner.call(summarise, draws))
            posterior = Posterior(self.model.parameters, draws, summaries, self.cpu_seconds, accurate=accurate)
            if count or not accurate or posterior.converged or wanted >= MOST_DRAWS:
                return posterior
            shortfall = 1.5 * MIN_ESS / max(1, min(summary.least_ess for summary in summaries))
            if (
                self.draws[:, _STUCK:, 0] == self.draws[:, :-_STUCK, 0]
            ).any():  # long steps seldom get out of a tight corner
                self.chains = [one._replace(log_step=min(one.log_step, np.log(_SHORT_STEP))) for one in self.chains]
            wanted = min(MOST_DRAWS, round(wanted * np.clip(shortfall, 1.25, 3)))


def sample(model: Model, sampling: Sampling, runner: Runner, latents: bool = False) -> Posterior:
    """Draw from the posterior. The draws depend on the seed alone, not on the runner or its number of workers."""
    return sample_with_likelihood(model, sampling, runner, latents)[0]


def sample_with_likelihood(
    model: Model, sampling: Sampling, runner: Runner, latents: bool = False
) -> tuple[Posterior, Likelihood]:
    """Also the likelihood, under the rule that was tailored to that posterior."""
    run, rng = _Run(model, runner), np.random.default_rng(sampling.seed)
    preparing, people = rng.spawn(2)
    runner.report("Finding the best fit", 0.0)
    run.target, run.shape, run.chains = run.call(_prepare, model, sampling.chains, preparing)
    while True:
        run.warm_up(runner.part(0.1, 0.3))
        if run.is_accurate(CHECKS // 2) or not run.can_refine:
            posterior = run.draw(sampling.draws, runner.part(0.3, 0.9 if latents else 1))
            if posterior.accurate or not run.can_refine:
                break
        run.refine()
    posterior = replace(posterior, astray=run.is_astray)
    if latents:
        posterior = replace(posterior, latents=_latents(model, run.draws, people, runner.part(0.9, 1)))
    return posterior, run.target.likelihood


def _latents(model: Model, draws: Floats, rng: np.random.Generator, runner: Runner) -> Latents:
    parts = np.array_split(np.resize(evenly(draws, SNAPSHOTS), (SNAPSHOTS, len(model.parameters))), 2)
    found = runner.map(model.latents, zip(parts, rng.spawn(len(parts)), strict=True), "Fitting each person")
    return {name: np.concatenate([part[name] for part in found]) for name in found[0]}
