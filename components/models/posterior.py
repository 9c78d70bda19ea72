"""The views of a posterior that both models share: parameters, prior against posterior, and chains."""

from collections.abc import Callable

from dash import ALL, MATCH, Input, Output, callback, ctx, html

from sojourn.engine.analyses.fits import Fit
from sojourn.engine.base.words import UNKNOWN, figure, signed
from sojourn.engine.figures import posterior as figures
from sojourn.engine.mcmc.band import Band
from sojourn.engine.mcmc.chains import Posterior
from sojourn.engine.mcmc.classical import dependence_factor, geweke_z
from sojourn.engine.mcmc.diagnostics import MAX_RHAT, MIN_ESS
from sojourn.engine.mcmc.priors import Parameter
from sojourn.engine.natural_history.models import chance_in_order
from sojourn.engine.workspace.records import Job

from ..shared import ui, visitor
from ..shared.ui import View

HARDLY_MOVED = 0.15  # the widest gap between the prior's distribution function and the posterior's
MEANINGS = {
    "baseline_mean": "Typical baseline, of cases and controls",
    "between_variance": "Variance between people",
    "within_variance": "Variance within a person",
    "log_slope_mean": "Speed of the rise: mean of its log",
    "log_slope_variance": "Speed of the rise: variance of its log",
    "lead_mean": "Years of rise before diagnosis: centre",
    "lead_variance": "Years of rise before diagnosis: variance",
    "mrf_intercept": "Log odds of signalling alone",
    "mrf_coupling": "Log odds added for each other signal",
    "intercept_mean": "Log marker at the start of time",
    "slope_mean": "Yearly growth of the log marker before onset",
    "extra_slope_mean": "Extra growth after onset: centre",
    "intercept_sd": "SD of the starting level",
    "slope_sd": "SD of growth before onset",
    "extra_slope_sd": "SD of the extra growth",
    "noise_sd": "SD of one measurement",
    "onset_rate": "Onset hazard, per year of time",
    "onset_power": "Power of time in the onset hazard",
    "onset_high_rate": "Onset hazard in the early group",
    "onset_high_share": "Share of people in the early group",
    "metastasis_rate": "Metastasis hazard: rate",
    "metastasis_intercept": "Log metastasis hazard at onset",
    "metastasis_time_effect": "Log metastasis hazard: rise per year since onset",
    "metastasis_marker_effect": "Log metastasis hazard: rise per unit of log marker",
    "detection_late_rate": "Detection hazard after metastasis",
    "detection_marker_effect": "Log detection hazard: rise per unit of log marker",
    "detection_rate": "Detection hazard: rate",
    "detection_intercept": "Log detection hazard at onset",
    "detection_time_effect": "Log detection hazard: rise per year since onset",
}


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


def parameters(job: Job) -> View:
    fit, rows = visitor.fit(job.id), []
    posterior = fit.posterior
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
        f"{fit.settings.sampling.seed}. A fit "
        f"has converged when every R-hat is at most {MAX_RHAT} and every effective sample size (ESS) is at least "
        f"{MIN_ESS}.",
        aside=ui.quiet_button("Download draws", {"type": "download-draws", "job": job.id}),
    )


def _by_marker(job: Job, view: str, title: str, hint: str) -> View:
    fit, key = visitor.fit(job.id), {"job": job.id, "view": view}
    groups = list(dict.fromkeys(parameter.marker for parameter in fit.posterior.parameters if parameter.marker))
    chooser = (
        ui.select({"type": "posterior-group", **key}, "Marker", groups, groups[0], w=170) if len(groups) > 1 else None
    )
    shown = html.Div(plots(fit, view, groups[0] if groups else None), id={"type": "posterior-plots", **key})
    return ui.card(shown, title=title, hint=hint, aside=chooser)


def _priors(job: Job) -> View:
    hint = "Blue is the posterior and the dashed line the prior. “Mostly prior” marks what the data hardly moved."
    return _by_marker(job, "priors", "Prior and posterior", hint)


def _chains(job: Job) -> View:
    hint = (
        "One colour for each chain. Chains that agree overlap like a band of noise, and their ranks are flat. "
        "Geweke’s z, for each chain, is mostly within ±2, and Raftery and Lewis’s dependence factor is under 5."
    )
    return _by_marker(job, "chains", "Chains", hint)


def plots(fit: Fit, view: str, marker: str | None) -> View:
    shown = []
    for p, parameter in enumerate(fit.posterior.parameters):
        draws = fit.posterior.draws[:, :, p]
        if parameter.marker in (marker, None) and view == "priors":
            weights = chance_in_order(fit.posterior.parameters, parameter.key)
            densities = figures.prior_and_posterior(parameter, draws, weights, f"density-{p}")
            shown.append(html.Div([html.Div(named(parameter, fit.posterior)), densities]))
        elif parameter.marker in (marker, None):
            scores, factor = ", ".join(signed(geweke_z(chain), 1) for chain in draws), dependence_factor(draws.ravel())
            older = ui.small(f"Geweke’s z: {scores} · dependence factor: {figure(factor, 2)}")
            shown.append(
                html.Div(
                    [
                        html.Div(named(parameter)),
                        older,
                        figures.traces(draws, f"trace-{p}"),
                        figures.ranks(draws, f"ranks-{p}"),
                    ],
                    className="chains",
                )
            )
    return ui.grid(*shown, kind="small") if view == "priors" else ui.stack(*shown)


TABS = {"parameters": ("Parameters", parameters), "priors": ("Priors", _priors), "chains": ("Chains", _chains)}


@callback(
    Output({"type": "posterior-plots", "job": MATCH, "view": MATCH}, "children"),
    Input({"type": "posterior-group", "job": MATCH, "view": MATCH}, "value"),
    prevent_initial_call=True,
)
def choose_marker(marker: str) -> View:
    return plots(visitor.fit(ctx.triggered_id["job"]), ctx.triggered_id["view"], marker)


@callback(Input({"type": "download-draws", "job": ALL}, "n_clicks"), prevent_initial_call=True)
def download_draws(_: list[int]) -> None:
    fit = visitor.fit(ui.clicked()["job"])
    ui.download("draws.csv" if fit.posterior.converged else "draws-not-converged.csv", fit.draws)
