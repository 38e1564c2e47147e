"""The fields of `Settings` as flags, so that a new setting needs no code on the command line."""

import inspect
from collections.abc import Callable, Collection
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin

from pydantic.fields import FieldInfo
from typer import Option

from hmnet.options import Settings

Command = TypeVar("Command", bound=Callable[..., None])
_METAVARS = {int: "N", float: "NUMBER", str: "VALUE"}


def settings_flags(
    *, only: Collection[str] | None = None, without: Collection[str] = ()
) -> Callable[[Command], Command]:
    """Give a command a flag for each setting. It gets them in `**settings`, with None for those not given."""

    def add_flags(command: Command) -> Command:
        signature = inspect.signature(command)
        own = [each for each in signature.parameters.values() if each.kind is not inspect.Parameter.VAR_KEYWORD]
        names = [name for name in only or Settings.model_fields if name not in without]
        flags = [_flag(name, Settings.model_fields[name]) for name in names]
        command.__signature__ = signature.replace(parameters=own + flags)  # type: ignore[attr-defined]
        return command

    return add_flags


def _flag(name: str, field: FieldInfo) -> inspect.Parameter:
    kind = _flag_type(field.annotation)
    description = (field.description or "").replace("`", "")
    if field.default is not None:
        description += f" By default {str(field.default).lower()}."
    option = Option(help=description, metavar=_METAVARS.get(kind), show_default=False)
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[kind, option])


def _flag_type(annotation: Any) -> Any:
    """What Typer cannot parse, such as a number or a word, goes to `Settings` as text."""
    members = get_args(annotation) if get_origin(annotation) in (Union, UnionType) else (annotation,)
    first, *others = (member for member in members if member is not NoneType)
    simple = first in (bool, int, float) or get_origin(first) is Literal
    return first if simple and not others else str
