"""Every option of every analysis works at every door, and the doors give the same numbers.

A new option needs a value here that is not its default. A new analysis needs a row in ANALYSES.
"""

import copy
import hashlib
import inspect
import json
import pickle
import re
from typing import NamedTuple
from urllib.parse import urlencode

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from sojourn import engine
from sojourn.engine.analyses.comparison import ComparisonSettings
from sojourn.engine.analyses.freeze import FreezeSettings
from sojourn.engine.analyses.report import LEFT_OUT, PARTS
from sojourn.engine.analyses.study import ScreenSettings
from sojourn.engine.base.running import Runner
from sojourn.engine.base.words import figure, percent, signed
from sojourn.engine.baseline.personal import ThresholdSettings
from sojourn.engine.cli.parser import COMMANDS, execute, new_parser
from sojourn.engine.multimarker.model import MultimarkerSettings
from sojourn.engine.natural_history.setup import NaturalHistorySettings
from sojourn.engine.planning.settings import PlanSettings
from sojourn.engine.policy.frontier import FrontierSettings
from sojourn.engine.policy.overdiagnosis import OverdiagnosisSettings
from sojourn.engine.policy.presets import DiseaseSettings
from sojourn.engine.policy.programmes import ProgrammeSettings
from sojourn.engine.teaching.tayob import ReplicationSettings

from ..helpers import stored
from ..test_format_1 import leads
from .driving import PATIENCE

pytestmark = pytest.mark.filterwarnings("ignore::sojourn.engine.base.errors.ConvergenceWarning")

SAMPLING = {"chains": 2, "draws": 100, "seed": 3}
PANEL = SAMPLING | {"priors": {"lead_mean[B]": {"mean": 0.5}}, "max_lead": 4, "horizon": 2}
NATURAL = SAMPLING | {"priors": {"slope_mean": {"mean": 0.03}}, "prior_set": "paper", "marker": "B"}
NATURAL |= {"delayed_entry": False, "origin": 25}
MODEL, MODELS = {"model": "M7.2"}, {"models": ["M7.1", "M7.2"]}
RULE = PANEL | {"covariates": ["sex"], "max_history": 2, "ratio": 2, "fpr": 0.2, "baseline": "drift"}
RULE |= {"scale": "boxcox", "falling": ["A"], "least_follow_up": 12}
SCREEN = RULE | {"rules": ["peb:B", "bayes"], "window": "any", "exclude_months": 3}
SCREEN |= {"folds": 2, "fold_seed": 5, "resamples": 50, "cutoffs": ["B=4"]}
DISEASE = {"preset": "inoue", "sojourn_factor": 2, "onset_factor": 4, "growth_factor": 0.5}
LIVES = {"sex": "female", "seed": 3, "lives": 20_000, "compare_diseases": True}
GRID = {"ages": [55, 65], "thresholds": [3]}
PROGRAMMES = {"programmes": [(52, 66, 3, "fixed", 3, "below", 1, 6, "from", 60, 4, "repeat")]}
PROGRAMMES |= {"attendance": 0.9, "biopsy_uptake": 0.8, "biopsy_sensitivity": 0.7}
SEARCH = {"benefit": "found_earlier", "cost": "biopsies", "budget": 900, "beside": "55 60 5 fixed 2"}
SEARCH |= {"first_ages": [50], "last_ages": [60, 70], "intervals": [5], "tried_rules": ["fixed", "peb"]}
SEARCH |= {"fixed_thresholds": [2], "personal_fprs": [0.1], "low_limits": [0.5], "with_repeats": True}
THRESHOLD = {"mean": 9, "between": 2, "within": 0.5, "transform": "none", "falls": True, "fpr": 0.2, "max_history": 2}
TAYOB = {"cohorts": 3, "people": 90, "cases": 20, "years": 4, "gap_months": 9, "rising_share": 0.7, "max_lead": 3}
TAYOB |= {"between": 1, "within": 0.3, "slope": 3, "weibull_shape": 2, "seed": 3}
PLAN = {name: TAYOB[name] for name in ("years", "rising_share", "max_lead", "between", "within", "slope", "seed")}
PLAN |= {"rules": ["peb", "level-change"], "cases": [20, 12], "controls_per_case": 2, "gap_months": [9], "fpr": 0.2}
PLAN |= {"window": "any", "rise_factor": 0.5, "studies": 20, "folds": 2, "resamples": 50}
RESULTS, HISTORY = [8, 3, 9, 7, 8], [(60, 1.1), (66, 3.9)]
OWN_PROGRAMME = {"a_start": 52, "a_stop": 66, "a_interval": 3, "a_threshold": 3, "a_low_limit": 1}
OWN_PROGRAMME |= {"a_low_interval": 6, "a_by_age": "60: 4", "a_repeat": True}


