"""The facts that hold for a whole person: who they are, their outcome, its time and stage, and their age."""

import re
import unicodedata
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..base.arrays import Floats, Ints, Texts
from ..base.errors import InputError, quoted
from . import cells, grammar
from .cells import BLANK, Column, Question
from .columns import Columns
from .data import LOCALIZED, METASTATIC, OLDEST_AGE, UNKNOWN_STAGE
from .grammar import MISSING

CASE, COMPETING, CONTROL, OTHER = 1.0, 0.5, 0.0, -1.0
STATUS_WORDS = dict.fromkeys(("1", "yes", "y", "true", "case"), CASE) | dict.fromkeys(
    ("0", "no", "n", "false", "control"), CONTROL
)
STAGE_WORDS = {"localized": LOCALIZED, "localised": LOCALIZED, "metastatic": METASTATIC, "unknown": UNKNOWN_STAGE}
SEX_WORDS = (
    dict.fromkeys(("m", "male", "man", "men", "männlich", "homme", "masculin", "masculino", "hombre"), "male")
    | dict.fromkeys(
        ("f", "w", "female", "woman", "women", "weiblich", "femme", "féminin", "femenino", "mujer"), "female"
    )
    | dict.fromkeys(("u", "unk", "unknown", *MISSING), "")
)
_ROUNDED_ID = re.compile(r"\d[.,]\d{1,5}E\+[1-9]\d")
_NO_OUTCOME = re.compile(r"(unknown|unk|not.known|missing|pending|lost|ltfu|indeterminate)(?![a-z])")
_NOUGHTS = re.compile(r"(?<=\d)([.,]0{1,20})?(e\+00)?$|(?<=[a-z])\.$")
AGE_SLACK_YEARS = 1.5  # ages in whole years drift by up to a year against the visit times


def word(text: str) -> str:
    """A status or stage as it is compared: in lower case, and `1` for `1.0`."""
    return _NOUGHTS.sub("", unicodedata.normalize("NFKC", text).strip().casefold())


def kind(text: str) -> str:
    """Its `word`, or BLANK for every way of saying nothing."""
    return BLANK if (found := word(text)) in MISSING else found


@dataclass(frozen=True, eq=False)
class People:
    """Who each row of the table belongs to. People are sorted by ID, so the order of rows changes nothing."""

    ids: Texts
    of_row: Ints

    @classmethod
    def from_ids(cls, ids: Column) -> "People":
        if (too_long := cells.where(ids, lambda text: len(text) > 100)).any():
            raise InputError(
                f"Column “{ids.name}” has IDs of over 100 characters: {cells.examples(ids, too_long)}. "
                "Check for a stray quotation mark, or choose another column."
            )
        if (rounded := cells.where(ids, _ROUNDED_ID.fullmatch)).any():
            raise InputError(
                f"Column “{ids.name}” has IDs that a spreadsheet has rounded: {cells.examples(ids, rounded)}. "
                "They no longer tell people apart. Export the file again, with that column as text."
            )
        of_row, names = pd.factorize(ids, sort=True)
        return cls(np.array(names, dtype=str), of_row)

    def reduce(self, values: Floats, how: str) -> Floats:
        """Each person's `min`, `max`, `mean`, `first` or `count` of the values that are not NaN."""
        if how in ("min", "max"):  # several times faster than pandas
            (np.fmin if how == "min" else np.fmax).at(found := np.full(len(self.ids), np.nan), self.of_row, values)
            return found
        return pd.Series(values).groupby(self.of_row).agg(how).to_numpy(dtype=float)

    def clash(self, values: Floats, column: Column, slack: float = 0) -> tuple[str, str] | None:
        """The ID of someone whose values differ, and the cells that show it."""
        differs = np.abs(values - self.reduce(values, "first")[self.of_row]) > slack
        if not differs.any():
            return None
        person = self.of_row[differs.argmax()]
        pair = [((self.of_row == person) & ~np.isnan(values)).argmax(), differs.argmax()]
        return self.ids[person], cells.examples(column, np.isin(np.arange(len(values)), pair))

    def constant(self, values: Floats, column: Column) -> Floats:
        """Each person's one value, which may be blank on some of their rows."""
        if clash := self.clash(values, column):
            raise InputError(
                f"Person “{clash[0]}” has two values in column “{column.name}”: {clash[1]}. Correct one of them."
            )
        return self.reduce(values, "first")


