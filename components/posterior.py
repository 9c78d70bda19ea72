"""The views of a posterior that both models share: parameters, prior against posterior, and chains."""

from dash import ALL, MATCH, Input, Output, callback, ctx, html

from engine.fits import Fit, draws_table
from engine.mcmc.diagnostics import MAX_RHAT, MIN_ESS
from engine.mcmc.priors import Parameter
from engine.words import UNKNOWN, figure

from . import ui, visitor
from .figures import posterior as figures
from .ui import View

TABS = {"parameters": "Parameters", "priors": "Prior and posterior", "chains": "Chains"}
MEANINGS = {
    "baseline_mean": "Typical level without cancer",
    "between_variance": "Variance between people",
    "within_variance": "Variance within a person",
    "log_slope_mean": "Speed of the rise: mean of its log",
    "log_slope_variance": "Speed of the rise: variance of its log",
    "lead_mean": "Years of rise before diagnosis: centre",
    "lead_variance": "Years of rise before diagnosis: variance",
    "mrf_intercept": "Log odds of signalling alone",
    "mrf_coupling": "Added for each other signal",
    "intercept_mean": "Log marker at the start of time",
    "slope_mean": "Its yearly growth before onset",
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
    "metastasis_time_effect": "Its rise per year since onset",
    "metastasis_marker_effect": "Its rise per unit of log marker",
    "detection_late_rate": "Detection hazard after metastasis",
    "detection_marker_effect": "Its rise per unit of log marker",
    "detection_rate": "Detection hazard: rate",
    "detection_intercept": "Log detection hazard at onset",
    "detection_time_effect": "Its rise per year since onset",
}


def _named(parameter: Parameter) -> View:
    return ui.with_detail(html.Code(parameter.key), MEANINGS[parameter.name])


def tab(name: str, job_id: str) -> View:
    fit = visitor.fit(job_id)
    if name == "parameters":
        return _parameters(fit, job_id)
    groups = list(dict.fromkeys(parameter.marker for parameter in fit.posterior.parameters if parameter.marker))
    key = {"job": job_id, "view": name}
    chooser = (
        ui.select({"type": "posterior-group", **key}, "Marker", groups, groups[0], maw=260) if len(groups) > 1 else None
    )
    plots = html.Div(_plots(fit, name, groups[0] if groups else None), id={"type": "posterior-plots", **key})
    hint = {
        "priors": "Blue is the posterior and the dashed line the prior. Where they are alike, the data had "
        "little to say.",
        "chains": "One colour for each chain. Chains that agree overlap like a band of noise, and their ranks "
        "are flat.",
    }[name]
    return ui.card(chooser, plots, title=TABS[name], hint=hint)


def _parameters(fit: Fit, job_id: str) -> View:
    posterior, rows = fit.posterior, []
    for parameter, one in zip(posterior.parameters, posterior.summaries, strict=True):
        rhat = f"{one.rhat:.3f}" if one.rhat else UNKNOWN
        rows.append(
            [
                _named(parameter),
                ui.with_detail(figure(one.mean), f"SD {figure(one.sd, 2)}"),
                f"{figure(one.low)} to {figure(one.high)}",
                rhat if one.converged else ui.tag(rhat, "warning"),
                ui.with_detail(f"{one.ess or 0:,.0f}", f"tail {one.tail_ess or 0:,.0f}"),
            ]
        )
    chains, draws, _ = posterior.draws.shape
    return ui.card(
        ui.table(["Parameter", "Mean", "95% credible interval", "R-hat", "ESS"], rows),
        title="Population parameters",
        hint=f"{chains} chains of {draws:,} draws, from seed {fit.settings.sampling.seed}. A fit has converged "
        "when every "
        f"R-hat is at most {MAX_RHAT} and every effective sample size (ESS) is at least {MIN_ESS}.",
        aside=ui.quiet_button("Download draws", {"type": "download-draws", "job": job_id}),
    )


def _plots(fit: Fit, name: str, marker: str | None) -> View:
    plots = []
    for p, parameter in enumerate(fit.posterior.parameters):
        if parameter.marker in (marker, None):
            draws = fit.posterior.draws[:, :, p]
            if name == "priors":
                shown = figures.prior_and_posterior(parameter, draws, f"density-{p}")
            else:
                shown = html.Div(
                    [figures.traces(draws, f"trace-{p}"), figures.ranks(draws, f"ranks-{p}")], className="chains"
                )
            plots.append(html.Div([html.Div(_named(parameter)), shown]))
    return ui.grid(*plots, kind="small") if name == "priors" else ui.stack(*plots)


@callback(
    Output({"type": "posterior-plots", "job": MATCH, "view": MATCH}, "children"),
    Input({"type": "posterior-group", "job": MATCH, "view": MATCH}, "value"),
    prevent_initial_call=True,
)
def choose_marker(marker: str) -> View:
    return _plots(visitor.fit(ctx.triggered_id["job"]), ctx.triggered_id["view"], marker)


@callback(Input({"type": "download-draws", "job": ALL}, "n_clicks"), prevent_initial_call=True)
def download_draws(_: list[int]) -> None:
    posterior = visitor.fit(ui.clicked()["job"]).posterior
    ui.download("draws.csv" if posterior.converged else "draws-not-converged.csv", draws_table(posterior))
