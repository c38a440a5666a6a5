"""What the commands of the tables share: its flags, its workers and its provenance."""

import argparse
import shlex
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from joblib import cpu_count

from reproduction.console import folder, say, whole_number
from reproduction.errors import UserError
from reproduction.files import require_writable
from reproduction.models.backends import BACKENDS, has_gpu, resolve_backend
from reproduction.report.provenance import environment
from reproduction.report.tables import Table
from reproduction.running.pools import LocalPool, Pool
from reproduction.running.progress import Progress, duration
from reproduction.running.records import Record
from reproduction.running.runner import Runner
from reproduction.running.store import Store

BUDGETS = ("smoke", "quick", "standard", "large")
TRACKS = ("paper", "improved")
#: Flags whose values are private to a machine, and what the provenance says in their place.
PLACEHOLDERS = {"data_dir": "DIR", "out": "OUT", "scheduler": "ADDRESS"}


def make_parser(
    name: str,
    description: str | None,
    *,
    trains: bool = True,
    track: str = "paper",
    data: str = "where the data is; without it, public data is downloaded",
) -> argparse.ArgumentParser:
    """The flags that mean the same in every command. One that trains nothing takes them all, and says so."""
    parser = argparse.ArgumentParser(f"python -m reproduction.{name}", description=description)
    parser.add_argument(
        "--out", type=folder, default="runs", help="for the tables and the finished work (default: runs)"
    )
    add = parser.add_argument_group("training" if trains else "accepted, with no effect here").add_argument
    add("--data-dir", type=folder, help=data)
    add("--budget", choices=BUDGETS, default="standard", help="how much to train (default: standard)")
    add(
        "--track",
        choices=(*TRACKS, "both"),
        default=track,
        help=f"the method as published, ours, or both (default: {track})",
    )
    add("--seed", type=whole_number(0, 2**31 - 1), default=0, help="(default: 0)")
    add("--backend", choices=("auto", *BACKENDS), default="auto", help="(default: the fastest installed)")
    add("--jobs", type=whole_number(1, 1024), help="worker processes (default: as the cores allow)")
    add("--threads", type=whole_number(1, 1024), default=1, help="threads for each worker (default: 1)")
    add("--scheduler", metavar="ADDRESS", help="run on this Dask cluster, not in local processes")
    return parser


def add_keep_flag(parser: argparse.ArgumentParser) -> None:
    about = "tabulate the models that --out already holds for this budget too, and train only those it lacks"
    parser.add_argument("--keep", action="store_true", help=about)


class Invocation:
    """One run of a command. Making it checks the flags and the output folder, before any work."""

    def __init__(self, parser: argparse.ArgumentParser, argv: Sequence[str] | None, subfolder: str) -> None:
        self.parser, self.flags = parser, parser.parse_args(argv)
        self.started, self.environment = time.monotonic(), environment()
        self.folder, self.cache = self.flags.out / subfolder, self.flags.out / ".cache"
        self.backend: str | None = None
        self.seeds, self.task_seconds = [self.flags.seed], 0.0
        for path in (self.folder, self.cache):
            require_writable(path)

    @property
    def tracks(self) -> tuple[str, ...]:
        return TRACKS if self.flags.track == "both" else (self.flags.track,)

    @property
    def jobs(self) -> int:
        return self.flags.jobs or max(1, cpu_count() // self.flags.threads)

    def _pool(self) -> Pool:
        if self.flags.scheduler is None:
            one_gpu = self.backend == "jax" and has_gpu() and not self.flags.jobs
            return LocalPool(1 if one_gpu else self.jobs, self.flags.threads, self.cache / "data")
        if not find_spec("distributed"):
            raise UserError('--scheduler needs Dask: pip install ".[cluster]"')
        from reproduction.running.cluster import ClusterPool

        say(f"Waiting for the workers of {self.flags.scheduler}.")
        return ClusterPool(self.flags.scheduler)

    @contextmanager
    def runner(self, title: str, plan: str, planned_seconds: float, longest: float = 0) -> Iterator[Runner]:
        """Say what is about to happen and how long it takes, and then provide the workers.

        ``longest`` is the part of ``planned_seconds`` that two workers cannot share.
        """
        self.backend = resolve_backend(self.flags.backend)
        with closing(self._pool()) as pool:
            wait = max(planned_seconds / pool.size, longest)
            chosen = " (the fastest installed)" if self.flags.backend == "auto" else ""
            say(f"{title}, {self.flags.budget} budget: {plan}.")
            say(f"Backend: {self.backend}{chosen}. Workers: {pool.size}.")
            say(f"It takes about {duration(wait)} on CPUs, and a minute more to compile on first use.")
            if wait > 900 and self.flags.budget != "quick":
                say("For a result within 10 minutes, use --budget quick.")
            with closing(Progress(title, planned_seconds, pool.size)) as progress:
                store = Store(self.cache / "tasks")
                runner = Runner(pool, store, self.backend, self.flags.threads, progress.advance)
                yield runner
                self.task_seconds += sum(runner.seconds.values())

    def command(self) -> str:
        words = self.parser.prog.split()
        for name, value in vars(self.flags).items():
            if value is not None and value is not False:
                given = [] if value is True else value if isinstance(value, list) else [value]
                words += [f"--{name.replace('_', '-')}", *(PLACEHOLDERS.get(name, str(v)) for v in given)]
        return shlex.join(words)

    def provenance(self, checksums: Mapping[str, str], task_seconds: float | None = None) -> dict[str, Any]:
        return {
            "command": self.command(),
            **self.environment,
            "seeds": self.seeds,
            "backend": self.backend,
            "data_checksums": checksums,
            "time": {
                "finished": datetime.now(UTC).isoformat(timespec="seconds"),
                "wall_seconds": round(time.monotonic() - self.started, 1),
                "task_seconds": round(self.task_seconds if task_seconds is None else task_seconds, 1),
            },
        }

    def publish(
        self,
        table: Table,
        stem: Path,
        checksums: Mapping[str, str],
        records: Mapping[str, Record[Any]] | None = None,
    ) -> None:
        """Write the table's three files, and print it. ``records`` are those that it was made from."""
        provenance = self.provenance(checksums)
        if records:
            provenance = self.provenance(checksums, sum(record.seconds for record in records.values()))
            provenance["models"] = {name: records[name].commit for name in sorted(records)}
            provenance["time"]["processors"] = sorted({record.processor for record in records.values()})
        table.write(stem, provenance)
        print(f"\n{table.markdown}", flush=True)
        say(f"Wrote {stem}.csv, .md and .json.")
