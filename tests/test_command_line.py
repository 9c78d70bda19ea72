import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from sojourn.engine.cli.parser import execute
from sojourn.engine.examples import EXAMPLES

ROOT = Path(__file__).parents[1]
CLEAN = ROOT / "tests" / "inputs" / "clean.csv"


@pytest.fixture
def run(capsys):
    def run(*words, code=0):
        assert execute([str(word) for word in words]) == code
        output = capsys.readouterr()
        return output.err if code else json.loads(output.out) if "--json" in words else output.out

    return run


@pytest.fixture
def files(tmp_path):
    for name, example in EXAMPLES.items():
        (tmp_path / f"{name}.csv").write_bytes(example.csv())
    return tmp_path


def test_check_runs_from_app_py_and_prints_its_guess():
    done = subprocess.run(
        [sys.executable, ROOT / "app.py", "check", CLEAN, "--json"], capture_output=True, text=True, check=True
    )
    assert json.loads(done.stdout).items() >= {"people": 40, "cases": 10, "controls": 30, "visits": 222}.items()
    assert "markers = afp" in done.stderr


def test_threshold(run):
    words = ["threshold", "--mean", 0.346847, "--between", 0.464629, "--within", 0.135567, 1.1, 1.4, 1.2]
    assert run(*words, "--json")["threshold"] == pytest.approx(2.129925, abs=5e-6)
    assert "flagged above 2.13;" in run(*words)


def test_screen_gives_one_result_per_marker_or_per_panel(run, files):
    words = ["screen", files / "liver.csv", "--rule", "fixed", "--rule", "peb", "--rule", "peb-panel"]
    results = run(*words, "--json", "--scores", files / "scores.csv")["results"]
    assert [(one["rule"], one["markers"], "parameters" in one) for one in results] == [
        ("fixed", ["AFP"], False),
        ("fixed", ["DCP"], False),
        ("peb", ["AFP"], True),
        ("peb", ["DCP"], True),
        ("peb-panel", ["AFP", "DCP"], False),
    ]
    scores = pd.read_csv(files / "scores.csv").query("rule == 'PEB on AFP'")
    assert scores.query("status == 'case' and flag == 1").id.nunique() == results[2]["windows"]["any"]["detected"]
    assert scores.query("status == 'control'").flag.mean() == pytest.approx(results[2]["fpr"])
    assert f"{results[2]['windows']['12m']['detected']}/50" in next(
        line for line in run(*words).splitlines() if "PEB on AFP" in line
    )


def test_a_frozen_rule_flags_what_the_locked_point_flags(run, files):
    run("freeze", files / "liver.csv", "--marker", "AFP", "--out", files / "rule.json")
    locked = run(
        "screen", files / "liver.csv", "--marker", "AFP", "--rule", "peb", "--validate", files / "liver.csv", "--json"
    )
    applied = run("apply", files / "rule.json", files / "liver.csv", "--json")
    assert applied["windows"]["12m"]["detected"] == locked["results"][0]["windows"]["12m"]["locked_detected"]
    pd.read_csv(CLEAN, dtype=str, keep_default_na=False)[["id", "date", "afp"]].to_csv(files / "new.csv", index=False)
    run("apply", files / "rule.json", files / "new.csv", "--out", files / "flags.csv")
    flags = pd.read_csv(files / "flags.csv")
    assert (len(flags), flags.date[0]) == (222, "2016-04-14")


