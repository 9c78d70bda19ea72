"""What release 0.1.0 stored opens with the same meaning.

That release wrote everything in `format-1/`, from simulated cohorts, and `expected.json` holds its answers.
"""

import html
import json
import re
import zipfile
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

from sojourn import engine
from sojourn.engine.cli.parser import execute
from sojourn.engine.mcmc.sampler import sample
from sojourn.engine.workspace.archive import import_archive
from sojourn.engine.workspace.folder import DataFolder
from sojourn.engine.workspace.jobs import result_of
from sojourn.engine.workspace.records import Job, StoredCohort, StoredRule

OLD = Path(__file__).with_name("format-1")
EXPECTED = json.loads((OLD / "expected.json").read_text(encoding="utf-8"))


def leads(report):
    summary = report.read_text(encoding="utf-8").split('class="stack summary"')[1].split('class="chapter"')[0]
    return [html.unescape(re.sub("<[^>]+>", "", one)) for one in re.findall('<p class="lead">(.*?)</p>', summary)]


def assert_is_the_rule(frozen, name):
    table, expected = frozen.apply(OLD / "second.csv"), EXPECTED["rules"][name]
    assert "".join(map(str, table.flag)) == expected["flags"]
    sums = {f"{column}_sum": table[column].sum() for column in ("score", "risk") if column in table}
    assert sums == pytest.approx({key: one for key, one in expected.items() if key != "flags"}, rel=1e-9)


@pytest.mark.parametrize("name", EXPECTED["rules"])
def test_a_frozen_rule_gives_the_same_scores_and_flags(name):
    assert_is_the_rule(engine.load_result(OLD / f"rule-{name}.json"), name)


def test_old_rules_say_what_they_are_and_need_only_what_they_use():
    assert engine.load_result(OLD / "rule-peb-on-two.json").settings.label == "PEB panel"
    assert engine.load_result(OLD / "rule-fixed.json").settings.covariates == ()


@pytest.mark.parametrize("way", ["data folder", "export"])
def test_a_workspace_opens_whole(way, tmp_path):
    data = DataFolder.open(tmp_path)
    if way == "export":
        import_archive(workspace := data.workspace("new"), OLD / "export.zip")
    else:
        zipfile.ZipFile(OLD / "data.zip").extractall(tmp_path)
        workspace = data.workspace(data.installation.owner_key)
    cohorts = {one.name: one.id for one in workspace.all(StoredCohort)}
    assert {name: workspace.cohort(id).counts["people"] for name, id in cohorts.items()} == {
        "Panel": 50,
        "Second": 40,
        "Men": 36,
    }
    jobs = {job.kind: job for job in workspace.all(Job)}
    results = {kind: result_of(workspace, job) for kind, job in jobs.items()}
    assert [one.converged for one in results.values()] == [False] * 5

    fit = results["multimarker"]
    assert (fit.settings.markers, fit.settings.max_lead, fit.settings.seed, len(fit.draws)) == (("b", "a"), 3, 3, 40)
    assert fit.settings.priors == {"lead_mean": {"variance": 0.1}, "lead_mean[b]": {"mean": 0.5}}
    assert jobs["prior-check"].settings.fit == fit.settings
    assert (
        [one.model for one in results["comparison"].models]
        == list(results["comparison"].settings.models)
        == ["M0", "M6"]
    )
    assert (results["natural-history"].setup.model, len(results["natural-history"].people)) == ("M0", 36)

    held_out = jobs["held-out"]
    screen = held_out.settings.screen
    assert (screen.rules[0], screen.rules[-1], screen.fpr, screen.window) == ("peb:b", "bayes:b,a", 0.05, "24m")
    assert (held_out.validation_id, screen.seed, screen.fold_seed) == (cohorts["Second"], 3, 1)
    rules = workspace.all(StoredRule)
    assert {one.name for one in rules} == set(EXPECTED["rules"])
    for one in rules:
        assert_is_the_rule(one.frozen, one.name)


def test_a_fits_folder_opens():
    panel = engine.load_result(OLD / "fit-multimarker")
    assert (panel.settings.chains, panel.draws.shape) == (2, (20, 18))
    assert {one.key: one.prior.first for one in panel.posterior.parameters}["lead_mean[b]"] == 0.5
    with pytest.warns(engine.ConvergenceWarning):
        table = engine.overdiagnosis(OLD / "fit-natural-history", ages=[70], thresholds=[4], lives=20_000)
    assert table.rows() == [pytest.approx(EXPECTED["overdiagnosis"][0], rel=1e-6)]


@pytest.mark.parametrize(
    ("name", "files"),
    [("bayes", ["panel.csv", "--validate", OLD / "second.csv"]), ("fixed", ["second.csv"]), ("men", ["men.csv"])],
)
def test_a_reports_settings_give_the_same_answers(name, files, tmp_path, monkeypatch):
    def with_that_releases_draws(*arguments):
        """So few draws by another sampler would differ by their Monte Carlo error."""
        posterior, drawn = sample(*arguments), pd.read_csv(OLD / f"report-{name}-draws.csv")
        if posterior.keys != list(drawn):  # another model of a comparison
            return posterior
        return replace(posterior, draws=drawn.to_numpy().reshape(posterior.draws.shape))

    for module in ("analyses.fit", "screening.rules.bayes"):
        monkeypatch.setattr(f"sojourn.engine.{module}.sample", with_that_releases_draws)
    words = [
        "report",
        OLD / files[0],
        *files[1:],
        "--settings",
        OLD / f"report-{name}.json",
        "--out",
        tmp_path / "r.html",
    ]
    assert execute(list(map(str, words))) == 0
    for now, then in zip(leads(tmp_path / "r.html"), EXPECTED["reports"][name], strict=True):
        if then.startswith("Among 1,000"):
            assert_the_same_programmes(tmp_path / "r.html", then)
        elif then.startswith("The data cannot tell"):  # the better model comes first; the margin now has less error
            assert re.findall(r"M\d", now) == re.findall(r"M\d", then)
        elif " signals in about " in then:  # from the cases' own draws, which are new
            numbers = [[int(one) for one in re.findall(r"\d+", lead)] for lead in (now, then)]
            assert (re.sub(r"\d+", "", now), numbers[0]) == (re.sub(r"\d+", "", then), pytest.approx(numbers[1], abs=3))
        else:
            assert now.removesuffix(" The model passes its checks against this cohort.") == then


def assert_the_same_programmes(report, then):
    """They run on other lives now, so their counts agree within the error of 100,000, and of the rounding."""
    chapter = report.read_text(encoding="utf-8").split('class="chapter">Overdiagnosis')[1].split("<script")[0]
    alarms, now = re.search(r"False alarms<.*?</tr>", chapter)[0], re.sub("<[^>]+>", "", chapter)
    found, earlier = (re.findall(r"rogramme (\w) finds ([\d.]+) cancers", lead) for lead in (now, then))
    assert [name for name, _ in found] == [name for name, _ in earlier]
    assert [float(count) for _, count in found] == pytest.approx([float(count) for _, count in earlier], abs=1.2)
    assert [float(one) for one in re.findall(r'number">(\d+)<', alarms)[:2]] == pytest.approx(
        [float(one) for one in re.findall(r"raises (\d+)", then)], abs=14
    )
