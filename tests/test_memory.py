import tracemalloc
from copy import deepcopy
from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from sojourn.engine.analyses.screen import screen
from sojourn.engine.analyses.study import ScreenSettings, Study
from sojourn.engine.base import memory as memories
from sojourn.engine.base.errors import InputError
from sojourn.engine.base.memory import Memory, bytes_of, keeps
from sojourn.engine.cohort.data import Design
from sojourn.engine.examples import EXAMPLES, example_or_itself, is_example
from sojourn.engine.workspace import store
from sojourn.engine.workspace.folder import DataFolder

MB = 10**6


def test_shared_arrays_count_once_and_things_that_grow_count_in_full():
    memory, shared = Memory.holding(10 * MB), np.zeros(6 * MB, np.uint8)
    kept = [memory.remember((i,), lambda i=i: [shared[i:]]) for i in range(3)]
    memory.remember((0,), list)
    memory.trim()
    assert len(memory.room.kept) == 3
    kept[1].append(np.zeros(5 * MB, np.uint8))
    memory.trim()
    assert list(memory.room.kept) == [(2,), (0,)]


def test_a_study_is_weighed_as_what_it_really_holds(liver):
    screen(Study(ScreenSettings(resamples=20), liver))  # imports, and what the cohort itself keeps
    tracemalloc.start()
    screen(study := Study(ScreenSettings(), liver))
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    bytes_of(liver, seen := set())
    assert bytes_of(study.memory.room.kept, seen) == pytest.approx(held, rel=0.15)


def test_work_that_is_called_off_is_not_begun_and_holds_no_one_up():
    def refuse():
        raise TimeoutError

    memory = Memory.holding(MB)
    with pytest.raises(TimeoutError):
        replace(memory, check=refuse).remember(("new",), partial(pytest.fail, "begun"))
    assert memory.remember(("new",), lambda: 2) == 2


def test_only_an_exact_copy_of_an_example_is_taken_for_it(tmp_path):
    workspace, example = DataFolder.open(tmp_path).workspace("mine"), EXAMPLES["liver"]
    copy = workspace.cohort(workspace.add_cohort("Liver", example.read(), b"", simulated=True).id)
    assert (is_example(copy), is_example(example_or_itself(copy))) == (False, True)
    for other in (replace(copy, results=copy.results + 1e-9), replace(copy, design=Design(kind="matched"))):
        assert example_or_itself(other) is other


def test_things_out_of_use_keep_their_weight_and_what_they_share_counts_once(monkeypatch):
    monkeypatch.setattr(memories, "_IN_HAND", 0)
    memory = Memory.holding(10 * MB)
    for i in range(20):
        shared = memory.remember(("shared",), lambda: np.zeros(6 * MB, np.uint8))
        memory.keep((i,), [shared, np.zeros(MB, np.uint8)])
        memory.trim()
    assert set(memory.room.kept) == {("shared",), (16,), (17,), (18,), (19,)}


def test_only_so_many_answers_are_kept():
    class Doubler:
        @keeps(2)
        def of(self, number):
            asked.append(number)
            return 2 * number

    asked, doubler = [], Doubler()
    assert [doubler.of(number) for number in (1, 2, 1, 3, 3, 1)] == [2, 4, 2, 6, 6, 2]
    assert asked == [1, 2, 3, 1]


def test_a_deep_copy_of_a_result_still_has_its_people(liver):
    result = screen(Study(ScreenSettings(rules=["fixed:AFP"], folds=1, resamples=20), liver))
    assert deepcopy(result).participants.equals(result.participants)


def test_work_that_is_called_off_stops_waiting_for_anothers():
    answers = iter([None, TimeoutError])

    def check():
        if refusal := next(answers):
            raise refusal

    def wait_for_this_very_work():
        with pytest.raises(TimeoutError):
            replace(memory, check=check).remember(("slow",), list)
        return 1

    memory = Memory.holding(MB)
    assert memory.remember(("slow",), wait_for_this_very_work) == 1


def test_the_servers_room_follows_what_other_visitors_add_and_delete(tmp_path, monkeypatch):
    mine, theirs = map(DataFolder.open(tmp_path).workspace, ("mine", "theirs"))
    mine.require_room()
    stored = theirs.add_cohort("Liver", EXAMPLES["liver"].read(), b"")
    monkeypatch.setattr(store, "MOST_BYTES_IN_ALL", theirs.size)
    with pytest.raises(InputError, match="is full"):
        mine.require_room(1)
    theirs.delete(type(stored), stored.id)
    mine.require_room(1)
