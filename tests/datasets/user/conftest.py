import numpy as np
import pytest

from reproduction.datasets.user import stream


@pytest.fixture
def write(tmp_path):
    """Writes text, bytes, an array or a dict of arrays, and gives the path."""

    def write(content, name="data.csv"):
        path = tmp_path / name
        with path.open("wb") as file:
            if isinstance(content, np.ndarray):
                np.save(file, content)
            elif isinstance(content, dict):
                np.savez_compressed(file, **content)
            else:
                file.write(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def streamed():
    """Joins a file's blocks, and gives the values, the IDs and the notes."""

    def streamed(path, schema, **options):
        notes = []
        blocks = list(stream(path, schema, notes.append, **options))
        assert all(block.X.dtype == schema.precision for block in blocks)
        ids = {name: [text for block in blocks for text in block.ids[name]] for name in blocks[0].ids}
        return np.vstack([block.X for block in blocks]), ids, notes

    return streamed
