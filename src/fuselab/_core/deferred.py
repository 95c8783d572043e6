"""Dataclass fields whose values are worked out only if somebody reads them."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

Value = TypeVar("Value")


class Deferred(Generic[Value]):
    """A field that is given either its value, or a function that gives it."""

    def __init__(self, *, optional: bool = False) -> None:
        self._optional = optional

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, instance: Any, owner: type | None = None) -> Value | None:
        if instance is None:  # the dataclass is asking for the default
            if not self._optional:
                raise AttributeError(self._name)
            return None
        value = vars(instance)[self._name]
        if callable(value):
            value = vars(instance)[self._name] = value()
        return value  # type: ignore[no-any-return]

    def __set__(self, instance: Any, value: Value | Callable[[], Value] | None) -> None:
        vars(instance)[self._name] = value
