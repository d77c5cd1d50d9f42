"""The base model and the value types that files and term signatures share."""

import re
import reprlib
from collections.abc import Container, Iterable
from typing import Annotated, Any, NoReturn, Self

from pydantic import (
    AfterValidator,
    AllowInfNan,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Discriminator,
    Field,
    ModelWrapValidatorHandler,
    Strict,
    Tag,
    ValidationError,
    model_validator,
)
from pydantic_core import ErrorDetails, InitErrorDetails, PydanticCustomError

from rltask.errors import suggest

Location = tuple[str | int, ...]
CONFIG_METHODS = "copy replace validate to_dict from_dict"
"""Isaac Lab keeps entities and terms as attributes of its configurations, beside these and its own settings."""
VARIANT = "?"
"""Starts the tag of a union's member, which is no part of a key's path."""


def fail_at(problems: Iterable[tuple[Location, str]]) -> NoReturn:
    """From a validator, report problems at places below the value that it checks."""
    errors = [
        InitErrorDetails(type=PydanticCustomError("explained", "{text}", {"text": text}), loc=location, input=None)
        for location, text in problems
    ]
    raise ValidationError.from_exception_data("declaration", errors)


def explain(error: ErrorDetails, keys: Iterable[str]) -> str:
    """Pydantic's finding in this project's words."""
    context, value = error.get("ctx", {}), "null" if error["input"] is None else reprlib.repr(error["input"])
    match error["type"]:
        case "explained":
            return error["msg"]
        case "value_error":
            return str(context["error"])
        case "extra_forbidden":
            valid = list(keys)
            return f"unknown key. {suggest(error['loc'][-1], valid) if valid else 'Remove it: none is taken here.'}"
        case "missing":
            return "this key is required. Add it."
        case "literal_error":
            return f"{value} is not allowed. {suggest(error['input'], re.findall(r"'(.*?)'", context['expected']))}"
        case "model_type" | "dict_type" | "model_attributes_type":
            return f"expected a mapping of `key: value`, got {value}."
        case "too_short" | "too_long":
            bound = (
                f"at least {context['min_length']}" if "min_length" in context else f"at most {context['max_length']}"
            )
            return f"expected {bound} item(s), got {value}."
        case "invalid_key":
            return f"the key {value} is not a name. Inside {{ }}, a comma starts a new key: write 0.5, not 0,5."
        case "string_type" if error["loc"][-1:] == ("[key]",):
            return f"the key {value} is not text. Put it in quotes."
        case "int_type" | "float_type" if isinstance(error["input"], str):
            advice = "Write digits, with no quotes and no unit."
            if not error["input"].isascii():
                advice = f"It holds {error['input'][:20]!a}. Retype it with plain digits and a plain minus sign."
            return f"expected a number, got the text {value}. {advice}"
        case "bool_type":
            return f"expected true or false, got {value}."
    return f"{error['msg'].replace('Input should be', 'expected')}, got {value}."


class Model(BaseModel):
    """A frozen block of a file, which refuses unknown keys."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, defer_build=True, protected_namespaces=(), use_attribute_docstrings=False
    )

    @classmethod
    def expand(cls, value: Any) -> Any:
        """Turn a short form into the mapping that it stands for. A key with nothing after it is an empty block."""
        return {} if value is None else value

    @model_validator(mode="wrap")
    @classmethod
    def _explain_errors(cls, value: Any, handler: ModelWrapValidatorHandler[Self]) -> Self:
        try:
            return handler(cls.expand(value))
        except ValidationError as error:
            keys = [field.alias or name for name, field in cls.model_fields.items()]
            fail_at((details["loc"], explain(details, keys)) for details in error.errors())


def either(plain: Any, container: Any, kind: type) -> Any:
    """A union told apart by the input's type, so that a mistake is reported once."""
    return Annotated[
        Annotated[plain, Tag(f"{VARIANT}plain")] | Annotated[container, Tag(f"{VARIANT}container")],
        Discriminator(lambda value: VARIANT + ("container" if isinstance(value, kind) else "plain")),
    ]


