"""Whatever is done to a file, it gives a cohort or a message. SOJOURN_LONG_TESTS tries many more."""

import random
import re
from collections import Counter
from datetime import date

import numpy as np
import pytest

from sojourn.engine.base.errors import InputError
from sojourn.engine.cohort.template import TEMPLATE

from .helpers import LONG, read
from .samples import INPUTS, NAMES, PEOPLE, TYPED
from .workbooks import packed, parts, workbook

TRIES = 10_000 if LONG else 120
PIECES = [
    *(bytes([byte]) for byte in b"\"',;\t|\n\r\0\xff-.<0 "),
    *b"NA|1e308|1e-320|-5|1,234|99999999999|4294967295|31/02/2020|01/02/03|9999-12-31|0001-01-01|Total|id|age|sex".split(b"|"),
    *("birth|stage|test|result|unit|date_1|afp_2|days|(column 1)|(visit "
        "number)|case|XFD1048576|A0|٣|²|İ").encode().split(b"|"),
    b"",
    b"x" * 300,
]  # fmt: skip
OPTIONS = [{}] * 6 + [
    {"date_order": "dmy", "case": "ja"},
    {"decimal": "comma"},
    {"layout": "wide"},
    {"layout": "results"},
    {"similar_ids": "same", "no_outcomes": True},
    {"age": "end", "age_kind": "birth"},
    {"age": "status", "age_kind": "entry", "covariates": ["end"]},
]


def damaged(rng, data):
    for _ in range(rng.choice([1, 1, 2, 5])):
        words = list(re.finditer(rb"[\w./-]+", data[: rng.choice([80, len(data)])]))
        if words and rng.random() < 0.6:
            word = rng.choice(words)
            if rng.random() < 0.3:
                data = data.replace(word[0], rng.choice(PIECES))
                continue
            start, end = word.span()
        else:
            start = rng.randrange(len(data) + 1)
            end = start + rng.choice([0, 0, 1, 20, len(data)])
        data = data[:start] + rng.choice(PIECES) + data[end:]
    return data


def text_file(rng):
    path = rng.choice([*sorted(INPUTS.glob("*.csv")), None])
    data, people = path.read_bytes()[: rng.choice([300, 2000])] if path else TEMPLATE, None
    data = data[: data.rindex(b"\n")]
    if path and path.name == "lab-results.csv":
        people = PEOPLE.encode()
        if rng.random() < 0.5:
            return data, damaged(rng, people)
    return damaged(rng, data), people


def workbook_file(rng):
    rows = [list(row) for row in [NAMES, *TYPED[: rng.choice([1, 25])]]]
    if rng.random() < 0.4:
        rng.choice(rows)[rng.randrange(5)] = rng.choice([None, "", "x", -1, 1e300, float("nan"), date(9999, 12, 31)])
        return workbook(Visits=rows, Empty=[]), None
    if rng.random() < 0.3:
        return damaged(rng, workbook(Visits=rows)), None
    files = parts(Visits=rows)
    name = rng.choice([*files, *["xl/worksheets/1.xml"] * 6])
    return packed(files | {name: damaged(rng, files[name].encode())}), None


@pytest.mark.parametrize("make", [text_file, workbook_file])
def test_a_damaged_file_gives_a_cohort_or_a_message(make):
    seen = Counter()
    for seed in range(TRIES):
        rng = random.Random(seed)
        content, people = make(rng)
        try:
            cohort = read(content, people=people, **rng.choice(OPTIONS)).cohort
        except InputError:
            seen["refused"] += 1
            continue
        seen["read"] += 1
        assert np.isfinite(cohort.time).all(), seed
        assert (cohort.lag >= 0).all(), seed
        assert np.isfinite(cohort.results).any(axis=1).all(), seed
        assert "" not in cohort.ids, seed
    assert min(seen["read"], seen["refused"]) > TRIES / 20
