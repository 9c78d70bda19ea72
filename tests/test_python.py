"""What a Python user gets from `sojourn.engine`."""

import inspect
import pickle

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest

from sojourn import engine
from sojourn.engine.cli.parser import execute
from sojourn.engine.figures.base import BLUE

pytestmark = pytest.mark.filterwarnings("ignore::sojourn.engine.base.errors.ConvergenceWarning")

SHORT = {"chains": 2, "draws": 100}


@pytest.fixture(scope="module")
def visits():
    men = engine.example("prostate").query("id <= 150")
    return men.assign(id="man-" + men.id.astype(str), other=np.random.default_rng(1).lognormal(0, 0.3, len(men)))


@pytest.fixture(scope="module")
def cohort(visits):
    return engine.load(visits, "cohort", markers=["PSA", "other"])


@pytest.fixture(scope="module")
def results(cohort):
    history = engine.fit_natural_history(cohort, marker="PSA", **SHORT)
    return {
        "screen": engine.screen(cohort, ["bayes:PSA", "fixed", "peb"], folds=2, cutoffs={"PSA": 4}, horizon=5, **SHORT),
        "panel": engine.fit_multimarker(cohort, **SHORT),
        "history": history,
        "compare": engine.compare(cohort, ["M7.1", "M7.2"], marker="PSA", **SHORT),
        "priors": engine.check_priors(history),
        "overdiagnosis": engine.overdiagnosis(history, ages=[70], lives=10_000),
        "programmes": engine.programmes([(50, 70, 2, "fixed", 4)], lives=10_000),
        "frontier": engine.frontier(intervals=[4], tried_rules=["fixed"], lives=10_000),
        "outlook": engine.outlook([(60, 1.1), (66, 3.9)]),
        "replicate": engine.replicate(cohorts=2),
    }


def tables_of(result):
    names = ["table", "differences", "roc", "summary", "draws", "people", "checks", "signals"]
    return {name: getattr(result, name) for name in names if hasattr(type(result), name)}


def test_a_repr_is_short_and_names_no_one(results, cohort, visits):
    rule = engine.freeze(cohort, "peb-panel")
    for result in [*results.values(), cohort, rule, engine.apply(rule, visits), engine.report(cohort, folds=2)]:
        assert 20 < len(repr(result)) < 2_500
        assert "man-" not in repr(result) + str(result)


def test_every_figure_is_plotly_and_shows_something(results, visits):
    arguments = {"id": visits.query("status == 1").id.iloc[0], "parameter": None, "marker": "PSA"}
    plots = [(one, name) for one in results.values() for name in dir(type(one)) if name.startswith("plot")]
    assert len(plots) >= 20
    for result, name in plots:
        needs = [
            key for key, one in inspect.signature(getattr(result, name)).parameters.items() if one.default is one.empty
        ]
        figure = getattr(result, name)(*(arguments[key] or result.summary.index[0] for key in needs))
        assert isinstance(figure, go.Figure)
        assert any(len(trace.x) for trace in figure.data if trace.x is not None), name


def test_every_result_saves_and_loads_and_holds_people_only_if_asked(results, tmp_path):
    for name, result in results.items():
        is_fit = hasattr(result, "posterior")
        result.save(tmp_path / name, **{"per_person": True} if is_fit else {})
        loaded = engine.load_result(tmp_path / name)
        assert (type(loaded), loaded.settings) == (type(result), result.settings)
        assert tables_of(result)
        for part, table in tables_of(result).items():
            pd.testing.assert_frame_equal(getattr(loaded, part), table, obj=f"{name}.{part}")
        result.save(tmp_path / name)
    assert [path for path in tmp_path.rglob("*") if path.is_file() and b"man-" in path.read_bytes()] == []
    assert sorted(path.name for path in (tmp_path / "panel").iterdir()) == ["draws.csv", "fit.json"]
    with pytest.raises(engine.InputError, match="without its people"):
        _ = engine.load_result(tmp_path / "panel").people


def test_the_figures_lead_with_the_rule_that_the_headline_is_about(cohort):
    result = engine.screen(cohort, folds=1, resamples=20)
    assert "PEB on PSA flags" in result.findings[0]
    for figure in (result.plot_roc(), result.plot_by_lag()):
        assert [one.name for one in figure.data if one.showlegend and one.line.color == BLUE][-1] == "PEB on PSA"
    with pytest.raises(engine.InputError, match="measure"):
        result.plot_by_lag("AUROC")