def _whole(value: Any) -> Any:
    return int(value) if isinstance(value, float) and value.is_integer() else value


def sized(length: int) -> tuple[AfterValidator, Any]:
    """Annotations for a list of exactly this length."""

    def check(values: list[Any]) -> list[Any]:
        if len(values) != length:
            raise ValueError(f"expected {length} values, got {len(values)}: {reprlib.repr(values)}.")
        return values

    return AfterValidator(check), Field(json_schema_extra={"minItems": length, "maxItems": length})


def ordered_range(bounds: list[Any]) -> list[Any]:
    low, high = bounds
    if any(a > b for a, b in zip(low, high, strict=True)) if isinstance(low, list) else low > high:
        raise ValueError(f"the range is reversed: {low} exceeds {high}. Write the low end first.")
    return bounds


def _distinct(values: list[Any]) -> list[Any]:
    if len(set(values)) < len(values):
        raise ValueError(f"{values} repeats a value. List each once.")
    return values


def _nonzero(vector: list[float]) -> list[float]:
    if not any(vector):
        raise ValueError("a direction cannot be all zeros.")
    return vector


def _name(text: str) -> str:
    if not re.fullmatch(r"[^./\\:\x00-\x1f]{1,100}", text) or text.startswith("__"):
        raise ValueError(f"{text!r} cannot be a name. Use 1 to 100 characters, without . / \\ : or a leading __.")
    return text


def not_reserved(names: Container[str], advice: str) -> AfterValidator:
    def check(name: str) -> str:
        if name in names:
            raise ValueError(f"'{name}' is reserved. {advice}")
        return name

    return AfterValidator(check)


def check_identifier(text: str) -> str:
    if not re.fullmatch(r"\w[\w.-]{0,99}", text):
        raise ValueError(f"{text!r} is not allowed. Use up to 100 letters, digits, _ . and -, with no spaces.")
    return text


def _device(text: str) -> str:
    if not re.fullmatch(r"auto|cpu|cuda(:\d+)?", text):
        raise ValueError(f"'{text}' is not a device. Valid: auto, cpu, cuda, cuda:N.")
    return text


Flag = Annotated[bool, Strict()]
Number = Annotated[float, Strict(), AllowInfNan(False), Field(ge=-1e30, le=1e30)]
Positive = Annotated[Number, Field(gt=0)]
NonNegative = Annotated[Number, Field(ge=0)]
Fraction = Annotated[Number, Field(ge=0, le=1)]
Integer = Annotated[int, Strict(), Field(ge=-(2**31), lt=2**31), BeforeValidator(_whole)]
Index = Annotated[int, Strict(), Field(ge=0, lt=2**31), BeforeValidator(_whole)]
Count = Annotated[int, Strict(), Field(ge=1, lt=2**31), BeforeValidator(_whole)]
Name = Annotated[str, AfterValidator(_name)]
Identifier = Annotated[str, AfterValidator(check_identifier)]
Device = Annotated[str, AfterValidator(_device)]
Vector3 = Annotated[list[Number], *sized(3)]
Size3 = Annotated[list[Positive], *sized(3)]
Direction = Annotated[Vector3, AfterValidator(_nonzero)]
Color = Annotated[list[Fraction], *sized(3)]
Range = Annotated[list[Number], *sized(2), AfterValidator(ordered_range)]
PositiveRange = Annotated[list[Positive], *sized(2), AfterValidator(ordered_range)]
NonNegativeRange = Annotated[list[NonNegative], *sized(2), AfterValidator(ordered_range)]
Box = Annotated[list[Vector3], *sized(2), AfterValidator(ordered_range)]
Distinct = AfterValidator(_distinct)
Axes = Annotated[list[Annotated[Index, Field(le=2)]], Field(min_length=1), Distinct]
Patterns = Annotated[
    list[str],
    Field(min_length=1),
    BeforeValidator(lambda value: [value] if isinstance(value, str) else value, json_schema_input_type=str | list[str]),
]
EmptyMappingIfNull = BeforeValidator(lambda value: {} if value is None else value)
EmptyIfNull = BeforeValidator(lambda value: [] if value is None else value)
