import io
import random
import re
import shutil
import zipfile

import numpy as np
import pytest

from sojourn.engine.analyses.held_out import HeldOutSettings
from sojourn.engine.analyses.study import ScreenSettings
from sojourn.engine.base.errors import InputError
from sojourn.engine.cohort.data import Design
from sojourn.engine.multimarker.model import MultimarkerSettings
from sojourn.engine.screening.frozen import FrozenRule
from sojourn.engine.screening.rules import RuleSettings
from sojourn.engine.workspace import jobs, store
from sojourn.engine.workspace.archive import export, import_archive, to_export
from sojourn.engine.workspace.folder import DataFolder
from sojourn.engine.workspace.records import Job, StoredCohort, StoredRule

from .helpers import LONG, read, run_now, small_study

BRIEF = MultimarkerSettings(chains=1, draws=20)


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    workspace = DataFolder.open(tmp_path_factory.mktemp("data")).workspace("mine")
    cohort = workspace.add_cohort(
        "Small", read(source := small_study(1).to_csv(index=False).encode(), covariates=["weight"]), source
    )
    run_now(workspace, cohort.id, BRIEF)
    run_now(workspace, cohort.id, HeldOutSettings(screen=ScreenSettings.of(BRIEF), rule="bayes:a"), cohort.id)
    workspace.add(
        StoredRule(
            name="Rule",
            frozen=FrozenRule.freeze(RuleSettings(kind="peb", markers=["a"]), workspace.cohort(cohort.id), 0.1),
        )
    )
    return workspace, b"".join(export(workspace, to_export(workspace)))


def imported(tmp_path, content):
    (file := tmp_path / "export.zip").write_bytes(content)
    workspace = DataFolder.open(tmp_path / "data").workspace("theirs")
    import_archive(workspace, file)
    return workspace


def rezipped(content, change):
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(result := io.BytesIO(), "w") as new:
        for name, data in change({name: old.read(name) for name in old.namelist()}).items():
            new.writestr(name, data)
    return result.getvalue()


def with_arrays(members, **changes):
    name = next(name for name in members if name.endswith("cohort.npz"))
    arrays = dict(np.load(io.BytesIO(members[name])))
    np.savez(content := io.BytesIO(), **arrays | {key: change(arrays[key]) for key, change in changes.items()})
    return members | {name: content.getvalue()}


def test_an_export_comes_back_whole_under_new_ids_and_can_be_imported_twice(exported, tmp_path):
    (mine, content), theirs = exported, imported(tmp_path, exported[1])
    (old,), (new,) = mine.all(StoredCohort), theirs.all(StoredCohort)
    assert (new.id != old.id, new.replace(id=old.id)) == (True, old)
    np.testing.assert_equal(vars(theirs.cohort(new.id)), vars(mine.cohort(old.id)))
    before, after = (jobs.result_of(one, one.jobs_of(cohort.id)[-1]) for one, cohort in ((mine, old), (theirs, new)))
    np.testing.assert_equal(vars(after.posterior), vars(before.posterior))
    assert theirs.all(StoredRule)[0].frozen == mine.all(StoredRule)[0].frozen
    assert {job.validation_id for job in theirs.all(Job)} == {None, new.id}
    assert len(imported(tmp_path, content).all(Job)) == 4
    theirs.delete(StoredCohort, new.id)
    assert (len(theirs.all(StoredCohort)), len(theirs.all(Job))) == (1, 2)


def test_reading_a_file_again_leaves_the_first_cohort_and_its_fits_alone(exported, tmp_path):
    workspace = imported(tmp_path, exported[1])
    (first,) = workspace.all(StoredCohort)
    second = workspace.add_cohort(
        first.name, read(small_study(1), markers=["b"]).with_design(Design(kind="matched")), b""
    )
    assert (workspace.get(StoredCohort, first.id), len(workspace.jobs_of(first.id)), workspace.jobs_of(second.id)) == (
        first,
        2,
        [],
    )


@pytest.mark.parametrize(
    "change",
    [
        lambda members: members | {"../outside": b"x"},
        lambda members: members | {"sojourn.json": b'{"format": 3}'},
        lambda members: with_arrays(members, person=lambda person: person + 1),
        lambda members: with_arrays(members, ids=lambda ids: ids.astype(object)),
    ],
    ids=["a path outside", "a newer format", "an index out of range", "a pickle"],
)
def test_a_bad_export_adds_nothing(exported, tmp_path, change):
    def unsealed(members):
        return change({name: data for name, data in members.items() if not re.match("rules|.*checksums", name)})

    with pytest.raises(InputError, match=r"damaged|newer Sojourn"):
        imported(tmp_path, rezipped(exported[1], unsealed))
    assert [path.name for path in (tmp_path / "data").rglob("*") if path.is_file()] == []


def test_the_healthy_rest_of_a_damaged_export_is_imported(exported, tmp_path):
    (file := tmp_path / "export.zip").write_bytes(content := exported[1])
    with zipfile.ZipFile(file) as archive:
        starts = [one.header_offset for one in archive.infolist() if one.filename.endswith(("draws.csv", "cohort.npz"))]
    spoiled = bytearray(content)
    for start in starts:
        spoiled[start + 200] ^= 1
    file.write_bytes(spoiled)
    things, (damage,) = import_archive(DataFolder.open(tmp_path / "data").workspace("theirs"), file)
    assert [one.noun for one in things] == ["cohort", "fit", "rule"]
    assert damage.endswith("is damaged, in its file draws.csv.")


def test_a_mangled_export_is_imported_or_refused(exported, tmp_path):
    rng, refused = random.Random(1), 0

    def mangle(data):
        at = rng.randrange(min(len(data), rng.choice([200, 10**9])))
        return (
            data[:at]
            + rng.choice([b"", b"9", b"-", b'"', b"1e999", rng.randbytes(3)])
            + data[at + rng.choice([1, 1, 3, 10**9]) :]
        )

    for i in range(tries := 6000 if LONG else 50):
        content = (
            mangle(exported[1])
            if i % 5 == 0
            else rezipped(exported[1], lambda all: all | {(name := rng.choice(list(all))): mangle(all[name])})
        )
        try:
            workspace = imported(tmp_path, content)
        except InputError:
            refused += 1
        else:
            for cohort in workspace.all(StoredCohort):
                assert workspace.cohort(cohort.id).counts == cohort.counts
            assert all(jobs.result_of(workspace, job) for job in workspace.all(Job))
            refused += len(workspace.all(Job)) < 2
            shutil.rmtree(workspace.path)
    assert tries / 3 < refused < tries


@pytest.mark.parametrize(
    ("limit", "message"),
    [("MOST_BYTES_PER_WORKSPACE", "A workspace holds up to"), ("MOST_BYTES_IN_ALL", "This server holds up to")],
)
def test_a_full_workspace_refuses_more_and_keeps_what_it_has(exported, tmp_path, monkeypatch, limit, message):
    workspace = imported(tmp_path, exported[1])
    monkeypatch.setattr(store, limit, size := workspace.size + 10_000)
    with pytest.raises(InputError, match=message):
        imported(tmp_path, exported[1])
    with pytest.raises(InputError, match=message):
        workspace.add_cohort("More", read(small_study(2)), b"")
    assert workspace.size == size - 10_000
