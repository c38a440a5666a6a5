"""The model file: an NPZ archive of plain arrays and one JSON header. docs/learning.md has the format."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from reproduction.datasets.user import Schema
from reproduction.learning.archive import Format, numbers
from reproduction.models.network import Network
from reproduction.models.scaling import SEGMENTS, Scaling

FORMAT = Format("pso-msda model", 2, "learn fit")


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
        "layers": len(network.layers),
        "classes": None if network.classes is None else network.classes.tolist(),
        "schema": model.schema.to_json(),
        "about": model.about,
    }
    arrays = dict(vars(network.scaling))
    for depth, (W, b) in enumerate(network.layers):
        arrays |= {f"W{depth}": W, f"b{depth}": b}
    FORMAT.save(path, header, arrays)


def load(path: Path | str) -> Model:
    """Read a model of this or any earlier format version. Nothing is unpickled."""
    with FORMAT.opened(path) as (header, archive):
        return _model(header, archive)


def _model(header: dict[str, Any], archive: Any) -> Model:
    schema = Schema.from_json(header["schema"])
    scaling = Scaling(
        numbers(archive, "knots", SEGMENTS + 1, schema.width), numbers(archive, "medians", schema.width)
    )
    layers, inputs = [], schema.width
    for depth in range(header["layers"]):
        units = len(archive[f"b{depth}"])
        layers.append((numbers(archive, f"W{depth}", inputs, units), numbers(archive, f"b{depth}", units)))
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
