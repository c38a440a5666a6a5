"""``bench.json``: each part's measurements, with its own sizes and provenance."""

import json
from pathlib import Path
from typing import Any

from reproduction.files import reading_json, write_text
from reproduction.report.tables import Stored
from reproduction.running.codec import as_json, decode
from reproduction.running.provenance import Provenance

FORMAT_VERSION = 2


def read_parts(path: Path) -> dict[str, Any]:
    if not path.exists():
        return {}
    complaint = f"{path} is not a benchmark file that this program can read: {{}}. Move it, or change --out."
    with reading_json(path, FORMAT_VERSION, complaint) as document:
        return dict(document["parts"])


def write_part(path: Path, name: str, *fields: object) -> None:
    """Replace one part by the fields of some dataclasses or mappings, and keep the others."""
    part = {key: value for some in fields for key, value in as_json(some).items()}
    document = {"format_version": FORMAT_VERSION, "parts": read_parts(path) | {name: part}}
    write_text(path, json.dumps(document, indent=1) + "\n")


def as_tables(path: Path, name: str) -> list[Stored]:
    """A part, if it is there, in the form that a verdict reads."""
    if not (part := read_parts(path).get(name)):
        return []
    dataset, provenance = part["sizes"]["dataset"], decode(Provenance, part["provenance"])
    return [Stored(path, dataset, part["budget"], dataset != "mnist", provenance, [], part)]
