"""Named, validated, immutable parameters: the base of environments' rules and of learners."""

import ast
import re
import reprlib
from collections.abc import Mapping
from typing import Annotated, Any, Self

import numpy as np
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, PlainValidator, ValidationError

from netgames.core.arrays import Floats
from netgames.core.limits import MAX_PAYOFF
from netgames.errors import InputError, NetgamesError, unknown_name


def _moderate(value: float) -> float:
    if value > MAX_PAYOFF:
        raise ValueError(f"it must be at most {MAX_PAYOFF:g}")
    return value


def _invertible(value: float) -> float:
    if value < 1 / MAX_PAYOFF:
        raise ValueError(f"it must be at least {1 / MAX_PAYOFF:g}")
    return value


Probability = Annotated[float, Field(ge=0, le=1)]
Rate = Annotated[float, Field(gt=0, le=1)]
Positive = Annotated[float, Field(gt=0), AfterValidator(_moderate), AfterValidator(_invertible)]
NonNegative = Annotated[float, Field(ge=0), AfterValidator(_moderate)]


def _real_array(values: Any) -> Floats:
    try:
        array = np.array(values, order="C").astype(np.float64, casting="same_kind")
    except TypeError:
        raise ValueError("it must be an array of real numbers") from None
    if not np.isfinite(array).all():
        raise ValueError("its values must be finite")
    array.flags.writeable = False
    return array


RealArray = Annotated[np.ndarray[Any, Any], PlainValidator(_real_array)]


class Spec(BaseModel):
    """Parameters are annotated class attributes, each documented by the string below it."""

    model_config = ConfigDict(
        allow_inf_nan=False,
        arbitrary_types_allowed=True,
        defer_build=True,
        extra="forbid",
        frozen=True,
        use_attribute_docstrings=True,
    )

    def __init__(self, /, **parameters: Any) -> None:
        try:
            super().__init__(**parameters)
        except ValidationError as error:
            raise self._explain(error) from None

    @classmethod
    def name(cls) -> str:
        return re.sub(r"(?<=[^A-Z])(?=[A-Z])|(?<=.)(?=[A-Z][a-z])", "_", cls.__name__).lower()

    def replace(self, **changes: Any) -> Self:
        """A validated copy with some parameters changed."""
        return type(self)(**{key: getattr(self, key) for key in self.model_fields_set} | changes)

    def changed_parameters(self) -> dict[str, Any]:
        """The parameters that differ from their defaults."""
        return {
            key: value
            for key, field in type(self).model_fields.items()
            if isinstance(value := getattr(self, key), np.ndarray) or value != field.default
        }

    def __str__(self) -> str:
        settings = ",".join(f"{key}={_show(x)}" for key, x in self.changed_parameters().items())
        return f"{self.name()}:{settings}" if settings else self.name()

    def _explain(self, error: ValidationError) -> NetgamesError:
        problem = error.errors()[0]
        cause = problem.get("ctx", {}).get("error")
        if isinstance(cause, NetgamesError):
            return cause
        if not problem["loc"]:
            return InputError(f"{self.name()}: {cause or problem['msg']}")
        parameter = problem["loc"][0]
        if problem["type"] == "extra_forbidden":
            return unknown_name(f"{self.name()} parameter", parameter, type(self).model_fields)
        if problem["type"] == "missing" and len(problem["loc"]) == 1:
            return InputError(f"{self.name()} needs the parameter {parameter}.")
        reason = str(cause or problem["msg"]).removeprefix("Input ")
        return InputError(
            f"Bad {parameter} for {self.name()}: {reprlib.repr(problem['input'])} "
            f"({reason[0].lower()}{reason[1:]})."
        )


def parse_spec(text: str) -> tuple[str, Mapping[str, Any]]:
    """Split "name:key=value,key=value". A value is a Python literal, or else plain text."""
    name, _, settings = text.partition(":")
    parameters: dict[str, Any] = {}
    for setting in re.split(r",(?=\s*\w+\s*=)", settings) if settings.strip() else ():
        key, equals, value = (part.strip() for part in setting.partition("="))
        if not equals:
            raise InputError(
                f"Cannot read {setting!r} in {text!r}: write name:key=value,key=value."
            )
        if key in parameters:
            raise InputError(f"{key} is given twice in {text!r}.")
        try:
            parameters[key] = ast.literal_eval(value)
        except ValueError, SyntaxError, TypeError:
            parameters[key] = value
    return name.strip(), parameters


def _show(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return f"<{'×'.join(map(str, value.shape))} array>"
    return str(value).replace(", ", ",")