class Analysis(NamedTuple):
    settings: type
    options: dict
    page: str
    renamed: dict  # the options that the page holds in other controls, with what those hold


ON_SCREENING = {"rules": {"comparator": "peb:B", "rule": "bayes"}, "folds": {"check": 2}, "ratio": {"ratio": 2}}
ON_OVERDIAGNOSIS = {"preset": {"fit": "inoue"}, "sex": {"deaths": "female"}}
ANALYSES = {
    "threshold": Analysis(
        ThresholdSettings,
        THRESHOLD | {"leave_out": [5], "restarts": [2]},
        "threshold",
        {"transform": {"preset": "variances", "scale": "none"}, "falls": {"direction": "falls"}, "fpr": {"fpr": 20}}
        | {"leave_out": {}, "restarts": {}},  # these are ticks beside the results, which no address holds
    ),
    "screen": Analysis(ScreenSettings, SCREEN, "screening", ON_SCREENING),
    "freeze": Analysis(
        FreezeSettings,
        RULE | {"rule": "peb-score", "markers": ["A", "B"]},
        "screening",
        {"rule": {"rule": "peb-score", "tab": "keep"}},
    ),
    "fit multimarker": Analysis(MultimarkerSettings, PANEL | {"markers": ["B", "A"]}, "multimarker", {}),
    "fit natural-history": Analysis(NaturalHistorySettings, NATURAL | MODEL, "natural-history", {}),
    "compare": Analysis(ComparisonSettings, NATURAL | MODELS, "comparison", {}),
    "overdiagnosis": Analysis(OverdiagnosisSettings, DISEASE | LIVES | GRID, "overdiagnosis", ON_OVERDIAGNOSIS),
    "programmes": Analysis(
        ProgrammeSettings,
        DISEASE | LIVES | PROGRAMMES,
        "overdiagnosis",
        ON_OVERDIAGNOSIS | {"programmes": OWN_PROGRAMME | {"tab": "programmes", "b_rule": "none"}},
    ),
    "frontier": Analysis(
        FrontierSettings,
        DISEASE | LIVES | PROGRAMMES | SEARCH,
        "overdiagnosis",
        ON_OVERDIAGNOSIS | {"programmes": OWN_PROGRAMME | {"tab": "frontier"}},
    ),
    "outlook": Analysis(DiseaseSettings, DISEASE, "overdiagnosis", {"preset": {"fit": "inoue", "tab": "person"}}),
    "plan": Analysis(PlanSettings, PLAN, "plan", {"rules": {"comparator": "peb", "rule": "level-change"}}),
    "replicate": Analysis(ReplicationSettings, TAYOB, "replication", {}),
}
REPORT = SCREEN | NATURAL | GRID | PROGRAMMES | LIVES | {"priors": PANEL["priors"] | NATURAL["priors"]}
REPORT |= MODEL | MODELS | {"markers": ["B", "A"], "per_person": True, "check_priors": True}
REPORT |= SEARCH | {"frontier": True}
REPORT |= {"fits": ["multimarker", "natural-history", "comparison"]}


