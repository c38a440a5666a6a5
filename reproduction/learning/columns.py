"""The rows that an estimator or a loaded model is given, as the matrix that its network takes."""

import warnings
from dataclasses import dataclass
from typing import Any

from reproduction.datasets.user import Schema


def warn(note: str) -> None:
    warnings.warn(note, stacklevel=4)


@dataclass(frozen=True)
class Columns:
    """Codes a table as the training table was. A matrix of numbers is taken as coded already."""

    schema: Schema

    def __call__(self, X: Any) -> Any:
        if getattr(getattr(X, "dtype", None), "kind", "O") in "iufb":
            return X
        from reproduction.datasets.user import frames  # Loads pandas, which arrays do without.

        table = frames.as_table(X)
        return X if table is None else frames.read_later(table, self.schema, warn)
