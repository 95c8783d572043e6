"""Checking a kernel's arguments, and packing them as ``native/export.h`` expects."""

import re
import struct
from collections.abc import Callable
from functools import cache
from operator import index
from typing import Any, NamedTuple

import numpy as np

from .library import kernel

_TYPES = {
    **{"u8": np.uint8, "u16": np.uint16, "u32": np.uint32, "i16": np.int16, "i32": np.int32},
    **{"i64": np.int64, "f32": np.float32, "f64": np.float64},
}
_CODES = {name: code for code, name in enumerate(_TYPES, start=1)}
_NUMBERS = {"int": "i64", "float": "f64"}
_LONGEST = 2**31 - 1  # kernels count along a side in 32 bits where that is faster


class _Parameter(NamedTuple):
    types: dict[np.dtype[Any], str]
    sides: tuple[str, ...]
    is_written: bool


def call(name: str, form: str, *arguments: Any) -> float:
    """Run a kernel, if its arguments have the ``form``, such as ``"u8|f32[h,w] int >f32[h,2]"``.

    An array has its possible types and then its sides, and ``>`` if the kernel writes to it. Sides
    of one letter are equal, ``_`` is any length, and only a capital may stand for 0. Each array's
    last axis must be contiguous.
    """
    parameters, packer = _parsed(form)
    words: list[float] = []
    lengths: dict[str, int] = {}
    types = []
    for place, (parameter, value) in enumerate(zip(parameters, arguments, strict=True)):
        if isinstance(parameter, str):
            words.append(index(value) if parameter == "int" else float(value))
            continue
        if not isinstance(value, np.ndarray) or value.dtype not in parameter.types:
            found = getattr(value, "dtype", type(value).__name__)
            raise TypeError(f"{name}: argument {place} is {found}, but its form is {form}")
        if fault := _fault(parameter, value, lengths):
            raise ValueError(f"{name}: argument {place} {fault}, but its form is {form}")
        types.append(parameter.types[value.dtype])
        words += (value.ctypes.data, *value.shape, *[s // value.itemsize for s in value.strides])
    return _function(name, form, tuple(types))(packer.pack(*words))


def expect(holds: object, rule: str) -> None:
    """For what a kernel relies on that its form cannot say."""
    if not holds:
        raise ValueError(f"a kernel needs {rule}")


def _fault(parameter: _Parameter, array: Any, lengths: dict[str, int]) -> str | None:
    if array.ndim != len(parameter.sides):
        return f"has shape {array.shape}"
    for side, length in zip(parameter.sides, array.shape, strict=True):
        wanted = int(side) if side.isdigit() else lengths.setdefault(side, length)
        if (length != wanted and side != "_") or not (not side.isupper()) <= length <= _LONGEST:
            return f"has shape {array.shape}"
    flags = array.flags
    if not flags.aligned or (
        not flags.c_contiguous and array.shape[-1] > 1 and array.strides[-1] != array.itemsize
    ):
        return f"has strides {array.strides}"
    return "is read-only" if parameter.is_written and not flags.writeable else None


@cache
def _parsed(form: str) -> tuple[list[_Parameter | str], struct.Struct]:
    parameters: list[_Parameter | str] = []
    layout = "="
    for word in form.split():
        if found := re.fullmatch(r"(>?)(.+)\[(.+)]", word):
            types = {np.dtype(_TYPES[name]): name for name in found[2].split("|")}
            parameters.append(
                _Parameter(types, sides := tuple(found[3].split(",")), bool(found[1]))
            )
            layout += "Q" + "qq" * len(sides)
        else:
            parameters.append(word)
            layout += "q" if word == "int" else "d"
    return parameters, struct.Struct(layout)


@cache
def _function(name: str, form: str, types: tuple[str, ...]) -> Callable[[bytes], float]:
    """Each array that may have several types adds the one that it has to the kernel's name."""
    signature, given = 0, iter(types)
    for parameter in _parsed(form)[0]:
        if isinstance(parameter, str):
            code = _CODES[_NUMBERS[parameter]]
        else:
            own = next(given)
            name += f"_{own}" if len(parameter.types) > 1 else ""
            code = _CODES[own] + 10 * len(parameter.sides) + 50 * parameter.is_written
        signature = (signature * 101 + code) % 2**32
    return kernel(name, signature)
