"""What the results of all analyses share."""

from abc import abstractmethod
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import pandas as pd
from pydantic import ConfigDict

from .. import __version__
from ..base.files import Stored, write_record, write_whole
from ..base.record import Settings
from ..base.running import Runner
from ..base.words import NOT_CONVERGED

_ROWS_SHOWN = 12


class Result(Stored):
    """Settings, and the numbers that they gave, with no one's ID or visits. It also answers for its `table`."""

    model_config = ConfigDict(allow_inf_nan=True, ser_json_inf_nan="strings")

    version: str = __version__
    converged: bool = True

    @property
    @abstractmethod
    def table(self) -> pd.DataFrame:
        """The main numbers."""

    @abstractmethod
    def describe(self) -> str:
        """What was done, in a sentence."""

    def save(self, path: str | Path) -> None:
        """As one JSON file, which `load_result` opens."""
        write_record(Path(path), self)

    @property
    def _brief(self) -> pd.DataFrame:
        """What it prints of its table."""
        return self.table

    def __repr__(self) -> str:
        table = self._brief.to_string(max_rows=_ROWS_SHOWN, max_cols=8, float_format="{:.3f}".format)
        return "\n".join(filter(None, [self.describe(), "" if self.converged else NOT_CONVERGED, table]))

    __str__ = __repr__

    def __getitem__(self, key: Any) -> Any:
        return self.table[key]

    def __len__(self) -> int:
        return len(self.table)

    if not TYPE_CHECKING:  # or no misspelt name would be noticed

        def __getattr__(self, name):
            if name.startswith("_") or name in ("table", "keys"):
                return super().__getattr__(name)
            return getattr(self.table, name)


class Reported(Result):
    """A result that makes a report of its own, with no cohort."""

    @abstractmethod
    def html(self) -> bytes:
        """One file that needs no server and no network."""

    def save_report(self, path: str | Path) -> None:
        """As HTML."""
        write_whole(Path(path), self.html())


class JobKind(NamedTuple):
    """An analysis that is slow enough to run in the background, and whose result is kept.

    If the job has a second cohort, each function also gets that, as `validation`. If it has none, they get none.
    """

    settings: type[Settings]  # its `kind` names the job
    name: Callable[..., str]  # (settings, cohort): one that tells it from others of its kind
    check: Callable[..., object]  # (settings, cohort): quickly raises whatever is wrong with them
    run: Callable[..., Any]  # (settings, cohort, runner): a result, with `converged`
    store: Callable[[Any, Path, Runner], None]  # (result, folder, runner)
    load: Callable[..., Any]  # (folder, settings, cohort): the result; raises if it is not whole
    noun: str = "fit"  # only a fit has chains to converge
