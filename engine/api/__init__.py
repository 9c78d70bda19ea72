"""Sojourn from Python: all that `sojourn.engine` offers. See docs/python.md."""

from ..analyses.comparison import Comparison
from ..analyses.freeze import Applied
from ..analyses.frontier import Frontier
from ..analyses.multimarker import MultimarkerFit
from ..analyses.natural_history import NaturalHistoryFit
from ..analyses.plan import Plan
from ..analyses.population import Overdiagnosis, PersonOutlook
from ..analyses.prior_check import PriorCheck
from ..analyses.programmes import Programmes
from ..analyses.replication import Replication
from ..analyses.report import Report
from ..analyses.screen import Screening
from ..base.errors import ConvergenceWarning, InputError, MisfitWarning, SetAsideWarning
from ..cohort.build import Reading
from ..screening.frozen import FrozenRule
from .cohorts import check, example, load
from .models import check_priors, compare, fit_multimarker, fit_natural_history
from .planning import plan
from .reports import load_result, report
from .screening import apply, freeze, screen, threshold
from .simulations import frontier, outlook, overdiagnosis, programmes, replicate, replicate_presets

__all__ = [
    "Applied",
    "Comparison",
    "ConvergenceWarning",
    "Frontier",
    "FrozenRule",
    "InputError",
    "MisfitWarning",
    "MultimarkerFit",
    "NaturalHistoryFit",
    "Overdiagnosis",
    "PersonOutlook",
    "Plan",
    "PriorCheck",
    "Programmes",
    "Reading",
    "Replication",
    "Report",
    "Screening",
    "SetAsideWarning",
    "apply",
    "check",
    "check_priors",
    "compare",
    "example",
    "fit_multimarker",
    "fit_natural_history",
    "freeze",
    "frontier",
    "load",
    "load_result",
    "outlook",
    "overdiagnosis",
    "plan",
    "programmes",
    "replicate",
    "replicate_presets",
    "report",
    "screen",
    "threshold",
]