def test_a_rule_reads_markers_under_other_names_only_when_told(run, files):
    run("freeze", files / "liver.csv", "--rule", "peb-panel", "--out", (rule := files / "rule.json"))
    run("apply", rule, files / "liver.csv", "--out", files / "flags.csv")
    pd.read_csv(files / "liver.csv").rename(columns={"AFP": "DCP", "DCP": "pivka"}).to_csv(
        other := files / "other.csv", index=False
    )
    assert "give it (--match)" in run("apply", rule, other, code=2)
    assert "The rule reads “AFP”" in run("apply", rule, files / "liver.csv", "--marker", "DCP", code=2)
    assert "cannot stand for two" in run("apply", rule, other, "--match", "AFP", "DCP", code=2)
    assert "no marker “PSA”" in run("apply", rule, other, "--match", "PSA", "pivka", code=2)
    run("apply", rule, other, "--match", "AFP", "DCP", "--match", "DCP", "pivka", "--out", files / "same.csv")
    assert (files / "same.csv").read_text() == (files / "flags.csv").read_text()


def test_fit_writes_its_draws(run, files):
    result = run(
        "fit", "multimarker", files / "liver.csv", "--chains", 2, "--draws", 30, "--out", files / "fit", "--json"
    )
    draws = pd.read_csv(files / "fit" / "draws.csv")
    assert (list(draws), len(draws), result["converged"]) == (["chain", "draw", *result["parameters"]], 60, False)
    assert result["parameters"]["lead_mean[AFP]"]["mean"] == pytest.approx(draws["lead_mean[AFP]"].mean())
    assert "needs a natural-history fit" in run("overdiagnosis", "--fit", files / "fit", code=2)


def test_overdiagnosis_from_a_fit_needs_a_design_and_carries_its_doubt(run, files):
    words = ["fit", "natural-history", files / "prostate.csv", "--model", "M7.1", "--draws", 30, "--out", files / "fit"]
    run(*words)
    assert "design is not stated" in run("overdiagnosis", "--fit", files / "fit", code=2)
    assert "detection_intercept" in run(*words, "--design", "cohort", "--json")["parameters"]
    assert run("overdiagnosis", "--fit", files / "fit").startswith("Not converged")
    fitted, preset = (
        run("overdiagnosis", *source, "--json")["rows"] for source in (["--fit", files / "fit"], ["--preset", "inoue"])
    )
    widths = [rows[-1]["overdiagnosis_high"] - rows[-1]["overdiagnosis_low"] for rows in (fitted, preset)]
    assert (len(fitted), widths[0] > 5 * widths[1]) == (28, True)


def test_no_output_replaces_an_input(run, tmp_path):
    (file := tmp_path / "cohort.csv").write_bytes(CLEAN.read_bytes())
    assert "would destroy" in run("screen", file, "--scores", file, code=2)
    assert file.read_bytes() == CLEAN.read_bytes()


def test_a_fit_has_the_markers_that_are_defined_beside_those_that_are_named(run, files):
    words = ["--marker", "AFP", "--define", "ratio=DCP/AFP", "--chains", 2, "--draws", 30, "--out", files / "fit"]
    assert list(run("fit", "multimarker", files / "liver.csv", *words, "--json")["max_lead"]) == ["AFP", "ratio"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["check", "nowhere.csv"], "No such file"),
        (["check", CLEAN, "--marker", "psa"], "no column “psa”"),
        (["check", CLEAN, "--transform", "sqrt"], "'none', 'log' or 'boxcox'"),
        (["check", CLEAN, "--design", "sampled"], "fraction of controls"),
        (["screen", CLEAN, "--fpr", 10], "between 0 and 1"),
        (["screen", CLEAN, "--folds", 11], "10 cases, too few for 11 folds"),
        (["screen", CLEAN, "--rule", "bayes", "--priors", CLEAN], "not valid JSON"),
        (["apply", CLEAN, CLEAN], "not written by Sojourn"),
        (["threshold", "--mean", 0, "--between", 1, "--within", 0], "Within-person variance"),
        (["overdiagnosis", "--preset", "inoue", "--lives", 10**9], "Simulated lives"),
        (["replicate", "--presets", "--cohorts", 5], "cohorts 5 would change nothing"),
        (["overdiagnosis", "--fit", "nowhere"], "no fit in nowhere"),
    ],
)
def test_bad_input_exits_2_with_its_cause(run, words, message):
    assert message in run(*words, code=2)