def function_of(command):
    return getattr(engine, re.sub("[ -]", "_", command))


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    study = engine.example("prostate").rename(columns={"PSA": "B"}).query("id <= 110")
    other = np.random.default_rng(1).lognormal(0, 0.3, len(study)) / study.B
    study.assign(A=other.round(4), sex=np.where(study.id % 2, "m", "f")).to_csv(
        path := tmp_path_factory.mktemp("doors") / "men.csv", index=False
    )
    return path


@pytest.fixture(scope="module")
def cohort(file):
    return engine.load(file, design="cohort", covariates=["sex"])


@pytest.fixture(autouse=True)
def same_tasks_run_once(monkeypatch):
    """Tasks are pure, so only a door that asks for other work has to do it. The server does all of its own."""
    run, known = Runner.map, {}

    def run_once(runner, task, arguments, stage=""):
        calls = list(arguments)
        if (key := hashlib.sha256(pickle.dumps((task, calls))).digest()) not in known:
            known[key] = run(runner, task, calls, stage)
        return copy.deepcopy(known[key])

    monkeypatch.setattr(Runner, "map", run_once)


def words_of(command, options, folder, *inputs):
    """The command's own parser says which flag each option has."""
    parser = new_parser()
    for name in command.split():
        parser = parser._subparsers._group_actions[0].choices[name]
    parser.add_options()
    words = [*command.split(), *inputs]
    for name, value in options.items():
        if name == "priors":
            (path := folder / "priors.json").write_text(json.dumps(value))
            value = path
        flag = parser.spell(name)
        for one in value if isinstance(value, list) else [value]:
            flags = [flag] if one is True else [flag.replace("--", "--no-")] if one is False else None
            words += flags or [flag, *(one if isinstance(one, tuple) else [one])]
    return list(map(str, words))


def address_of(analysis, prefix=""):
    query = {name: one for name, one in analysis.options.items() if name not in analysis.renamed}
    for name in analysis.options.keys() & analysis.renamed.keys():
        query |= analysis.renamed[name]
    return {prefix + name: json.dumps(one) if isinstance(one, dict) else one for name, one in query.items()}


def test_each_command_is_a_function_whose_keywords_are_its_options_with_their_defaults():
    assert set(COMMANDS) == {*ANALYSES, "report", "check", "apply", "workspaces"}
    parts = {command: [one.settings] for command, one in ANALYSES.items()} | {"report": PARTS, "check": [], "apply": []}
    for command, kinds in parts.items():
        function = function_of(command)
        keywords = inspect.signature(function).parameters
        assert all(f"\n    {name}: " in inspect.getdoc(function) for name in keywords), command
        assert all(one.annotation is not one.empty and one.kind is not one.VAR_KEYWORD for one in keywords.values())
        for kind in kinds:
            for name, option in kind.options().items():
                if command != "report" or name not in LEFT_OUT:
                    assert keywords[name].default in (option.default, None, (), inspect.Parameter.empty), (
                        command,
                        name,
                    )
    assert set(REPORT) == {name for kind in PARTS for name in kind.options()} - set(LEFT_OUT)
    columns = new_parser().parse_args(["check", "file"])
    assert set(inspect.signature(engine.load).parameters) >= set(vars(columns)) - {
        "file",
        "json",
        "run",
        "parser",
        "sex_column",
    }


