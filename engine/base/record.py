"""The base of every settings object and stored record."""

from collections.abc import Mapping
from types import NoneType
from typing import Annotated, Any, Literal, NamedTuple, Self, get_args, get_origin

from pydantic import BaseModel, ConfigDict, ModelWrapValidatorHandler, ValidationError, model_validator
from pydantic.fields import FieldInfo

from .errors import InputError, some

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
                f"{title}{shown}: {advice or problem['msg'].replace('Input should', 'it should')}.", name
            ) from None

    @classmethod
    def of(cls, *sources: Mapping[str, Any] | BaseModel, **more: Any) -> Self:
        """From whatever the sources hold under its fields' names, a later one winning. None stands for the default."""
        given = (vars(one) if isinstance(one, BaseModel) else one for one in sources)
        values = {name: value for source in given for name, value in source.items() if name != "kind"} | more
        own = {name: values[name] for name in cls.model_fields if name in values}
        return cls(
            **{name: one for name, one in own.items() if one is not None or cls.model_fields[name].is_required()}
        )

    def replace(self, **changes: Any) -> Self:
        """A checked copy with some fields changed."""
        return type(self)(**{name: getattr(self, name) for name in type(self).model_fields} | changes)

    def changes_from(self, other: "Record", *unsaid: str) -> list[str]:
        """In a few words each, the fields that differ from another record's: `seed 2`, `no delayed entry`."""
        names = [name for name in type(other).model_fields if name not in unsaid]
        return [_in_words(name, getattr(self, name)) for name in names if getattr(self, name) != getattr(other, name)]


def _in_words(name: str, value: object) -> str:
    name = name.replace("_", " ")
    if value is True:
        return name
    if isinstance(value, dict) and value:
        return f"{name} {some(_in_words(key, part) for key, part in value.items())}"
    if isinstance(value, tuple | list) and value:
        return f"{name} {some(f'{one:.15g}' if isinstance(one, float) else one for one in value)}"
    if isinstance(value, int | float) and value is not False:
        return f"{name} {value:.15g}"
    return f"{name} {value}" if value else f"no {name}"


class Option(NamedTuple):
    """What a door needs to offer one field of a record."""

    title: str
    help: str
    default: Any
    type: Any  # of one value
    choices: tuple[str, ...]
    many: bool

    @classmethod
    def of(cls, field: FieldInfo) -> "Option":
        kind, many = field.annotation, False
        while (origin := get_origin(kind)) not in (None, Literal, dict):  # through unions, tuples and annotations
            many = many or origin is tuple
            kind = get_args(kind)[0] if origin is Annotated else next(k for k in get_args(kind) if k is not NoneType)
        choices = get_args(kind) if origin is Literal else ()
        default = None if field.is_required() else field.default
        return cls(
            str(field.title), field.description or "", default, str if choices else origin or kind, choices, many
        )


class Settings(Record):
    """What a user may choose for one analysis. Each field that has a title is an option, at every door."""

    @classmethod
    def options(cls) -> dict[str, Option]:
        return {name: Option.of(field) for name, field in cls.model_fields.items() if field.title}

    def unusual(self, *unsaid: str) -> list[str]:
        """The options that are not at their defaults, in a few words each."""
        usual = {name: option.default for name, option in self.options().items() if name not in unsaid}
        return [_in_words(name, getattr(self, name)) for name in usual if getattr(self, name) != usual[name]]
