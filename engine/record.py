"""The base of every settings object and stored record."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ModelWrapValidatorHandler, ValidationError, model_validator

from .errors import InputError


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
            raise InputError(f"{title}{shown}: {problem['msg'][0].lower()}{problem['msg'][1:]}.") from None

    def replace(self, **changes: Any) -> Self:
        """A checked copy with some fields changed."""
        return type(self)(**{**dict(self), **changes})
