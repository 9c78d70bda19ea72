"""The base of every settings object and stored record."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ModelWrapValidatorHandler, ValidationError, model_validator

from .errors import InputError

_ADVICE = {
    **dict.fromkeys(("float_parsing", "float_type"), "enter a number"),
    **dict.fromkeys(("int_parsing", "int_type", "int_from_float"), "enter a whole number"),
    "string_too_short": "fill it in",
    "too_short": "give at least {min_length}",
    "too_long": "give at most {max_length}",
    "extra_forbidden": "there is no such setting",
}


class Record(BaseModel):
    """Frozen, typed, checked on creation, and the same after a trip through JSON."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @model_validator(mode="wrap")
    @classmethod
    def _explain(cls, data: Any, handler: ModelWrapValidatorHandler[Self]) -> Self:
        try:
            return handler(data)
        except ValidationError as error:
            problem = error.errors()[0]
            name = str(problem["loc"][0]) if problem["loc"] else cls.__name__
            field = cls.model_fields.get(name)
            title = field.title if field and field.title else name.replace("_", " ").capitalize()
            given = problem["input"]
            shown = f" (it is {given!r})" if isinstance(given, int | float | str) and given != "" else ""
            advice = _ADVICE.get(problem["type"], "").format_map(problem.get("ctx", {}))
            raise InputError(
                f"{title}{shown}: {advice or problem['msg'].replace('Input should', 'it should')}."
            ) from None

    def replace(self, **changes: Any) -> Self:
        """A checked copy with some fields changed."""
        return type(self)(**{**dict(self), **changes})