def test_a_rule_whose_history_cannot_be_capped_has_no_curve_of_it(results):
    with pytest.raises(engine.InputError, match="no such curve"):
        results["screen"].plot_history("Bayesian rule on PSA")


def test_a_screening_result_is_pickled_without_its_people(cohort):
    result = engine.screen(cohort, folds=1, resamples=20)
    assert b"man-" not in (pickled := pickle.dumps(result))
    assert pickle.loads(pickled).table.equals(result.table)
    assert len(result.scores)


def test_a_fit_and_a_preset_are_not_mixed(results):
    with pytest.raises(engine.InputError, match="preset"):
        engine.overdiagnosis(results["history"], preset="inoue", lives=10_000)


def test_a_report_from_earlier_settings_records_how_its_own_cohort_was_read(cohort, visits, tmp_path):
    (file := tmp_path / "settings.json").write_text(engine.report(cohort, folds=1).settings.model_dump_json())
    other = engine.load(visits, markers=["PSA"])
    recorded = engine.report(other, settings=file).settings
    assert (recorded.cohort.columns, recorded.cohort.design) == (other.columns, other.cohort.design)
    assert recorded.screen.folds == 1


def test_arviz_finds_the_same_draws(results):
    fit = results["panel"]
    drawn = fit.to_arviz().posterior["lead_mean"].sel(marker="PSA", chain=1)
    assert drawn.to_numpy().tolist() == fit.draws.query("chain == 2")["lead_mean[PSA]"].tolist()


def test_load_warns_of_rows_that_it_sets_aside(visits):
    with pytest.warns(engine.SetAsideWarning, match="1 row"):
        cohort = engine.load(visits.assign(age=visits.age.mask(visits.index == 3)), markers=["PSA"])
    assert cohort.counts["visits"] == len(visits) - 1
    assert len(engine.check(cohort)) > 0


def test_a_rule_for_one_marker_refuses_two(cohort):
    with pytest.raises(engine.InputError, match="PEB takes one marker"):
        engine.freeze(cohort, "peb", ["PSA", "other"])
    with pytest.raises(engine.InputError, match="PEB takes one marker"):
        engine.freeze(cohort, "peb:")
    with pytest.raises(engine.InputError, match="names its markers already"):
        engine.freeze(cohort, "peb:PSA", ["other"])


def test_a_rule_asks_only_for_the_columns_that_it_uses(visits):
    cohort = engine.load(visits.assign(site=visits.id.str.len() % 2), markers=["PSA"], covariates=["site"])
    rule = engine.freeze(cohort, "fixed", covariates=["site"])
    flags = engine.apply(rule, visits[["id", "age", "PSA"]]).table.flag
    assert flags.sum() == (rule.cutoff < visits.PSA).sum() > 0
    with pytest.raises(engine.InputError, match="site"):
        engine.apply(engine.freeze(cohort, "peb", covariates=["site"]), visits[["id", "age", "PSA"]])


def test_a_typed_limit_outranks_the_one_in_the_priors(cohort):
    assert engine.fit_multimarker(cohort, {"max_lead": 3}, **SHORT).setup.max_lead == 3
    assert engine.fit_multimarker(cohort, {"max_lead": 3}, max_lead=2, **SHORT).setup.max_lead == 2


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--folds", "60"], "too few for 60 folds"),
        (["--folds", "1000"], "100"),
        (["--settings", "settings.json", "--fpr", "0.2"], "decides"),
        (["--model", "M6"], "--fit natural-history"),
        (["--fit", "natural-history", "--compare-model", "M6"], "--fit comparison"),
        (["--check-priors"], "no priors to check"),
        (["--marker", "negative", "--scale", "log"], "negative"),
    ],
)
def test_a_report_that_cannot_be_made_is_refused_and_leaves_no_file(visits, tmp_path, capsys, options, cause):
    visits.drop(columns="other").assign(negative=visits.PSA - 1).to_csv(file := tmp_path / "men.csv", index=False)
    assert execute(["report", str(file), "--out", str(tmp_path / "report.html"), *options]) == 2
    assert cause in capsys.readouterr().err.splitlines()[-1]
    assert not (tmp_path / "report.html").exists()
