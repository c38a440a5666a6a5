"""The model file: an NPZ archive of plain arrays and one JSON header. docs/learning.md has the format."""

from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from reproduction.datasets.user import Schema
from reproduction.learning.archive import Format, numbers
from reproduction.models.ladder.committee import Committee, Layers
from reproduction.models.network import Network
from reproduction.models.scaling import SEGMENTS, Scaling

FORMAT = Format("pso-msda model", 3, "learn fit")


@dataclass(frozen=True)
class Model:
    """``schema`` says how to read a file for the ``network``. ``about`` tells how that was fitted.

    If ``labels_are_text``, they were read from a file, and so may stand for numbers.
    """

    network: Network
    schema: Schema
    about: dict[str, Any]
    labels_are_text: bool = True


def _prefix(member: int) -> str:
    return f"member{member}_" * (member > 0)


def save(model: Any, path: Path | str) -> None:
    """Write a :class:`Model`, or a fitted one of the estimators that :func:`load` gives."""
    network = model.network
    members = network.members if isinstance(network, Committee) else [network.layers]
    header = {
        "activation": "rectifier" if isinstance(network, Committee) else "sigmoid",
        "layers": len(network.layers),
        "other_members": [len(layers) for layers in members[1:]],
        "classes": None if network.classes is None else network.classes.tolist(),
        "labels_are_text": model.labels_are_text,
        "units": getattr(network, "units", None),
        "schema": model.schema.to_json(),
        "about": model.about,
    }
    arrays = dict(vars(network.scaling))
    for member, layers in enumerate(members):
        for depth, (W, b) in enumerate(layers):
            arrays |= {f"{_prefix(member)}W{depth}": W, f"{_prefix(member)}b{depth}": b}
    FORMAT.save(path, header, arrays)


def read(path: Path | str) -> Model:
    """A model of this or any earlier format version. Nothing is unpickled, and no backend is loaded."""
    with FORMAT.opened(path) as (header, archive):
        return _model(header, archive)


def load(path: Path | str) -> Any:
    """The same as a fitted ``SwarmClassifier``, ``SwarmRegressor`` or ``SwarmFeatureLearner``.

    It also has the model's ``network``, ``schema`` and ``about``.
    """
    model = read(path)
    return import_module("reproduction.learning.estimator").estimator_of(model)


def _layers(archive: Any, member: int, count: int, columns: int, ramped: bool) -> Layers:
    layers, prefix = [], _prefix(member)
    inputs = columns * max(1, len(archive[f"{prefix}W0"]) // columns if ramped else 1)
    for depth in range(count):
        W, b = f"{prefix}W{depth}", f"{prefix}b{depth}"
        units = len(archive[b])
        layers.append((numbers(archive, W, inputs, units), numbers(archive, b, units)))
        inputs = units
    return layers


def _model(header: dict[str, Any], archive: Any) -> Model:
    schema, ramped = Schema.from_json(header["schema"]), header.get("activation") == "rectifier"
    scaling = Scaling(
        numbers(archive, "knots", SEGMENTS + 1, schema.width), numbers(archive, "medians", schema.width)
    )
    depths = [header["layers"], *header.get("other_members", ())]
    first, *others = members = [_layers(archive, *one, schema.width, ramped) for one in enumerate(depths)]
    classes, units = None if header["classes"] is None else np.array(header["classes"]), None
    if header.get("units") is not None:
        mean, deviation = numbers({"units": np.array(header["units"], float)}, "units", 2).tolist()
        units = mean, deviation
    network = (
        Committee(scaling, first, classes, others=others, units=units)
        if ramped
        else Network(scaling, first, classes)
    )
    outputs = {(1,) if classes is None else classes.shape}
    if not network.hidden or (
        network.target != "none" and {layers[-1][1].shape for layers in members} != outputs
    ):
        raise ValueError("its layers do not match its classes")
    if classes is not None and classes.dtype.kind not in "Ubiuf":
        raise ValueError("its classes are neither text nor numbers")
    schema = _upgraded(schema, scaling) if header["format_version"] == 1 else schema
    text = classes is not None and classes.dtype.kind == "U" and header.get("labels_are_text", True)
    return Model(network, schema, dict(header["about"]), bool(text))


def _upgraded(schema: Schema, scaling: Scaling) -> Schema:
    """Version 1 does not say which columns hold only 0 and 1, but their knots show it."""
    even = (np.linspace(0, 1, SEGMENTS + 1) == scaling.knots.T).all(axis=1)
    binary = {at for at in schema.sources[even].tolist() if schema.columns[at].role == "number"}
    columns = (one._replace(form="binary" * (at in binary)) for at, one in enumerate(schema.columns))
    return replace(schema, columns=tuple(columns))
