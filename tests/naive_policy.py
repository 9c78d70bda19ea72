"""Slow twins for screening policy. They share no code with the engine."""

import math
from collections import Counter

from . import naive


def is_positive(programme, rule, age, earlier, result):
    """`earlier` has the age and the log result of each earlier visit. `rule` holds a personal rule's fitted values."""
    if programme.rule == "fixed":
        thresholds = [programme.threshold] + [value for since, value in programme.by_age if age >= since]
        return math.exp(result) > thresholds[-1]
    distances = [value - rule.intercept - rule.slope * when for when, value in [*earlier, (age, result)]]
    z = naive.peb_scores(distances, [0] * len(distances), rule.variances.between, rule.variances.within, None)[-1]
    return rule.level * distances[-1] + rule.change * z > rule.cutoff(programme.threshold)


def survival(qx, age, later):
    """Year by year, from a life table that starts at birth."""
    chance = 1.0
    while age < later and chance > 1e-15:
        step = min(math.floor(age) + 1, later) - age
        chance, age = chance * (1 - qx[min(int(age), len(qx) - 1)]) ** step, age + step
    return chance


def one_life(programme, rule, qx, lives, tests, i):
    """What happens to person `i`, from the first invitation to the last."""
    counts, earlier, age = Counter(), [], programme.start
    while age <= programme.stop and age < lives.death[i] and age < lives.diagnosis[i]:
        luck = list(tests.ages).index(age), i
        if not tests.attends[luck]:
            age += programme.interval
            continue
        result, has_cancer = float(tests.result[luck]), lives.onset[i] <= age
        counts["tests"] += 1
        counts["healthy_visits"] += not has_cancer
        positive = is_positive(programme, rule, age, earlier, result)
        if positive and programme.repeat:
            counts["tests"] += 1
            positive = is_positive(programme, rule, age, earlier, float(tests.repeat[luck]))
        if positive and not has_cancer:
            counts["false_alarms"] += 1
            counts["people_alarmed"] = 1
        if positive and tests.has_biopsy[luck]:
            counts["biopsies"] += 1
            if has_cancer and tests.biopsy_finds[luck]:
                surfaces, localized = survival(qx, age, lives.diagnosis[i]), age < lives.metastasis[i]
                return {
                    **counts,
                    "people_alarmed": 0,
                    "found": 1,
                    "found_localized": localized,
                    "found_earlier": surfaces,
                    "spread_averted": surfaces if age < lives.metastasis[i] < lives.diagnosis[i] else 0,
                    "lead_years": surfaces * (lives.diagnosis[i] - age),
                }
        earlier.append((age, result))
        is_low = programme.low_limit and math.exp(result) < programme.low_limit
        age += programme.low_interval if is_low else programme.interval
    return counts
