"""The user's own files: tables and arrays in, features and labels out. The rules are in docs/files.md."""

from reproduction.datasets.user.reading import read_training, stream
from reproduction.datasets.user.schema import Block, Schema, Training
from reproduction.datasets.user.writing import check_output, write_rows

__all__ = ["Block", "Schema", "Training", "check_output", "read_training", "stream", "write_rows"]
