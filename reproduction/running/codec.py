"""The JSON border: frozen dataclasses to plain values, and back by their annotations."""

import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import fields, is_dataclass
from functools import cache
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints

import numpy as np

_hints = cache(get_type_hints)


def encode(value: Any, other: Callable[[Any], Any] = np.ndarray.tolist) -> Any:
    """``value`` as dicts, lists and scalars, with ``other`` for arrays. Optional fields may be absent."""
    if is_dataclass(value):
        stated = (
            f.name for f in fields(value) if getattr(value, f.name) is not None or f.default is not None
        )
        value = {name: getattr(value, name) for name in stated}
    if isinstance(value, Mapping):
        return {name: encode(item, other) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [encode(item, other) for item in value]
    if isinstance(value, np.generic):
        return value.item()
    return value if isinstance(value, str | int | float | None) else other(value)


def as_json(value: Any) -> Any:
    """``value`` encoded, with None for the NaN and infinities that JSON lacks."""
    return json.loads(json.dumps(encode(value)), parse_constant=lambda _: None)


def decode(kind: Any, data: Any, array: Callable[[Any], np.ndarray] = np.array) -> Any:
    """``data`` as a ``kind``. What does not fit raises ``TypeError``. None in place of a float is NaN."""
    origin, parts = get_origin(kind) or kind, get_args(kind)
    if kind is Any or (data is None and NoneType in parts):
        return data
    if origin in (Union, UnionType):
        *others, last = (part for part in parts if part is not NoneType)
        for option in others:
            with suppress(TypeError):
                return decode(option, data, array)
        return decode(last, data, array)
    if kind is np.ndarray:
        return array(data)
    if is_dataclass(kind) and isinstance(data, dict):
        return origin(**{name: decode(_hints(origin).get(name, Any), v, array) for name, v in data.items()})
    if origin in (dict, Mapping) and isinstance(data, dict):
        return {name: decode(parts[1], item, array) for name, item in data.items()}
    if origin in (list, tuple, Sequence) and isinstance(data, list):
        return (list if origin is list else tuple)(decode(parts[0], item, array) for item in data)
    if kind is float and isinstance(data, int | None):
        return np.nan if data is None else data
    if isinstance(data, origin) and not parts:
        return data
    raise TypeError(f"{str(data)[:40]!r} stands where a {origin.__name__} belongs")
