"""Opening whatever an analysis saved."""

import json
from contextlib import suppress
from pathlib import Path

from ..base.errors import InputError
from ..base.files import parse_record
from ..screening.frozen import FrozenRule
from .comparison import Comparison
from .fit import Fit, read_fit_file
from .frontier import Frontier
from .plan import Plan
from .population import Overdiagnosis, PersonOutlook
from .prior_check import FITS, PriorCheck
from .programmes import Programmes
from .replication import Replication
from .result import Result
from .screen import Screening

_KINDS: list[type[Result | FrozenRule]] = [
    *(Screening, FrozenRule, Comparison, PriorCheck, Plan),
    *(Overdiagnosis, Programmes, Frontier, PersonOutlook, Replication),
]


def load_fit(folder: Path) -> Fit:
    return FITS[read_fit_file(folder).settings.kind].load(folder)


def given_fit(fit: Fit | str | Path | None) -> Fit | None:
    """As the doors take one: a fit, its folder, or none."""
    return load_fit(Path(fit)) if isinstance(fit, str | Path) else fit


def load_saved(path: Path) -> Fit | Result | FrozenRule:
    if path.is_dir():
        return load_fit(path)
    content = path.read_bytes()
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        kind = {one.model_fields["kind"].default: one for one in _KINDS}[json.loads(content)["kind"]]
        return parse_record(content, kind, path.name)
    raise InputError(f"{path.name} is damaged, or is not a result that Sojourn saved.")
