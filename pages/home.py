"""What Sojourn is, and one click into each kind of use."""

from dash import html

from sojourn.components.shared import ui
from sojourn.components.shared.address import Address
from sojourn.components.shared.choose_cohort import example_button
from sojourn.components.shared.page import Page
from sojourn.components.shared.ui import View
from sojourn.engine.baseline.personal import PRESETS, ThresholdSettings, personal_limits
from sojourn.engine.figures import patient

page = Page("home", "Home", menu=(0, ""))
INVENTED_PSA = (1.1, 1.4, 1.2, 1.0, 1.3, 2.9)


@page.layout
def layout(address: Address) -> View:
    limits = personal_limits(ThresholdSettings.of(PRESETS["psa"].reference), INVENTED_PSA)
    labels = [str(i + 1) for i in range(len(INVENTED_PSA))]
    pitch = [
        html.H1("Find cancer early from repeated blood tests"),
        html.P(
            "One cut-off for everyone misses a rise in a person whose level is low, and keeps alarming a person whose "
            "level is high. Sojourn learns each person’s own normal, and measures what that gains and what it costs.",
            className="question",
        ),
        ui.row(
            ui.link_button("Try a personal threshold", "/threshold", primary=True),
            ui.link_button("Upload a cohort", "/cohorts"),
        ),
    ]
    picture = ui.card(
        patient.personal_limits(limits, INVENTED_PSA, labels, (), (), "PSA (ng/mL)", True),
        ui.small("An invented patient. The sixth result is well under the usual cut-off, but not normal for him."),
    )
    return html.Div(
        [
            html.Div([ui.stack(*pitch), picture], className="hero"),
            ui.grid(
                _way_in(
                    "Does history help?",
                    "Race a personal threshold (parametric empirical Bayes, or PEB) against a fixed one, on "
                    "equal terms.",
                    example_button("Compare rules", "liver", "/screening"),
                ),
                _way_in(
                    "What does a panel add?",
                    "Fit Tayob’s changepoint model to several markers at once, and see when each begins to rise.",
                    example_button("Fit a panel", "liver", "/multimarker"),
                ),
                _way_in(
                    "When does disease begin?",
                    "Fit Inoue’s natural-history model: the age at onset, and how long a cancer stays silent.",
                    example_button("Fit a natural history", "prostate", "/natural-history"),
                ),
                _way_in(
                    "What does screening cost?",
                    "See how many of the cancers that a test finds would never have surfaced in a lifetime.",
                    ui.link_button("See overdiagnosis", "/overdiagnosis"),
                ),
                kind="narrow",
            ),
            _way_in(
                "Teaching this?",
                "Five one-screen lessons, on simulated people whose truth you can reveal.",
                ui.link_button("Start the lessons", "/lessons"),
                across=True,
            ),
            ui.small("These open on simulated people. What you upload stays on the computer that runs Sojourn."),
        ],
        className="page",
    )


def _way_in(title: str, text: str, action: View, across: bool = False) -> View:
    return ui.card(html.H2(title), html.P(text), ui.row(action), className="way-in" + " across" * across)
