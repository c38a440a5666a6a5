"""``learn fit``: read a file, hold rows out, fit, score, and write the model and its report."""

import argparse
import shutil
from contextlib import closing
from pathlib import Path

import numpy as np

from reproduction.cli.console import say
from reproduction.datasets.user import Training, read_training
from reproduction.datasets.user.cells import is_number
from reproduction.datasets.user.wording import counted, listed
from reproduction.errors import UserError
from reproduction.files import write_text
from reproduction.learning import fitting, model_file, page, scoring
from reproduction.learning.fitting import allowance_for, fit_network, hold_out, not_classes, require_memory
from reproduction.learning.procedure import Learned
from reproduction.models.backends import backend_and_device
from reproduction.report.tables import markdown_table
from reproduction.running.codec import as_json
from reproduction.running.progress import Progress
from reproduction.running.provenance import versions
from reproduction.running.runner import Runner
from reproduction.running.store import Store

MIN_ROWS, MIN_GROUPS = 20, 3
#: More different fractions than this are measurements, not classes.
MAX_FRACTIONS = 20


def _check(data: Training, seconds: float) -> None:
    if data.X.shape[0] < MIN_ROWS:
        raise UserError(f"There are {data.X.shape[0]} rows, and fitting needs at least {MIN_ROWS}.")
    if data.groups is not None and (n := len(set(data.groups))) < MIN_GROUPS:
        raise UserError(f"--groups needs {MIN_GROUPS} groups, to train, validate and score on. It has {n}.")
    if data.y is not None:
        reason, values = not_classes(data.y), set(data.y.tolist())
        if len(values) > MAX_FRACTIONS and all(map(is_number, values)) and {".", ","} & set("".join(values)):
            reason = "holds measurements, not classes"
        if reason:
            advice = "To learn without labels, leave its column out with --ignore instead."
            raise UserError(f"The target {reason}. {advice}")
    require_memory(data.X.shape, seconds)


def _summary(data: Training, held: int) -> str:
    labels = "no labels" if data.y is None else f"{len(set(data.y)):,} classes"
    groups = "" if data.groups is None else f", {len(set(data.groups)):,} groups"
    shape = "{:,} rows of {:,} columns".format(*data.X.shape)
    return f"{shape}, {labels}{groups}. {held:,} rows are held out for the score."


def _fit(data: Training, known: np.ndarray, flags: argparse.Namespace, work: Path) -> Learned:
    (backend, device), allowance = backend_and_device(flags.backend), allowance_for(flags.time)
    y, groups = (None if values is None else values[known] for values in (data.y, data.groups))
    estimate = allowance.search + allowance.training if y is None else allowance.seconds(len(y))
    training = estimate - allowance.search
    say(f"Searching for up to {flags.time:,} s, then training for about {training:,.0f} s.")
    say(f"Backend: {backend}.")
    with closing(Progress("Fit", estimate, 1)) as progress:
        runner = Runner(backend, None, Store(work), progress.advance, device=device)
        return fit_network(runner, data.X[known], y, groups, flags.time, flags.seed)


def fit(flags: argparse.Namespace, page_path: Path) -> None:
    options = "target", "labels", "groups", "ignore", "sheet", "encoding", "date_order"
    data = read_training(flags.file, **{name: getattr(flags, name) for name in options})
    used = data.schema.titles(slice(None))
    notes = [*data.notes, f"Learning from {counted(len(used), 'column')}: {listed(used)}."]
    say("\n".join(notes))
    work = flags.output.with_name(f".{flags.output.name}.work")
    try:
        _check(data, flags.time)
        rng = np.random.default_rng([flags.seed, 1])
        known, held = hold_out(data.X.shape[0], data.y, data.groups, scoring.HELD_ROWS, rng)
        say(summary := _summary(data, len(held)))
        fitted = _fit(data, known, flags, work)
        say("Scoring the held-out rows.")
        scores = scoring.score(fitted.network, data, known, held, flags.seed)
    except UserError as error:
        raise UserError(f"{flags.file}: {error}") from None

    about = page.About(
        file=flags.file.name.encode(errors="replace").decode(),
        notes=[summary, *notes],
        seed=flags.seed,
        time_limit=flags.time,
        versions=versions(),
        settings=fitting.best_params(fitted),
        scores=page.score_grid(scores.losses, scores.widths, scores.labelled),
        method=page.method(scores.losses, scores.labelled),
        verdict=page.verdict(scores.losses, scores.labelled),
    )
    stored = as_json(vars(about) | {"history": fitting.history(fitted).to_dict("records")})
    model_file.save(model_file.Model(fitted.network, data.schema, stored), flags.output)
    shown = held[: page.MAP_ROWS]
    features, labels = fitted.network.transform(data.X[shown]), None if data.y is None else data.y[shown]
    write_text(page_path, page.page(about, fitted.search, features, labels))
    shutil.rmtree(work, ignore_errors=True)
    say(f"Wrote the model to {flags.output}, and its report to {page_path}.")
    print("", about.method, "", markdown_table(about.scores), "", about.verdict, sep="\n")
