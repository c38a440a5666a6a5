"""``bench``: measure some parts, and keep the others that ``bench.json`` holds."""

import re
from dataclasses import replace

from reproduction.cli.console import Request, folder, say
from reproduction.cli.invocation import Invocation, make_parser
from reproduction.errors import UserError
from reproduction.experiments.speed.agreement import Agreement
from reproduction.experiments.speed.protocol import SIZES, Setup
from reproduction.experiments.speed.registry import PARTS
from reproduction.experiments.speed.results import read_parts, write_part
from reproduction.files import write_text
from reproduction.models.backends import backend_and_device, has_gpu, installed_backends
from reproduction.report.tables import markdown_table
from reproduction.running.provenance import library_versions, versions


def bench(request: Request) -> None:
    parser = make_parser(request, data="where MNIST and rectangles are; without it, they are downloaded")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--parts", nargs="+", choices=PARTS, metavar="PART", help=f"some of {', '.join(PARTS)}")
    add("--gpu", action="store_true", help="check the GPU against the CPU, and time it")
    about = "also put each table in this Markdown file, in place of the one below its heading"
    parser.add_argument("--page", type=folder, metavar="FILE", help=about)
    this = Invocation(parser, request, "")
    flags, path = this.flags, this.folder / "bench.json"
    if flags.scheduler or flags.threads != 1:
        raise UserError(
            "The benchmark runs here, on 1 and on --jobs threads: drop --scheduler and --threads."
        )
    names = ["agreement", "gpu", "steps"] if flags.gpu else flags.parts or list(PARTS)
    if "gpu" in names and not has_gpu():
        if flags.gpu or flags.parts:
            raise UserError('JAX finds no GPU. It needs an NVIDIA driver and pip install ".[gpu]".')
        say("Not run: gpu, which needs one.")
        names = [name for name in names if name != "gpu"]
    if "agreement" in names and "jax" not in installed_backends():
        say("Not run: agreement, which needs JAX.")
        names = [name for name in names if name != "agreement"]
    if "steps" in names and not library_versions("torch"):
        say('Not run: PyTorch. To compare with it: pip install ".[bench]"')
    if flags.page and not flags.page.is_file():
        raise UserError(f"--page {flags.page} is not a file.")
    read_parts(path)  # a foreign file is refused before any work
    this.backend, this.device = backend_and_device(flags.backend)
    setup = Setup(SIZES[flags.budget], flags.data_dir, this.cache, this.backend, flags.seed, this.jobs)
    checksums = {} if names == ["lbptop"] else {setup.sizes.dataset: setup.alone(1, Setup.checksum)}
    say(f"Benchmark on {setup.sizes.dataset}, {flags.budget} budget: {', '.join(names)}.")
    if flags.budget == "standard":
        minutes = sum(PARTS[name].minutes for name in names)
        say(f"It takes about {minutes} min on two cores; --budget quick is shorter.")

    for name in names:
        say(f"Measuring {name}.")
        measured = PARTS[name].measure(setup)
        provenance = replace(this.provenance(checksums, 0), versions=versions("torch"))
        write_part(
            path, name, {"budget": flags.budget, "sizes": setup.sizes, "provenance": provenance}, measured
        )
        heading, table = f"\n## {PARTS[name].title}\n", markdown_table(measured.grid())
        print(f"{heading}\n{table}\n", flush=True)
        if flags.page:
            place = rf"({re.escape(heading)}(?:[^|#\n].*\n|\n)*?)(?:\|.*\n)+"
            write_text(flags.page, re.sub(place, rf"\g<1>{table}\n", flags.page.read_text("utf-8")))
        if isinstance(measured, Agreement) and not measured.agrees:
            raise UserError(f"JAX on {measured.device} departs from the CPU. Do not trust its results.")
    say(f"Wrote {path}.")
