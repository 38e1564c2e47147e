"""From what a client sent to the engine's options."""

from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from hmnet.errors import InputError, explain
from hmnet.options import Options, Settings

Schema = TypeVar("Schema", bound=BaseModel)


def validated(schema: type[Schema], values: Any) -> Schema:
    try:
        return schema.model_validate(values)
    except ValidationError as error:
        raise InputError(explain(error)) from None


def settings_among(values: Mapping[str, Any]) -> dict[str, Any]:
    """Pick out the engine's settings by name, so that a new one reaches every protocol."""
    return {name: values[name] for name in Settings.model_fields if name in values}


def needs_compiling(options: Options) -> bool:
    """Tell whether making a task of these options may take seconds."""
    return bool(options.words or options.grammar or options.profile)
