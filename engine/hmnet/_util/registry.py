"""Finding code by the name that a model's card or a recipe gives it."""

from collections.abc import Iterator, Mapping
from pkgutil import resolve_name
from typing import TypeVar, cast

Value = TypeVar("Value")


class Registry(Mapping[str, Value]):
    """A package's table of names and `module:attribute` targets. A target is imported only when it is asked for.

    A file can only choose among the table's names, so it cannot have other code imported.
    """

    def __init__(self, table: str) -> None:
        self._table = table

    @property
    def _targets(self) -> Mapping[str, str]:
        return cast("Mapping[str, str]", resolve_name(self._table))

    def __getitem__(self, name: str) -> Value:
        return cast("Value", resolve_name(self._targets[name]))

    def __contains__(self, name: object) -> bool:
        return name in self._targets

    def __iter__(self) -> Iterator[str]:
        return iter(self._targets)

    def __len__(self) -> int:
        return len(self._targets)
