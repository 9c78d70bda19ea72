"""sojourn report: the dashboard's report, from a workspace that lasts only as long as the command."""

import tempfile
from argparse import Namespace
from pathlib import Path

import flask

from sojourn.engine.analyses.comparison import ComparisonSettings
from sojourn.engine.base.errors import InputError, quoted
from sojourn.engine.base.files import read_record
from sojourn.engine.cli import models
from sojourn.engine.cli.options import read_cohort, read_exactly, read_second
from sojourn.engine.cli.output import runner, show
from sojourn.engine.cohort.build import Reading
from sojourn.engine.multimarker.model import MultimarkerSettings
from sojourn.engine.natural_history.setup import NaturalHistorySettings
from sojourn.engine.workspace.jobs import run_now
from sojourn.engine.workspace.records import Job, JobSettings, TrialSettings
from sojourn.engine.workspace.store import Workspace

from ..screening.contest import Choices, Contest
from .overdiagnosis import Screens
from .sections import Recipe, report

_BESIDE_SETTINGS = ("file", "settings", "out", "people", "missing", "per_person", "scheduler")


def run(arguments: Namespace) -> None:
    if arguments.settings:
        _refuse_other_settings(arguments)
        recipe = read_record(arguments.settings, Recipe)
        reading = read_exactly(arguments, recipe.columns, recipe.design)
    else:
        recipe = _recipe(arguments, reading := read_cohort(arguments))
    with tempfile.TemporaryDirectory() as folder, flask.Flask("sojourn").app_context(), runner(arguments) as running:
        flask.g.workspace = workspace = Workspace(Path(folder, "workspace"))
        cohort, choices, second = (
            workspace.add_cohort(arguments.file.stem, reading, b"", recipe.simulated),
            recipe.choices,
            None,
        )
        if validation := read_second(reading):
            second = workspace.add_cohort(arguments.validate.stem, validation, b"").id
            choices = choices.replace(check=second)
        elif Contest(cohort.id, choices).validation_id:
            raise InputError("This report was judged on a second cohort. Give its file (--validate).")
        for settings in recipe.jobs:
            own = settings.replace(validation_id=second) if isinstance(settings, TrialSettings) else settings
            run_now(workspace, Job(name=settings.kind, cohort_id=cohort.id, settings=own), running)
        per_person = recipe.per_person or arguments.per_person
        arguments.out.write_bytes(report(cohort.id, choices, recipe.screens, per_person))
    show(arguments, {"report": str(arguments.out)}, f"Wrote {arguments.out}.")


def _refuse_other_settings(arguments: Namespace) -> None:
    changed = (name for name, value in vars(arguments).items() if value != arguments.default_of(name))
    if ignored := [name for name in changed if not name.startswith("validate") and name not in _BESIDE_SETTINGS]:
        raise InputError(
            f"The settings file already decides {quoted(ignored)}. Leave out the option, or edit the file."
        )


def _recipe(arguments: Namespace, reading: Reading) -> Recipe:
    history = NaturalHistorySettings(sampling=models.sampling(arguments))
    jobs: dict[str, JobSettings] = {
        "multimarker": MultimarkerSettings(sampling=history.sampling),
        "natural-history": history,
        "comparison": ComparisonSettings(fit=history),
    }
    return Recipe(
        columns=reading.columns,
        design=reading.cohort.design,
        choices=Choices(fpr=arguments.fpr, check=str(arguments.folds), seed=arguments.seed),
        jobs=[jobs[kind] for kind in dict.fromkeys(arguments.fit)],
        screens=Screens(deaths=arguments.sex),
    )