@pytest.mark.parametrize("command", ANALYSES)
def test_an_analysis_is_the_same_at_every_door(command, file, cohort, user, workspace, tmp_path, capsys):
    analysis, cohort_id, out = ANALYSES[command], stored(workspace, file), tmp_path / "out"
    options, has_cohort = analysis.options, "cohort" in inspect.signature(function_of(command)).parameters
    settings = analysis.settings(**options)
    assert set(options) == set(settings.options())
    assert [name for name, one in settings.options().items() if getattr(settings, name) == one.default] == []

    first = [cohort] if has_cohort else {"threshold": [RESULTS], "outlook": [HISTORY]}.get(command, [])
    result = function_of(command)(*first, **options)
    if command not in ("threshold", "freeze"):  # a number; and a rule, which keeps only the options that it uses
        assert result.settings == settings

    inputs = [file, "--design", "cohort"] if has_cohort else RESULTS if command == "threshold" else []
    inputs += [word for one in HISTORY for word in ("--result", *one)] if command == "outlook" else []
    inputs += ["--out", out] if command.startswith(("fit", "freeze")) else []
    words = words_of(command, options, tmp_path, *inputs, "--json")
    assert analysis.settings.of(vars(new_parser().parse_args(words))) == settings
    assert execute(words) == 0
    printed = json.loads(capsys.readouterr().out)

    query = address_of(analysis)
    user.goes_to(f"/{analysis.page}?{urlencode(query | {'cohort': cohort_id}, doseq=True)}")
    for name in query.keys() - {"ratio", "priors", "models"}:  # those three show in a slider, a dialog and chips
        user.page.locator(f"""[id*='"kept":"{name}"']""").first.wait_for(state="attached")
    globals()[f"agrees_on_{command.split()[0]}"](result, printed, out, user)


def agrees_on_threshold(result, printed, out, user):
    assert (printed["threshold"], printed["weight"]) == (result, result.weight)
    user.types("The patient’s results", " ".join(map(str, RESULTS)))
    user.page.get_by_label("Leave out result 5").check()
    user.page.get_by_label("Restart at result 2").check()
    user.sees(f"flagged below {figure(result)};")


def agrees_on_screen(result, printed, out, user):
    assert [one["windows"]["any"]["auc"] for one in printed["results"]] == result.table.auc[:, "any"].tolist()
    assert printed["comparisons"][0]["interval"] == list(result.comparisons[0].interval)
    user.clicks("Fit the Bayesian rule")
    user.sees("the Bayesian rule flags", PATIENCE)
    drawn = user.traces("screening-roc")
    for trace in result.plot_roc().data:
        assert not trace.name or drawn[trace.name] == list(trace.y)
    gain, *ends = 100 * result.differences.loc["Bayesian rule", "any"][["difference", "low", "high"]]
    low, high = sorted(-one if gain < 0 else one for one in ends)  # a loss is worded as “behind by”
    user.sees(f"confidence interval {signed(low)} to {signed(high)}".replace("+", ""))
    assert user.traces("by-lag-auc")["Bayesian rule"] == list(result.plot_by_lag("auc").data[0].y)
    assert printed["results"][1]["risk"]["slope_interval"] == result.risk.loc["slope"].tolist()[1:]
    user.clicks("Risk", "tab")
    for finding in (next(one for one in result.findings if word in one) for word in ("B above 4", "Brier")):
        user.sees(finding)


def agrees_on_freeze(result, printed, out, user):
    user.clicks("Freeze this rule")
    user.sees("locked at")
    assert engine.load_result(out) == result == engine.load_result(user.downloads("Download"))


def agrees_on_fit(result, printed, out, user):
    user.clicks("Start")
    user.page.get_by_role("tab", name="Parameters").click(timeout=PATIENCE)
    for draws in (engine.load_result(out).draws, pd.read_csv(user.downloads("Download draws"))):
        pd.testing.assert_frame_equal(draws, result.draws, check_exact=True)
    user.clicks("Cases", "tab")
    people = pd.read_csv(user.downloads("posterior")).select_dtypes(float)
    pd.testing.assert_frame_equal(people, result.people.reset_index(drop=True))


