"""Which items of the reporting guidelines a report covers, and which only its authors can."""

from typing import NamedTuple

from sojourn.engine.analyses.risk import no_risk_because
from sojourn.engine.analyses.study import Study

from ..shared import ui
from ..shared.ui import View

NONE = "–"


class Item(NamedTuple):
    topic: str
    stard: str
    tripod: str
    where: str = ""  # in the report; empty if the authors must supply it


def _items(study: Study) -> list[Item]:
    has_risk = not no_risk_because(study) and any(one.rule.gives_risk and study.is_ready(one) for one in study.offered)
    items = [
        Item("Title, abstract, background and aims", "1–4", "1–4"),
        Item("Design, setting, dates, eligibility and treatments", "5–9", "5, 6"),
        Item("The assays, and why these markers", "10a", "9"),
        Item("How the diagnosis was made", "10b, 11, 12b", "8a, 8b"),
        Item("Blinding", "13", "8c"),
        Item("Which rules, cut-offs and subgroups were chosen in advance", "12a, 17", NONE),
        Item("Why this many people", "18", "10"),
        Item("Preparing the data; missing and unscorable results", "15, 16", "7, 11", "The cohort; Methods"),
        Item("Rules, cut-offs, validation and measures of accuracy", "12a, 14", "12a–c, 12e, 12g, 15", "Methods"),
        Item("Centres, updating, class imbalance and fairness", NONE, "12d, 12f, 13, 14, 23b, 24"),
        Item("Flow of people, before the file was made", "19", "20a"),
        Item("Flow of records, and the numbers analysed", "19", "20a, 21", "The cohort"),
        Item("Who took part, and the time from test to diagnosis", "20, 22", "20b", "Table 1"),
        Item("Stage of the cases", "21a", NONE, "Table 1" if study.split.evaluated.has_stages else ""),
        Item("Other diagnoses, and harms of testing", "21b, 25", NONE),
        Item("Counts, and accuracy with intervals", "23, 24", "23a", "Screening rules"),
        Item("Accuracy in subgroups", "17", "23a", "Screening rules"),
        Item("Calibration and net benefit", NONE, "23a", "Screening rules" if has_risk else ""),
        Item("The whole model: attach the frozen rule’s file", NONE, "22"),
        Item("The code of the analysis", NONE, "18f", "To repeat this report"),
        Item("Limitations, interpretation and use in practice", "26, 27", "25–27"),
        Item("Ethics, registration, protocol, funding, data and public involvement", "28–30", "17, 18a–e, 19"),
    ]
    if study.validation:
        items += [
            Item("The two cohorts side by side", NONE, "20c", "The cohort"),
            Item("How the two cohorts’ settings and definitions differ", NONE, "16"),
        ]
    return items


def checklists(study: Study) -> View:
    items, header = _items(study), ["Topic", "STARD", "TRIPOD+AI"]
    return [
        ui.card(
            ui.table([*header, "Where"], [one for one in items if one.where], 4),
            title="What this report covers",
            hint="The numbers are the items of STARD 2015 and of TRIPOD+AI (2024). One that is in both tables is "
            "covered in part.",
        ),
        ui.card(ui.table(header, [one[:3] for one in items if not one.where], 3), title="What the authors must supply"),
    ]