def _meanings(column: Column, columns: Columns) -> dict[str, float]:
    """What the user says that each status means."""
    stated = {CASE: columns.case, CONTROL: columns.control, COMPETING: columns.competing}
    present = {spell(text) for text in column.unique() for spell in (word, kind)}
    meanings: dict[str, float] = {}
    for code, texts in stated.items():
        for text in texts:
            if meanings.setdefault(word(text), code) != code:
                raise Question("case", f"“{text}” cannot have two meanings. Give it one.", "case", "control")
            if word(text) not in present:
                choices = quoted(one or BLANK for one in column.unique())
                raise InputError(f"Column “{column.name}” never says “{text}”. Choose among {choices}.")
    return meanings


def status_codes(column: Column, columns: Columns) -> Floats:
    """CASE, CONTROL, COMPETING or OTHER for each row, and NaN where the cell is blank."""
    case, control = (set(map(word, texts)) - {BLANK} for texts in (columns.case, columns.control))
    undecided = dict.fromkeys(filter(_NO_OUTCOME.match, map(word, column.unique())), OTHER)
    known = undecided | dict.fromkeys(MISSING, np.nan) | ({} if case or control else STATUS_WORDS)
    known |= _meanings(column, columns)
    others = cells.firsts(column, cells.where(column, lambda text: word(text) not in known))
    spellings = set(map(word, column[others]))
    rest = CONTROL if case and not columns.control else CASE if columns.control and not case else OTHER
    codes = cells.each(column, lambda text: known.get(word(text), rest))
    if not (case or columns.control) and (codes == OTHER).any():
        raise Question(
            "case",
            f"Column “{column.name}” has {cells.examples(column, cells.firsts(column, codes == OTHER))}. "
            "Say which value means a case and which a control.",
            "case",
            "control",
        )
    if rest == CONTROL and len(spellings) > 1 and any(map(grammar.words, spellings)):
        raise Question(
            "control",
            f"Column “{column.name}” also has {cells.examples(column, others)}. Say which of these mean a control, "
            "and whether another means a case.",
            "control",
            "case",
        )
    return codes


def turns_on_last_row(people: People, codes: Floats, time: Floats) -> bool:
    """Whether this is the start-stop layout, in which a person is a control on every row but that of their event."""
    several = people.reduce(codes, "count") > 1
    says_event = (codes > CONTROL) & several[people.of_row]
    on_last_row = time == people.reduce(time, "max")[people.of_row]
    throughout = several & (people.reduce(codes, "min") > CONTROL)
    return bool(says_event.any() and on_last_row[says_event].all() and not throughout.any())


def stages(people: People, column: Column) -> Ints:
    known = dict.fromkeys(MISSING, np.nan) | STAGE_WORDS
    codes = cells.each(column, lambda text: known.get(word(text), -1))
    if (codes < 0).any():
        raise Question(
            "read_as",
            f"Column “{column.name}” has {cells.examples(column, cells.firsts(column, codes < 0))}. "
            "Say whether each is to be read as localized, metastatic or missing.",
            *cells.reading_as(column, codes < 0, "localized", "metastatic", "missing"),
        )
    return np.nan_to_num(people.constant(codes, column), nan=UNKNOWN_STAGE).astype(np.int64)


def sexes(column: Column) -> Column:
    """`male`, `female` or empty. Anything else, such as a code, stays a group of its own."""
    known = SEX_WORDS
    if {"h", "m"} <= set(map(word, column.unique())):  # hombre and mujer
        known = known | {"h": "male", "m": "female"}
    return cells.rewritten(column, lambda text: known.get(word(text), word(text)))


def births(people: People, column: Column, age: Floats, time: Floats) -> Floats:
    """Each person's time of birth, from their ages at the visits."""
    impossible = (age < 0) | (age > OLDEST_AGE)
    if impossible.any():
        raise Question(
            "age_kind",
            f"In column “{column.name}”, {cells.examples(column, impossible)} would make someone "
            f"{age[impossible][0]:,.0f} "
            "years old at a visit. Give ages in years, or say what the column holds.",
            "age",
            "entry_age",
            "birth",
        )
    if clash := people.clash(time - age, column, AGE_SLACK_YEARS):
        raise Question(
            "age_kind",
            f"The ages of person “{clash[0]}” do not advance with the visit times: column “{column.name}” has "
            f"{clash[1]}. "
            "Say that it is the age at the first visit, or what unit the times are in.",
            "entry_age",
            "time_unit",
        )
    return people.reduce(time - age, "mean")
