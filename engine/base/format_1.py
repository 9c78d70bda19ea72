"""Reading what release 0.1.0 stored. This works on plain JSON, so later changes to the records leave it as it is."""

import csv
import io
import json
from typing import Any

Json = dict[str, Any]
_GROUPS = ("sampling", "tuning", "model")  # settings that were nested, and are now side by side
_MAX_LEAD = 2.0  # the default then; now the data decide
_OF_MODEL = ("max_lead", "horizon", "priors", "chains", "draws", "seed")


def upgrade(content: Json) -> Json:
    """Any file of format 1, as format 2."""
    content = dict(_flat(content))
    if "choices" in content:
        return _report(content)
    if parts := content.get("refits") or content.get("models"):  # a check of the priors, or a comparison
        content["converged"] = all(one["converged"] for one in parts)
    if "cohort_id" in content:
        view, settings = json.loads(content.pop("view", None) or "{}"), content["settings"]
        if settings["kind"] == "trial":
            markers = [marker["name"] for marker in settings["study"]["markers"]]
            screen = _screen(view, markers, settings["rule"])
            content["settings"] = {"kind": "held-out", "screen": screen, "rule": _name(settings["rule"])}
            content["validation_id"] = settings.get("validation_id")
    return content


def _flat(value: Any) -> Any:
    if not isinstance(value, dict):
        return [_flat(one) for one in value] if isinstance(value, list) else value
    record = {key: part if key in ("priors", "transforms") else _flat(part) for key, part in value.items()}
    record |= {"format": 2} if "format" in record else {}
    if record.get("kind") == "comparison":
        record = {key: part for key, part in record.pop("fit").items() if key not in ("model", "variant")} | record
    if record.get("kind") in ("natural-history", "comparison") and "prior_set" in record:
        record["fewest_people"] = 0
    for group in _GROUPS:
        if "kind" in record and isinstance(record.get(group), dict):
            record = {key: part for key, part in record.pop(group).items() if key != "variant"} | record
    if record.get("kind") == "multimarker":
        record.setdefault("max_lead", _MAX_LEAD)
    if record.get("kind") == "multimarker" and "scales" in record:  # a setup, whose markers had one limit
        record["max_leads"] = [record.pop("max_lead")] * len(record["scales"])
    if record.get("kind") == "sojourn-rule":
        settings = record["settings"]
        if settings["kind"] == "peb" and len(settings["markers"]) > 1:  # it scored as a panel
            settings["kind"] = "peb-panel"
        if settings["kind"] == "fixed":  # it read only its first marker
            settings["markers"] = settings["markers"][:1]
        record["rule"]["kind"] = settings["kind"]
    return record


def _name(rule: Json) -> str:
    csv.writer(markers := io.StringIO(), lineterminator="").writerow(rule["markers"])
    return f"{rule['kind']}:{markers.getvalue()}"


def _screen(choices: Json, markers: list[str], model: Json | None) -> Json:
    """Format 1 kept a rule as its position in this list. `model` is what the Bayesian rule was fitted with."""
    panels = ["peb-panel", "peb-score"] if len(markers) > 1 else []
    rules = [
        *({"kind": "peb", "markers": [marker]} for marker in markers),
        *({"kind": kind, "markers": markers} for kind in panels),
        bayes := {"kind": "bayes", "markers": (model and model["markers"]) or markers[:10]},
        *({"kind": "fixed", "markers": [marker]} for marker in markers),
    ]
    rule = rules[choices.get("rule", 0) % len(rules)]
    comparator = {"kind": "peb" if rule["kind"] == "fixed" else "fixed", "markers": rule["markers"][:1]}
    if choices.get("comparator") is not None:
        comparator = rules[choices["comparator"] % len(rules)]
    same = ("fpr", "window", "exclude_months", "ratio", "max_history", "covariates", "scale", "least_follow_up")
    screen = {name: choices[name] for name in same if name in choices} | {"falling": choices.get("falls")}
    screen["rules"] = [_name(one) for one in (comparator, *([bayes] if model else []), rule)]
    screen |= {"max_lead": _MAX_LEAD} if bayes in (rule, comparator) else {}
    screen |= {name: model[name] for name in _OF_MODEL if model and name in model}
    if (seed := choices.get("seed", 1)) != screen.setdefault("seed", seed):
        screen["fold_seed"] = seed
    return screen | ({} if _has_second_cohort(choices) else {"folds": int(choices.get("check", 10))})


def _has_second_cohort(choices: Json) -> bool:
    return len(choices.get("check", "")) > 3


def _report(recipe: Json) -> Json:
    jobs, screens = recipe.get("jobs", []), recipe.get("screens", {})
    model = next((job["rule"] for job in jobs if job["kind"] == "trial"), None)
    deaths, grid = screens.get("deaths", "male"), screens.get("grid") or {}
    sex = {"sex": deaths if isinstance(deaths, str) else "male"}
    recipe["columns"]["end_unit"] = recipe["columns"].get("time_unit")  # whatever its name said
    return {
        "format": 2,
        "cohort": {key: recipe[key] for key in ("columns", "design", "simulated") if key in recipe},
        "validation": {} if _has_second_cohort(recipe["choices"]) else None,
        "screen": _screen(recipe["choices"], recipe["columns"]["markers"], model),
        "jobs": [job for job in jobs if job["kind"] != "trial"],
        "overdiagnosis": grid | sex,
        "programmes": {"programmes": screens["programmes"], "lives": 100_000} | sex
        if screens.get("programmes")
        else None,
        "life_table": None if isinstance(deaths, str) else deaths,
        "per_person": recipe.get("per_person", False),
    }
