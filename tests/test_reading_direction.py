from dataclasses import replace

import numpy as np
import pytest

from sojourn import engine
from sojourn.engine.cli.parser import execute
from sojourn.engine.cohort.direction import DirectionQuestion, require_directions

from .helpers import small_study


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    study = small_study(1, people=150, cases=60)
    study.assign(a=1 / study.a).to_csv(path := tmp_path_factory.mktemp("direction") / "study.csv", index=False)
    return path


def test_python_asks_and_takes_either_answer(file):
    with pytest.raises(engine.InputError, match=r"^“a” seems to fall .*falls=… or rises=…"):
        engine.load(file, markers=["a", "b"])
    assert engine.load(file, markers=["a", "b"], falls=["a"]).cohort.marker("a").falls
    assert not engine.load(file, markers=["a", "b"], rises=["A"]).cohort.marker("a").falls
    with pytest.raises(engine.InputError, match="cannot both"):
        engine.load(file, markers=["a"], falls=["a"], rises=["a"])


def test_the_command_line_asks_and_takes_either_answer(file, capsys):
    words = ["screen", str(file), "--marker", "a", "--rule", "fixed", "--folds", "1"]
    assert execute(words) == 2
    assert "(--falls or --rises)" in capsys.readouterr().err
    assert [execute([*words, answer, "a"]) for answer in ("--falls", "--rises", "--falling")] == [0, 0, 0]


def test_a_fall_that_only_each_persons_history_shows_is_asked_about(liver):
    offsets = np.random.default_rng(1).lognormal(0, 4, len(liver.ids))[liver.person, None]
    with pytest.raises(DirectionQuestion, match="“AFP”"):
        require_directions(replace(liver, results=offsets / liver.results), ["DCP"])


def test_noise_is_almost_never_asked_about(liver):
    rng, asked = np.random.default_rng(1), 0
    for _ in range(300):
        levels = rng.normal(0, 0.9, (len(liver.ids), 2))[liver.person]
        try:
            require_directions(replace(liver, results=np.exp(rng.normal(levels, 0.4)).round()), ())
        except DirectionQuestion:
            asked += 1
    assert asked <= 3


@pytest.mark.parametrize(
    ("name", "falling"), [("pbc", ["albumin"]), ("prothro", ["pro"]), ("renal", ["gfr", "haematocrit"])]
)
def test_real_markers_that_fall_are_asked_about_and_no_others(reference, name, falling):
    with pytest.raises(DirectionQuestion) as question:
        engine.load(reference / "cohorts" / f"{name}.csv")
    assert question.value.markers == falling
