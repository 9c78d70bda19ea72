"""The presets beside their published figures, and our account of the gap."""

from functools import cache

from dash import html

from sojourn.engine.base.errors import some
from sojourn.engine.base.words import percent
from sojourn.engine.policy.life_table import US_CREDIT
from sojourn.engine.policy.presets import PRESETS
from sojourn.engine.teaching import gulati, inoue
from sojourn.engine.teaching.inoue import (
    AGES,
    PAPER_TABLE_4,
    START_AGE,
    THRESHOLD,
    VALUES,
    WIDE_SLOPE_SD,
    Printed,
    Table4,
)
from sojourn.engine.teaching.lead_time import LIKE_US_MEN

from ..shared import ui
from ..shared.ui import View

_WIDE = "Wide slopes"
_VARIANTS = {"sensitivity": _WIDE, "specificity": _WIDE, "overdiagnosis": f"All alive at {START_AGE}"}


@cache
def comparison() -> list[View]:
    """It has no settings, so it is computed once."""
    return [_calibrated(gulati.published_results()), _printed(inoue.printed_results()), _table_4(inoue.table_4())]


def _calibrated(results: list[gulati.Published]) -> View:
    overdiagnosed = results[0]
    published, shares = (
        overdiagnosed.cells()[0],
        {key: percent(float(one.value)) for key, one in overdiagnosed.presets.items()},
    )
    inside = sum(one.holds("gulati") for one in results)
    return ui.card(
        ui.lead(
            f"Models calibrated to US men overdiagnose {published} of the cancers found. Gulati’s preset gives ",
            html.B(shares["gulati"]),
            f", and Inoue’s {shares['inoue']}.",
        ),
        ui.table(
            ["Result", "Published", *(one.name for one in PRESETS.values())],
            [[one.name, *one.cells()] for one in results],
            folds=True,
        ),
        html.P(
            f"Gulati’s preset is within {inside} of these {len(results)} ranges, and we have not tuned it to them. The "
            "published figures are for other birth years, and for screening as it really took place."
        ),
        ui.small(f"Our screening: {gulati.PROGRAMME.describe().lower()}. {gulati.SOURCES}"),
        className="compact",
    )


def _printed(results: list[Printed]) -> View:
    def cell(value: float, unit: str) -> str:
        return percent(value, 2) if unit == "share" else f"{value:.2f} {unit}"

    gap = max(abs(one.ours / one.paper - 1) for one in results if not one.matched)
    rows = [
        [
            [one.name, " ", ui.tag("Set to match") if one.matched else None],
            cell(one.paper, one.unit),
            cell(one.ours, one.unit),
        ]
        for one in results
    ]
    sds = some(f"{VALUES[name]:g}" for name in ("intercept_sd", "slope_sd", "extra_slope_sd", "noise_sd"))
    return ui.card(
        ui.lead("Inoue’s preset comes within ", html.B(percent(gap)), " of each of these results from that paper."),
        ui.table(["Result", "Paper", "Ours"], rows),
        ui.small(
            "The preset is model M7.1, recovered from what the paper prints. It was set to give the tagged rows, so "
            f"they are no check. The paper prints no SD: we assume {sds} for the intercept, the slope, the extra slope "
            "and the noise."
        ),
        className="compact",
    )


def _table_4(table: Table4) -> View:
    def measure(name: str) -> View:
        columns = (PAPER_TABLE_4[name], table.preset[name], table.inferred[name])
        rows = [[str(age), *(f"{x:.2f}" for x in values)] for age, *values in zip(AGES, *columns, strict=True)]
        return html.Div([html.H2(name.capitalize()), ui.table(["Age", "Paper", "Ours", _VARIANTS[name]], rows)])

    inferences = [
        html.Li(
            [
                html.B(f"{_WIDE}. "),
                f"The paper’s sensitivities and specificities come out roughly with a slope SD of {WIDE_SLOPE_SD} and "
                f"marker time counted from age {START_AGE}. That gives log PSA an SD of {table.wide_log_sd:.1f} at age "
                f"{AGES[-1]}, which no real population has. The preset assumes a realistic {VALUES['slope_sd']}.",
            ]
        ),
        html.Li(
            [
                html.B(f"{_VARIANTS['overdiagnosis']}. "),
                "The paper’s overdiagnosis is close to what the preset gives if men who died before the screen are "
                "counted too. Sojourn counts only the living, since only they can be screened.",
            ]
        ),
    ]
    return ui.card(
        ui.lead("Inoue’s preset does not reproduce the paper’s Table 4, and we have not tuned it to."),
        html.Div([measure(name) for name in _VARIANTS], className="grid measures"),
        ui.small(
            f"One screen, positive above {THRESHOLD} ng/mL. “Ours” is the preset; each last column adds one of the "
            f"inferences below. Other deaths: {US_CREDIT}."
        ),
        html.P("Two inferences account for most of the gap. They are ours, not the authors’ statements."),
        html.Ol(inferences, className="points"),
        html.P(_left_over(table)),
        html.P(
            "The preset’s short sojourn time also keeps its overdiagnosis low: Inoue notes that the cohort’s cancers "
            "were aggressive."
        ),
        ui.row(ui.link_button("Try slower cancers", ui.href("/lessons", lesson=5, truth="", slowness=LIKE_US_MEN))),
        className="compact",
    )


def _left_over(table: Table4) -> str:
    cells = [
        (name, *cell)
        for name in _VARIANTS
        for cell in zip(AGES, PAPER_TABLE_4[name], table.inferred[name], strict=True)
    ]
    name, age, paper, ours = max(cells, key=lambda cell: abs(cell[2] - cell[3]))
    return (
        f"Some of the gap remains. It is widest for {name} at age {age}: {ours:.2f}, against the paper’s {paper:.2f}."
    )
