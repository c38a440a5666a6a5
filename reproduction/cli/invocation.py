"""What the commands of the tables share: its flags, its workers and its provenance."""

import argparse
import shlex
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import TypeVar

from joblib import cpu_count

from reproduction.cli.console import Request, folder, say, whole_number
from reproduction.cli.reading_flags import chosen_reading
from reproduction.errors import UserError
from reproduction.experiments.reading import DEFAULT, NAMED, Reading, Sizes
from reproduction.files import require_writable
from reproduction.models.backends import BACKENDS, backend_and_device, has_gpu
from reproduction.report.tables import TRACKS, Table
from reproduction.running.finished import Finished, FinishedModels, Job
from reproduction.running.pace import core_pace, thread_gain
from reproduction.running.pools import LocalPool, Pool
from reproduction.running.progress import Progress, duration
from reproduction.running.provenance import Provenance, StatedReading, Time, commit, hardware, versions
from reproduction.running.runner import Runner
from reproduction.running.store import Store
from reproduction.running.worker import jax_environment, set_defaults

T = TypeVar("T")
#: For the workers to start, and to prepare their graphs.
START_SECONDS = 8
BUDGETS = ("smoke", "quick", "standard", "large")
#: Flags whose values are private to a machine, and what the provenance says in their place.
PLACEHOLDERS = {"data_dir": "DIR", "out": "OUT", "scheduler": "ADDRESS", "page": "PAGE"}
PLACEHOLDERS |= {"features": "FILE", "preview": "SHEET"}