def agrees_on_compare(result, printed, out, user):
    assert [one["log_evidence"] for one in printed["models"]] == result.table.log_evidence.tolist()
    user.clicks("Compare")
    user.sees(f"{result.table.log_evidence['M7.2']:,.2f}".replace("-", "−"), PATIENCE)
    expect(user.lead).to_contain_text(result.describe())
    user.clicks("Predictions of each person", "tab")
    drawn, everyone = user.traces("cpos")["M7.2"], result.models[1].log_cpo
    assert (len(drawn), np.isclose(np.c_[drawn], everyone, rtol=1e-5).any(axis=1).all()) == (13, True)


def agrees_on_overdiagnosis(result, printed, out, user):
    assert printed["rows"] == result.rows()
    table = pd.read_csv(user.downloads("Download the table"))
    assert table.overdiagnosis.tolist() == result.by_disease.overdiagnosis.tolist()


def agrees_on_programmes(result, printed, out, user):
    assert printed["programmes"] == result.rows()
    user.sees(result.answer())
    table = pd.read_csv(user.downloads("Download the table"))
    assert table.people_alarmed.tolist() == pytest.approx(result.by_disease.people_alarmed.tolist())


def agrees_on_frontier(result, printed, out, user):
    assert (printed["rows"], printed["confirmed"]["programmes"]) == (result.rows(), result.confirmed.rows())
    for sentence in result.answer().split(". "):
        user.sees(sentence)
    assert user.downloads("Download the report").read_bytes() == result.html()
    user.page.locator("#frontier .trace").nth(2).locator(".point").first.click(force=True)
    user.sees(f"The one chosen. {result.searched.programmes[result.ranked()[0]].describe()}.")


def agrees_on_outlook(result, printed, out, user):
    assert [one["onset"] for one in printed["rows"]] == result.table.onset.tolist()
    user.types("Age and PSA", "\n".join(f"{age} {value}" for age, value in HISTORY))
    expect(user.lead).to_contain_text(f"the chance is {percent(result.table.onset.iloc[0])} that")


def agrees_on_plan(result, printed, out, user):
    assert [one["interval_width"] for one in printed["rows"]] == result.table.interval_width.tolist()
    user.clicks("Plan the study")
    user.page.get_by_role("tab", name="For the grant").click(timeout=PATIENCE)
    user.sees(result.paragraph())
    assert printed["paragraph"] == result.paragraph()
    assert user.downloads("Download the report").read_bytes() == result.html()


def agrees_on_replicate(result, printed, out, user):
    assert printed["rows"] == result.rows()
    assert user.traces("replication-weibull")["PEB"] == list(result.plot_roc("weibull").data[0].y)


def test_a_report_is_the_same_from_python_and_the_command_line_and_holds_each_analysis(file, cohort, tmp_path):
    report = engine.report(cohort, by_python := tmp_path / "python.html", **REPORT)
    assert (
        execute(words_of("report", REPORT, tmp_path, file, "--design", "cohort", "--out", tmp_path / "command.html"))
        == 0
    )
    assert (tmp_path / "command.html").read_text().split("To repeat")[0] == by_python.read_text().split("To repeat")[0]
    settings = report.settings
    held = [settings.screen, *settings.jobs[:3], settings.overdiagnosis, settings.programmes, settings.frontier]
    commands = [
        "screen",
        "fit multimarker",
        "fit natural-history",
        "compare",
        "overdiagnosis",
        "programmes",
        "frontier",
    ]
    for part, (kind, options, *_) in zip(held, map(ANALYSES.get, commands), strict=True):
        assert part == kind.of(options, **dict.fromkeys(LEFT_OUT), markers=REPORT["markers"])
    assert ([job.kind for job in settings.jobs[3:]], settings.per_person) == (["prior-check"] * 2, True)
    detected, cases = engine.screen(cohort, **SCREEN).table.loc["Bayesian rule", "any"][["detected", "cases"]]
    assert f"the Bayesian rule flags {detected:.0f} of {cases:.0f} cancers" in leads(by_python)[0]
