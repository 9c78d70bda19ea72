"""The screening rules. Each is fitted on training people, and then scores any visit from it and earlier ones."""

from .base import RULES, AnyRule, Rule, RuleOptions, RuleSettings, fit_rule, register
from .bayes import BayesRule
from .fixed import AdjustedRule, FixedRule
from .level_change import LevelChangeRule
from .peb import PebPanel, PebRule, PebScore
from .velocity import VelocityRule

__all__ = ["RULES", "AnyRule", "BayesRule", "PebRule", "Rule", "RuleOptions", "RuleSettings", "fit_rule"]

# In the order in which they are offered.
register(PebRule, PebPanel, PebScore, LevelChangeRule, BayesRule, FixedRule, AdjustedRule, VelocityRule)
