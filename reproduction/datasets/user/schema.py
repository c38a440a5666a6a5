"""What the readers return, and what a model must remember to read later files the same way."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from reproduction.datasets.user import dates
from reproduction.datasets.user.cells import UNITS
from reproduction.datasets.user.opening import Source
from reproduction.datasets.user.wording import Note, shown

#: "idle" is constant or empty: a feature of the data that the model does not use. "skipped" is no feature.
ROLES = ("number", "category", "date", "idle", "id", "skipped", "groups", "target")


def fold(name: str) -> str:
    """The form in which names are compared."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


class Column(NamedTuple):
    """A column of the training file. ``name`` is empty without a header, ``decimal`` without fractions.

    The ``form`` of dates is their order. That of numbers is their unit, "binary" if they are all 0 or 1, or
    "boolean" if those were written as words.
    """

    name: str
    role: str
    categories: tuple[str, ...] = ()
    decimal: str = ""
    form: str = ""

    @property
    def unit(self) -> str:
        return self.form if self.form.endswith(tuple(UNITS)) else ""

    @property
    def width(self) -> int:
        return {"number": 1, "date": dates.WIDTH}.get(self.role, len(self.categories))


def title(name: str, position: int) -> str:
    """How a message calls a column."""
    return shown(name) if name else str(position + 1)


@dataclass(frozen=True)
class Schema:
    """The training file's columns in order, with its separator if CSV, or its first index if LIBSVM.

    The ``precision`` of ``X`` is float64 where float32 would blur a column.
    """

    columns: tuple[Column, ...]
    target: str | None = None
    separator: str | None = None
    index_base: int | None = None
    precision: str = "float32"

    @property
    def width(self) -> int:
        """The number of columns of ``X``."""
        return sum(column.width for column in self.columns)

    @property
    def named(self) -> bool:
        return all(column.name for column in self.columns)

    @property
    def categories(self) -> set[str]:
        return {category for column in self.columns for category in column.categories}

    @property
    def used(self) -> list[int]:
        """The positions of the columns that make up ``X``."""
        return [position for position, column in enumerate(self.columns) if column.width]

    @property
    def sources(self) -> np.ndarray:
        """For each column of ``X``, the position of the file's column that it comes from."""
        return np.repeat(np.arange(len(self.columns)), [column.width for column in self.columns])

    @property
    def firsts(self) -> np.ndarray:
        """Whether each column of ``X`` is the first from its source, and so counts the file's cells."""
        return np.diff(self.sources, prepend=-1) > 0

    def titles(self, chosen: np.ndarray | slice) -> list[str]:
        """How a message calls the file's columns behind these columns of ``X``."""
        return [title(self.columns[at].name, at) for at in np.unique(self.sources[chosen])]

    def to_json(self) -> dict[str, Any]:
        columns = [[name, role, list(categories), *rest] for name, role, categories, *rest in self.columns]
        return vars(self) | {"columns": columns}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Schema":
        match data:
            case {
                "columns": list(columns),
                "target": str() | None as target,
                "separator": str() | None as separator,
                "index_base": int(0 | 1) | None as base,
            }:
                schema = cls(
                    tuple(map(_column, columns)),
                    target,
                    separator,
                    base,
                    data.get("precision", cls.precision),
                )
                if schema.width and schema.precision in ("float32", "float64"):
                    return schema
        raise ValueError("the description of the columns is malformed")


def _column(data: object) -> Column:
    match data:
        case [str(name), str(role), list(categories), "" | "." | "," as mark, *form] if (
            role in ROLES
            and len(form) < 2
            and bool(categories) == (role == "category")
            and all(isinstance(category, str) for category in categories + form)
        ):
            return Column(name, role, tuple(categories), str(mark), *map(str, form))
    raise ValueError(f"the description of a column is malformed: {shown(str(data))}")


@dataclass(frozen=True)
class Training:
    """``X`` has the schema's precision: dense with NaN for an empty cell, or else CSR.

    ``y`` and ``groups`` are text, and an empty label is none. A quantity is float, with NaN for none.
    """

    X: Any
    y: np.ndarray | None
    groups: np.ndarray | None
    schema: Schema
    notes: list[str]


@dataclass(frozen=True)
class Block:
    """Consecutive rows of a file: dense values, the ID columns to copy to the output, and any labels."""

    X: np.ndarray
    ids: dict[str, np.ndarray]
    labels: Sequence[str] | None = None


class Request(NamedTuple):
    """The user's options for a training file, and where to report each decision."""

    target: str | None
    labels: Source | None
    groups: str | None
    ignore: Sequence[str]
    note: Note
    groups_file: Source | None = None
    keeps_unlabelled: bool = False
