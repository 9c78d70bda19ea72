"""Damaged files are named, mended where they can be, and spoil nothing else. Deleting leaves no copy."""

import shutil

import numpy as np
import pytest

from sojourn import engine
from sojourn.engine.analyses.held_out import HeldOutSettings
from sojourn.engine.analyses.study import ScreenSettings
from sojourn.engine.base.errors import DamagedError
from sojourn.engine.multimarker.model import MultimarkerSettings
from sojourn.engine.workspace.archive import export, import_archive, to_export
from sojourn.engine.workspace.damage import find_damage
from sojourn.engine.workspace.folder import DataFolder
from sojourn.engine.workspace.jobs import result_of
from sojourn.engine.workspace.records import Job, StoredCohort, Upload

from .helpers import read, run_now, small_study

BRIEF = MultimarkerSettings(chains=2, draws=20)
SOURCES = {name: small_study(seed).to_csv(index=False).encode() for seed, name in enumerate(("First", "Second"))}


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    data = DataFolder.open(tmp_path_factory.mktemp("data"))
    workspace = data.workspace("mine")
    first, second = (workspace.add_cohort(name, read(source), source) for name, source in SOURCES.items())
    fit = run_now(workspace, first.id, BRIEF)
    judged = run_now(workspace, first.id, HeldOutSettings(screen=ScreenSettings.of(BRIEF), rule="bayes:a"), second.id)
    return data, {"first": first, "second": second, "fit": fit, "judged": judged}


@pytest.fixture
def things(original):
    return original[1]


@pytest.fixture
def workspace(original, tmp_path):
    return DataFolder(shutil.copytree(original[0].path, tmp_path / "data")).workspace("mine")


def cut(file):
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])


def flip(file):
    content = bytearray(file.read_bytes())
    content[len(content) // 2] ^= 1
    file.write_bytes(content)


def moved(workspace, tmp_path, cohort_id=None):
    """The names of what an export brings to another workspace, and any complaints."""
    (file := tmp_path / "export.zip").write_bytes(b"".join(export(workspace, to_export(workspace, cohort_id))))
    imported = import_archive(DataFolder.open(tmp_path / "other").workspace("theirs"), file)
    return {one.name for one in imported.things}, imported.damage


@pytest.mark.parametrize("spoil", [cut, flip, lambda file: file.unlink()], ids=["cut", "one bit", "gone"])
@pytest.mark.parametrize("name", ["draws.csv", "people.npz", "fit.json"])
def test_a_damaged_fit_is_named_and_left_out_of_an_export(workspace, things, tmp_path, name, spoil):
    fit = things["fit"]
    spoil(workspace.folder(Job, fit.id) / "result" / name)
    with pytest.raises(DamagedError, match=name):
        result_of(workspace, fit)
    assert [one.id for one in find_damage(workspace)] == [fit.id]
    assert moved(workspace, tmp_path) == ({"First", "Second", things["judged"].name}, [])


@pytest.mark.parametrize("name", ["cohort.npz", "audit.json", "checksums.json"])
def test_a_cohort_is_made_again_from_its_file(workspace, things, name):
    file = workspace.folder(StoredCohort, things["first"].id) / name
    before = file.read_bytes()
    cut(file)
    assert workspace.cohort(things["first"].id).counts == things["first"].counts
    assert (find_damage(workspace), len(file.read_bytes())) == ([], len(before))
    assert name == "checksums.json" or file.read_bytes() == before


def test_a_cohort_that_would_come_out_otherwise_is_not_put_in_its_place(workspace, things):
    first = things["first"]
    workspace.update(first.replace(columns=first.columns.replace(markers=first.columns.markers[::-1])))
    cut(workspace.folder(StoredCohort, first.id) / "cohort.npz")
    with pytest.raises(DamagedError, match=r"“First” is damaged, in its file cohort\.npz"):
        workspace.cohort(first.id)


def test_a_cohort_that_has_lost_only_its_file_still_works_and_moves(workspace, things, tmp_path):
    cut(workspace.folder(StoredCohort, things["second"].id) / "source")
    assert [one.usable for one in find_damage(workspace)] == [True]
    assert len(moved(workspace, tmp_path)[0]) == 4
    with pytest.raises(DamagedError, match="Upload the file again"):
        workspace.upload_again(things["second"].id)


@pytest.mark.parametrize("spoil", [cut, lambda file: file.unlink()], ids=["cut", "gone"])
def test_a_cohort_with_a_bad_manifest_is_listed_and_can_be_read_again_or_deleted(workspace, things, tmp_path, spoil):
    second = things["second"]
    spoil(workspace.folder(StoredCohort, second.id) / "manifest.json")
    DataFolder(tmp_path / "data").tidy()
    assert [one.id for one in find_damage(workspace)] == [second.id, things["judged"].id]
    assert moved(workspace, tmp_path) == ({"First", things["fit"].name}, [])
    upload = workspace.upload_again(second.id)
    assert (workspace.folder(Upload, upload.id) / "source").read_bytes() == SOURCES["Second"]
    workspace.delete(StoredCohort, second.id)
    assert find_damage(workspace) == []


def test_what_has_no_checksums_is_read_in_full(workspace, things):
    for file in list(workspace.path.rglob("checksums.json")):
        file.unlink()
    cut(workspace.folder(Job, things["fit"].id) / "result" / "people.npz")
    cut(workspace.folder(StoredCohort, things["second"].id) / "cohort.npz")
    assert {one.id for one in find_damage(workspace)} == {things[name].id for name in ("second", "fit", "judged")}


def test_a_saved_fit_that_is_cut_anywhere_is_refused(workspace, things, tmp_path):
    fit = result_of(workspace, things["fit"])
    fit.save(tmp_path, per_person=True)
    np.testing.assert_allclose(engine.load_result(tmp_path).posterior.draws, fit.posterior.draws)
    cut(tmp_path / "people.npz")
    with pytest.raises(DamagedError, match="arrays"):
        engine.load_result(tmp_path)
    lines = (tmp_path / "draws.csv").read_bytes().splitlines(keepends=True)
    for content in [*(b"".join(lines[:count]) for count in range(len(lines))), b"".join(lines)[:-4]]:
        (tmp_path / "draws.csv").write_bytes(content)
        with pytest.raises(DamagedError, match=r"draws\.csv"):
            engine.load_result(tmp_path)


def test_deleting_a_cohort_takes_what_it_names_and_every_copy_of_its_file(workspace, things):
    second = things["second"]
    abandoned, other = workspace.upload_again(second.id), workspace.upload_again(things["first"].id)
    assert [one.id for one in workspace.goes_with(StoredCohort, second.id)] == [things["judged"].id, abandoned.id]
    workspace.delete(StoredCohort, second.id)
    assert SOURCES["Second"] not in [file.read_bytes() for file in workspace.path.rglob("*") if file.is_file()]
    assert [one.id for kind in (Job, Upload) for one in workspace.all(kind)] == [things["fit"].id, other.id]


def test_a_cohorts_export_holds_all_its_fits_with_what_they_need(workspace, things, tmp_path):
    assert moved(workspace, tmp_path, things["second"].id) == ({"Second"}, [])
    shutil.rmtree(tmp_path / "other")
    assert moved(workspace, tmp_path, things["first"].id) == ({one.name for one in things.values()}, [])
