"""The views of a posterior that both models share: parameters, prior against posterior, and chains."""

from collections.abc import Callable
from typing import Any

import pandas as pd
from dash import html

from sojourn.engine.analyses.fit import Fit
from sojourn.engine.analyses.prior_check import FITS
from sojourn.engine.base.words import UNKNOWN, figure, signed
from sojourn.engine.figures import posterior as figures
from sojourn.engine.mcmc.band import Band
from sojourn.engine.mcmc.chains import Posterior
from sojourn.engine.mcmc.classical import dependence_factor, geweke_z
from sojourn.engine.mcmc.diagnostics import MAX_RHAT, MIN_ESS
from sojourn.engine.mcmc.priors import Parameter
from sojourn.engine.natural_history.models import chance_in_order

from ..shared import controls, ui
from ..shared.address import Address
from ..shared.ui import View
from .job_page import JobPage, Tabs

HARDLY_MOVED = 0.15  # the widest gap between the prior's distribution function and the posterior's
MEANINGS = {name: meaning for model in FITS.values() for name, meaning in model.meanings.items()}


def named(parameter: Parameter, posterior: Posterior | None = None) -> View:
    stuck = False
    if posterior:
        draws = posterior.draws[..., posterior.keys.index(parameter.key)]
        stuck = (
            parameter.distance_from_prior(draws, chance_in_order(posterior.parameters, parameter.key)) < HARDLY_MOVED
        )
    return ui.with_detail(
        [html.Code(parameter.key), " ", ui.tag("Mostly prior") if stuck else None], MEANINGS[parameter.name]
    )


def in_words(band: Band, words: Callable[[float], str]) -> tuple[str, str]:
    """The median, and the interval."""
    return words(float(band.median)), f"{words(float(band.low))} to {words(float(band.high))}"


def with_interval(band: Band, words: Callable[[float], str]) -> View:
    middle, interval = in_words(band, words)
    return middle if interval == f"{middle} to {middle}" else ui.with_detail(middle, interval)


def parameters(fit: Fit) -> View:
    posterior, rows = fit.posterior, []
    for parameter, one in zip(posterior.parameters, posterior.summaries, strict=True):
        rhat, ess = f"{one.rhat:.3f}" if one.rhat else UNKNOWN, f"{one.ess or 0:,.0f}"
        rows.append(
            [
                named(parameter, posterior),
                ui.with_detail(figure(one.mean), f"SD {figure(one.sd, 2)}"),
                f"{figure(one.low)} to {figure(one.high)}",
                rhat if one.rhat and one.rhat <= MAX_RHAT else ui.tag(rhat, "warning"),
                ui.with_detail(
                    ess if one.least_ess >= MIN_ESS else ui.tag(ess, "warning"), f"tail {one.tail_ess or 0:,.0f}"
                ),
            ]
        )
    chains, draws, _ = posterior.draws.shape
    return ui.card(
        ui.table(["Parameter", "Mean", "95% interval", "R-hat", "ESS"], rows, folds=True),
        title="Population parameters",
        hint=f"Credible intervals, from {chains} chains of {draws:,} draws and seed "
        f"{fit.settings.seed}. A fit "
        f"has converged when every R-hat is at most {MAX_RHAT} and every effective sample size (ESS) is at least "
        f"{MIN_ESS}.",
        aside=ui.quiet_button("Download draws", f"{fit.settings.kind}-draws"),
    )


def _markers(fit: Fit) -> list[str]:
    return list(dict.fromkeys(parameter.marker for parameter in fit.posterior.parameters if parameter.marker))


def _by_marker(fit: Fit, address: Address, title: str, hint: str) -> View:
    chooser = controls.select(address, "group", "Marker", _markers(fit), w=170) if len(_markers(fit)) > 1 else None
    return ui.card(ui.live(f"{fit.settings.kind}-plots"), title=title, hint=hint, aside=chooser)


def _priors(fit: Fit, address: Address) -> View:
    hint = "Blue is the posterior and the dashed line the prior. “Mostly prior” marks what the data hardly moved."
    return _by_marker(fit, address, "Prior and posterior", hint)


def _chains(fit: Fit, address: Address) -> View:
    hint = (
        "One colour for each chain. Chains that agree overlap like a band of noise, and their ranks are flat. "
        "Geweke’s z, for each chain, is mostly within ±2, and Raftery and Lewis’s dependence factor is under 5."
    )
    return _by_marker(fit, address, "Chains", hint)


def plots(fit: Fit, address: Address) -> View:
    view, marker, shown = address.get("tab"), address.choice("group", _markers(fit) or [""]), []
    for p, parameter in enumerate(fit.posterior.parameters):
        draws = fit.posterior.draws[:, :, p]
        if parameter.marker in (marker, None) and view == "priors":
            weights = chance_in_order(fit.posterior.parameters, parameter.key)
            densities = figures.prior_and_posterior(parameter, draws, weights, f"density-{p}")
            shown.append(html.Div([html.Div(named(parameter, fit.posterior)), ui.graph(densities)]))
        elif parameter.marker in (marker, None):
            scores, factor = ", ".join(signed(geweke_z(chain), 1) for chain in draws), dependence_factor(draws.ravel())
            older = ui.small(f"Geweke’s z: {scores} · dependence factor: {figure(factor, 2)}")
            shown.append(
                html.Div(
                    [
                        html.Div(named(parameter)),
                        older,
                        ui.graph(figures.traces(draws, f"trace-{p}")),
                        ui.graph(figures.ranks(draws, f"ranks-{p}")),
                    ],
                    className="chains",
                )
            )
    return ui.grid(*shown, kind="narrow") if view == "priors" else ui.stack(*shown)


TABS: Tabs = {
    "parameters": ("Parameters", lambda fit, _: parameters(fit)),
    "priors": ("Priors", _priors),
    "chains": ("Chains", _chains),
}


def register(owner: JobPage[Any]) -> None:
    """The callbacks of TABS, and of a fit's downloads."""
    owner.page.fills(owner.id("plots"))(lambda address: plots(owner.result(address), address))

    def download(address: Address, name: str, table: Callable[[Fit], pd.DataFrame]) -> None:
        fit = owner.result(address)
        ui.download(f"{name}{'' if fit.converged else '-not-converged'}.csv", table(fit))

    owner.page.on_click(owner.id("draws"))(lambda address: download(address, "draws", lambda fit: fit.draws))
    owner.page.on_click(owner.id("people"))(
        lambda address: download(address, "posterior-by-person", lambda fit: fit.people.reset_index())
    )
