"""A study plan, as a report of its own."""

import shlex

from dash import html

from sojourn.engine import __version__
from sojourn.engine.analyses.plan import Plan

from ..models import plan as views
from ..shared import ui
from .render import document


def write_up(plan: Plan) -> bytes:
    repeat = ui.card(
        html.P(f"With Sojourn {__version__}{f', and {plan.truth.source}' if plan.truth.source else ''}:"),
        html.Pre(shlex.join(_command(plan))),
        title="To repeat this plan",
    )
    page = ui.page(
        "Study plan",
        "Sojourn is for research and teaching, not a medical device. This holds no data on single people.",
        views.answer(plan),
        views.designs(plan),
        ui.card(views.for_the_grant(plan), title="For the grant"),
        repeat,
        aside=ui.tag("Simulated data"),
    )
    return document("Study plan", page, per_person=False)


def _command(plan: Plan) -> list[str]:
    words = ["sojourn", "plan", *(["--fit", "FIT_FOLDER"] if plan.truth.source else [])]
    for name, option in plan.settings.options().items():
        if (value := getattr(plan.settings, name)) != option.default:
            flag = "--rule" if name == "rules" else "--" + name.replace("_", "-")
            words += [word for one in (value if option.many else [value]) for word in (flag, str(one))]
    return words