def make_parser(
    request: Request,
    *,
    trains: bool = True,
    track: str = "paper",
    data: str = "where the data is; without it, public data is downloaded",
) -> argparse.ArgumentParser:
    """The flags that mean the same in every command. One that trains nothing takes them all, and says so."""
    parser = request.parser()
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
    """One run of a command. Making it checks the flags and the output folder, before any work.

    A command that takes a reading says what ``sizes`` its flags give.
    """

    reading: Reading

    def __init__(
        self,
        parser: argparse.ArgumentParser,
        request: Request,
        subfolder: str,
        sizes: Callable[[argparse.Namespace], Sizes] | None = None,
    ) -> None:
        self.parser, self.flags, self._stated = parser, parser.parse_args(request.argv), None
        self._about_reading = ""
        if sizes:
            self.reading, self._about_reading = chosen_reading(self.flags, sizes(self.flags))
            self._stated = StatedReading(self.reading.name, dict(self.reading.values))
        self.started, self.commit = time.monotonic(), commit()
        self.folder, self.cache = self.flags.out / subfolder, self.flags.out / ".cache"
        self.backend = self.device = ""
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
        """The workers. The backend and the device are those of the machines that they run on."""
        flags, question = self.flags, partial(backend_and_device, self.flags.backend)
        if flags.scheduler is None:
            set_defaults(jax_environment())
            self.backend, self.device = question()
            one_gpu = self.backend == "jax" and has_gpu() and not flags.jobs
            return LocalPool(1 if one_gpu else self.jobs, flags.threads, self.cache / "data")
        if not find_spec("distributed"):
            raise UserError('--scheduler needs Dask: pip install ".[cluster]"')
        from reproduction.running.cluster import ClusterPool

        say(f"Waiting for the workers of {flags.scheduler}.")
        with ExitStack() as unless_accepted:
            pool = unless_accepted.enter_context(closing(ClusterPool(flags.scheduler, flags.threads)))
            backends, devices = (sorted(set(part)) for part in zip(*pool.ask(question), strict=True))
            if len(backends) > 1:
                raise UserError(f"The workers would use {' and '.join(backends)}. Name one with --backend.")
            self.backend, self.device = backends[0], " and ".join(devices)
            unless_accepted.pop_all()
        return pool

    @contextmanager
    def runner(self, title: str, plan: str, estimate: float, jobs: Sequence[Job[T]] = ()) -> Iterator[Runner]:
        """Say what is about to happen and how long it takes, and then provide the workers.

        The ``jobs`` that make up the ``estimate`` tell what workers cannot share, and what may take longer.
        """
        with closing(self._pool()) as pool:
            wait = max([estimate / pool.size, *(job.serial for job in jobs)])
            most = estimate + sum(job.longer for job in jobs)
            most = max([most / pool.size, *(job.serial + job.longer for job in jobs)])
            chosen = " (the fastest installed)" if self.flags.backend == "auto" else ""
            reading = f", reading {self._stated.name}" if self._stated else ""
            say(f"{title}, {self.flags.budget} budget{reading}: {plan}.")
            say(f"Backend: {self.backend}{chosen}, on {self.device}. Workers: {pool.size}.")
            threads = self.flags.threads
            pace, cores = (1.0, threads * pool.size) if self.flags.scheduler else (core_pace(), cpu_count())
            pace /= thread_gain(threads, pool.size, cores)
            usual, widest = (duration(pace * seconds + START_SECONDS) for seconds in (wait, most))
            caveat = f", or {widest} if the widest stacks are picked" if widest != usual else ""
            say(f"It takes about {usual} on CPUs{caveat}.")
            store = Store(self.cache / "tasks")
            if store.holds_work():
                say("What it can reuse of earlier runs will shorten that.")
            if pace * wait > 900 and self.flags.budget != "quick":
                say("For a result within 10 minutes, use --budget quick.")
            with closing(Progress(title, estimate, pool.size, pace)) as progress:
                runner = Runner(
                    self.backend,
                    pool,
                    store,
                    on_done=progress.advance,
                    device=self.device,
                    on_start=progress.revise,
                    on_diverged=progress.count_divergence,
                )
                progress.under_way = runner.under_way
                yield runner
                self.task_seconds += runner.seconds

    def command(self) -> str:
        """It names no path. A file of a reading becomes the changes that it makes."""
        words = self.parser.prog.split()
        flags = vars(self.flags)
        if self._stated and self.flags.reading.lower() not in NAMED:
            changes = self.reading.changes_from(self.reading.sizes.named(DEFAULT))
            flags = flags | {"reading": DEFAULT, "set": changes or None}
        for name, value in flags.items():
            if value is not None and value is not False:
                given = [] if value is True else value if isinstance(value, list) else [value]
                words += [f"--{name.replace('_', '-')}", *(PLACEHOLDERS.get(name, str(v)) for v in given)]
        return shlex.join(words)

    def provenance(self, checksums: Mapping[str, str], task_seconds: float) -> Provenance:
        now, wall = datetime.now(UTC).isoformat(timespec="seconds"), time.monotonic() - self.started
        times, made = Time(now, round(wall, 1), round(task_seconds, 1)), (self.commit, versions(), hardware())
        return Provenance(
            self.command(),
            *made,
            self.seeds,
            self.backend or None,
            dict(checksums),
            times,
            self.device or None,
            self._stated,
        )

    def finish(
        self, title: str, plan: str, jobs: Sequence[tuple[FinishedModels[T], Job[T]]], in_turn: bool = False
    ) -> None:
        """Train the models, at once or ``in_turn``, and write each one's file the moment it is done."""
        work = [job for _, job in jobs]
        with self.runner(title, plan, sum(job.estimate for job in work), work) as runner:

            def train(pair: tuple[FinishedModels[T], Job[T]]) -> None:
                (finished, job), metered = pair, runner.metered()
                finished.save(
                    job.name, job.train(metered), self.provenance(finished.checksums, metered.seconds)
                )

            # The longest go first, so that the workers finish together.
            for some in ([job] for job in jobs) if in_turn else [jobs]:
                runner.each(train, sorted(some, key=lambda pair: -pair[1].estimate))

    def publish(
        self, table: Table, stem: Path, checksums: Mapping[str, str], models: Iterable[Finished[T]] = ()
    ) -> None:
        """Write the table's three files, and print it. ``models`` are those that it was made from."""
        provenance = self.provenance(checksums, self.task_seconds)
        if files := dict(sorted({model.file: model.provenance for model in models}.items())):
            seconds = round(sum(made.time.task_seconds for made in files.values()), 1)
            processors = sorted({made.processor for made in files.values()})
            times = replace(provenance.time, task_seconds=seconds, processors=processors)
            provenance = replace(
                provenance, time=times, models={name: made.commit for name, made in files.items()}
            )
        if self._about_reading:
            title, *rest = table.paragraphs
            table = replace(table, paragraphs=[title, self._about_reading, *rest])
        table.write(stem, provenance)
        print(f"\n{table.markdown}", flush=True)
        say(f"Wrote {stem}.csv, .md and .json.")
