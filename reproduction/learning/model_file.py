"""The model file: an NPZ archive of plain arrays and one JSON header. docs/learning.md has the format."""

import json
import zlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

import numpy as np

from reproduction.datasets.user import Schema
from reproduction.errors import UserError
from reproduction.files import atomic
from reproduction.models.network import Network
from reproduction.models.scaling import SEGMENTS, Scaling

FORMAT, FORMAT_VERSION = "pso-msda model", 2
#: Twice what the widest network over the most columns takes.
MAX_BYTES = 2_000_000_000


@dataclass(frozen=True)
class Model:
    """``schema`` says how to read a file for the ``network``. ``about`` tells how that was fitted."""

    network: Network
    schema: Schema
    about: dict[str, Any]


def save(model: Model, path: Path | str) -> None:
    network = model.network
    assert network.scaling
    header = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "layers": len(network.layers),
        "classes": None if network.classes is None else network.classes.tolist(),
        "schema": model.schema.to_json(),
        "about": model.about,
    }
    arrays = {"header": np.frombuffer(json.dumps(header).encode(), np.uint8), **vars(network.scaling)}
    for depth, (W, b) in enumerate(network.layers):
        arrays |= {f"W{depth}": W, f"b{depth}": b}
    with atomic(Path(path)) as scratch, scratch.open("wb") as file:
        np.savez(file, **arrays)


def load(path: Path | str) -> Model:
    """Read a model of this or any earlier format version. Nothing is unpickled."""
    try:
        with Path(path).open("rb") as file, np.lib.npyio.NpzFile(file) as archive:
            if (size := sum(member.file_size for member in ZipFile(file).infolist())) > MAX_BYTES:
                raise ValueError(f"it unpacks to {size:,} bytes, and the limit is {MAX_BYTES:,}")
            header = json.loads(bytes(archive["header"])) if "header" in archive else None
            if not isinstance(header, dict) or header.get("format") != FORMAT:
                raise ValueError("it has no model's header")
            if (version := header["format_version"]) > FORMAT_VERSION:
                advice = f"this program reads up to {FORMAT_VERSION}. Upgrade it."
                raise UserError(f"{path} has format version {version}, and {advice}")
            return _model(header, archive)
    except UserError:
        raise
    except OSError as error:
        raise UserError(f"Cannot read the model {path}: {error.strerror or error}.") from None
    except (ValueError, LookupError, TypeError, EOFError, RuntimeError, BadZipFile, zlib.error) as error:
        raise UserError(f"{path} is damaged, or is not a model that `learn fit` wrote: {error}.") from None


def _model(header: dict[str, Any], archive: Any) -> Model:
    def numbers(name: str, *shape: int) -> np.ndarray:
        array = np.asarray(archive[name])
        if array.dtype.kind != "f" or array.shape != shape or not np.isfinite(array).all():
            raise ValueError(f"{name} is not {' × '.join(map(str, shape))} finite numbers")
        return array

    schema = Schema.from_json(header["schema"])
    scaling = Scaling(numbers("knots", SEGMENTS + 1, schema.width), numbers("medians", schema.width))
    layers, inputs = [], schema.width
    for depth in range(header["layers"]):
        units = len(archive[f"b{depth}"])
        layers.append((numbers(f"W{depth}", inputs, units), numbers(f"b{depth}", units)))
        inputs = units
    classes = None if header["classes"] is None else np.array(header["classes"], str)
    network = Network(scaling, layers, classes)
    if not network.hidden or (classes is not None and classes.shape != (inputs,)):
        raise ValueError("its layers do not match its classes")
    return Model(
        network, _upgraded(schema, scaling) if header["format_version"] == 1 else schema, header["about"]
    )


def _upgraded(schema: Schema, scaling: Scaling) -> Schema:
    """Version 1 does not say which columns hold only 0 and 1, but their knots show it."""
    even = (np.linspace(0, 1, SEGMENTS + 1) == scaling.knots.T).all(axis=1)
    binary = {at for at in schema.sources[even].tolist() if schema.columns[at].role == "number"}
    columns = (one._replace(form="binary" * (at in binary)) for at, one in enumerate(schema.columns))
    return replace(schema, columns=tuple(columns))
