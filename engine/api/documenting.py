"""The keywords of Python's functions are documented by the records that they fill."""

import inspect
import warnings
from collections.abc import Callable
from typing import Protocol, TypeVar

from ..base.errors import ConvergenceWarning, MisfitWarning
from ..base.record import Settings
from ..base.words import NOT_CONVERGED

Function = TypeVar("Function", bound=Callable[..., object])
_SHARED = {
    "cohort": "What `load` gave.",
    "validation": "A second cohort to judge the rules on, in place of cross-validation.",
    "fit": "A natural-history fit, or the folder that it was saved to. By default, the preset.",
    "life_table": "A DataFrame or a file with the columns `age` and `qx`. By default, the US table of 2014.",
    "scheduler": "The address of a Dask cluster to run on. Patient data is sent to it.",
}


def documented(*kinds: type[Settings], **own: str) -> Callable[[Function], Function]:
    """Adds a line on each argument to a function's docstring. `own` has those that are not in the records."""

    def decorate(function: Function) -> Function:
        lines = _SHARED.copy()
        for kind in reversed(kinds):
            for name, option in kind.options().items():
                choices = f"One of {', '.join(option.choices)}" if option.choices else ""
                lines[name] = ". ".join(filter(None, [option.title, option.help.removesuffix("."), choices])) + "."
        arguments = "".join(f"\n    {name}: {(lines | own)[name]}" for name in inspect.signature(function).parameters)
        summary, example, rest = str(inspect.getdoc(function)).partition("\n\nExample:")
        function.__doc__ = f"{summary}\n\nArgs:{arguments}{example}{rest}"
        return function

    return decorate


class _Doubtful(Protocol):
    @property
    def converged(self) -> bool: ...


Checked = TypeVar("Checked", bound=_Doubtful)


def trusted(result: Checked) -> Checked:
    """The same result, with a warning if its chains have not converged, or its model does not fit."""
    if not result.converged:
        warnings.warn(NOT_CONVERGED, ConvergenceWarning, stacklevel=3)
    if misfit := getattr(result, "misfit", ""):
        warnings.warn(misfit, MisfitWarning, stacklevel=3)
    return result
