"""Measure training and LBP-TOP beside their limits and their peers. Run nothing else meanwhile."""

import json
import sys
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from reproduction.benchmark import agreement, descriptors, overhead, race, scaling, steps
from reproduction.benchmark.common import SIZES, Setup
from reproduction.command import Invocation, make_parser
from reproduction.console import guarded, say
from reproduction.errors import UserError
from reproduction.files import write_text
from reproduction.models.backends import has_gpu, installed_backends, resolve_backend
from reproduction.report.provenance import library_versions
from reproduction.report.speed import TABLES
from reproduction.report.tables import markdown_table

FORMAT_VERSION = 1
#: Each part's measurement, and its minutes on two cores at the standard budget.
PARTS = {
    "agreement": (agreement.measure, 1),
    "steps": (steps.measure, 10),
    "scaling": (scaling.measure, 1),
    "overhead": (overhead.measure, 3),
    "lbptop": (descriptors.measure, 1),
    "race": (race.measure, 6),
}


def _earlier_parts(path: Path) -> dict[str, Any]:
    """What ``path`` holds already, so that measuring some parts again keeps the others."""
    if not path.exists():
        return {}
    try:
        document = json.loads(path.read_bytes())
        if document["format_version"] == FORMAT_VERSION:
            return dict(document["parts"])
    except (ValueError, KeyError, TypeError):
        pass
    raise UserError(f"{path} is not a benchmark file of version {FORMAT_VERSION}. Move it, or change --out.")


def run(argv: Sequence[str] | None) -> None:
    parser = make_parser("bench", __doc__, data="where MNIST is; without it, it is downloaded")
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument(
        "--parts", nargs="+", choices=PARTS, metavar="PART", help=f"some of {', '.join(PARTS)}"
    )
    choice.add_argument("--gpu", action="store_true", help="check the GPU against the CPU, and time it")
    this = Invocation(parser, argv, "")
    flags, path = this.flags, this.folder / "bench.json"
    if flags.scheduler or flags.threads != 1:
        raise UserError(
            "The benchmark runs here, on 1 and on --jobs threads: drop --scheduler and --threads."
        )
    if flags.gpu and not has_gpu():
        raise UserError('JAX finds no GPU. It needs an NVIDIA driver and pip install ".[gpu]".')
    names = ["agreement", "steps"] if flags.gpu else flags.parts or list(PARTS)
    if "agreement" in names and "jax" not in installed_backends():
        say("Not run: agreement, which needs JAX.")
        names = [name for name in names if name != "agreement"]
    if "steps" in names and not library_versions("torch"):
        say('Not run: PyTorch. To compare with it: pip install ".[bench]"')
    parts, this.backend = _earlier_parts(path), resolve_backend(flags.backend)
    setup = Setup(SIZES[flags.budget], flags.data_dir, this.cache, this.backend, flags.seed, this.jobs)
    checksums = {} if names == ["lbptop"] else {setup.sizes.dataset: setup.alone(1, Setup.checksum)}
    say(f"Benchmark on {setup.sizes.dataset}, {flags.budget} budget: {', '.join(names)}.")
    if flags.budget == "standard":
        say(f"It takes about {sum(PARTS[name][1] for name in names)} min; --budget quick is shorter.")

    for name in names:
        say(f"Measuring {name}.")
        measured = PARTS[name][0](setup)
        provenance = this.provenance(checksums)
        provenance["versions"] = provenance["versions"] | library_versions("torch")
        parts[name] = {
            "budget": flags.budget,
            "sizes": asdict(setup.sizes),
            "provenance": provenance,
            **measured,
        }
        write_text(path, json.dumps({"format_version": FORMAT_VERSION, "parts": parts}, indent=1) + "\n")
        title, grid = TABLES[name]
        print(f"\n## {title}\n\n{markdown_table(grid(measured))}\n", flush=True)
        if name == "agreement" and not measured["agrees"]:
            raise UserError(f"JAX on {measured['device']} departs from the CPU. Do not trust its results.")
    say(f"Wrote {path}.")


def main(argv: Sequence[str] | None = None) -> int:
    return guarded(lambda: run(argv))


if __name__ == "__main__":
    sys.exit(main())
