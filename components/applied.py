"""A frozen rule, applied to a stored cohort."""

import pandas as pd

from engine.workspace.records import StoredRule

from . import visitor


def applied(rule_id: str, cohort_id: str) -> pd.DataFrame:
    frozen, cohort = visitor.workspace().get(StoredRule, rule_id).frozen, visitor.cohort(cohort_id)
    return visitor.remember(
        ("applied", rule_id, cohort_id), lambda: frozen.apply(cohort), lambda table: 20 * table.size
    )
