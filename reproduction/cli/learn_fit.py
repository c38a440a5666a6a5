"""``learn fit``: read a file, hold rows out, fit, score, and write the model and its report."""

import argparse
import shutil
from contextlib import closing
from pathlib import Path

import numpy as np

from reproduction.cli.console import say
from reproduction.datasets.user import Training, read_training
from reproduction.datasets.user.targets import looks_like_quantity
from reproduction.datasets.user.wording import counted, listed
from reproduction.errors import UserError
from reproduction.files import write_text
from reproduction.learning import findings, fitting, model_file, page, scoring
from reproduction.learning.fitting import Targets, fit_network, not_classes, require_memory, split
from reproduction.learning.procedure import Learned
from reproduction.models.backends import backend_and_device
from reproduction.report.tables import markdown_table
from reproduction.running.codec import as_json
from reproduction.running.progress import Progress
from reproduction.running.provenance import versions
from reproduction.running.runner import Runner
from reproduction.running.store import Store

MIN_ROWS, MIN_LABELLED, MIN_GROUPS = 20, 10, 3
#: For loading the libraries, and drawing the report's figures.
FIXED_SECONDS = 4


def _targets(data: Training) -> Targets:
    if data.y is None:
        return Targets.none(data.X.shape[0])
    if data.y.dtype.kind == "f":
        if np.nanmin(data.y) == np.nanmax(data.y):
            raise UserError("The target has only 1 value.")
        return Targets(data.y)
    if reason := not_classes(data.y[known := data.y != ""]):
        advice = "For a quantity, pass --task regression. " * looks_like_quantity(data.y.tolist())
        advice += "To learn without labels, leave its column out with --ignore instead."
        raise UserError(f"The target {reason}. {advice}")
    return Targets.of(data.y[known], known, classes=True)


def _check(data: Training, targets: Targets) -> None:
    if data.X.shape[0] < MIN_ROWS:
        raise UserError(f"There are {data.X.shape[0]} rows, and fitting needs at least {MIN_ROWS}.")
    if 0 < (labelled := targets.known.sum()) < MIN_LABELLED:
        raise UserError(f"Only {labelled} rows have a label, and fitting needs at least {MIN_LABELLED}.")
    rows = targets.known if labelled else slice(None)
    if data.groups is not None and (n := len(set(data.groups[rows]))) < MIN_GROUPS:
        raise UserError(f"--groups needs {MIN_GROUPS} groups, to train, validate and score on. It has {n}.")
    require_memory(data.X.shape)


def _summary(data: Training, targets: Targets, held: int) -> str:
    labels = "regression" if targets.known.any() else "no labels"
    labels = labels if targets.classes is None else f"{len(targets.classes):,} classes"
    groups = "" if data.groups is None else f", {len(set(data.groups) - {''}):,} groups"
    shape = "{:,} rows of {:,} inputs".format(*data.X.shape)
    return f"{shape}, {labels}{groups}. {held:,} rows are held out for the score."


def _fit(trial: scoring.Assessment, seconds: float, backend: str, work: Path) -> Learned:
    (backend, device), data, known = backend_and_device(backend), trial.data, trial.known
    say(f"Backend: {backend}.")
    with closing(Progress("Fit", fitting.allowance_for(seconds).seconds, 1)) as progress:
        runner = Runner(backend, None, Store(work), progress.advance, device=device)
        groups = None if data.groups is None else data.groups[known]
        return fit_network(runner, data.X[known], trial.targets.take(known), groups, seconds, trial.seed)


def fit(flags: argparse.Namespace, page_path: Path) -> None:
    options = "target", "labels", "groups", "ignore", "sheet", "encoding", "date_order", "task"
    data = read_training(flags.file, **{name: getattr(flags, name) for name in options})
    if data.y is None and flags.task != "auto":
        raise UserError(f"--task {flags.task} needs --target or --labels.")
    used = data.schema.titles(slice(None))
    notes = [*data.notes, f"Learning from {counted(len(used), 'column')}: {listed(used)}."]
    say("\n".join(notes))
    work = flags.output.with_name(f".{flags.output.name}.work")
    try:
        _check(data, targets := _targets(data))
        known, held = split(targets, data.groups, scoring.HELD_ROWS, np.random.default_rng([flags.seed, 1]))
        if data.groups is not None:  # Not even the unlabelled rows of a held-out group are seen.
            known = known[~np.isin(data.groups[known], data.groups[held])]
        say(summary := _summary(data, targets, len(held)))
        say(f"Fitting and scoring take up to about {max(flags.time, 2 * FIXED_SECONDS):,} s.")
        trial = scoring.Assessment(data, targets, known, held, flags.time, flags.seed)
        seconds = max(flags.time - trial.seconds - FIXED_SECONDS, flags.time / 4)
        fitted = _fit(trial, seconds, flags.backend, work)
        say("Scoring the held-out rows.")
        features, answers = trial.features(fitted.network), trial.answers(fitted.network)
    except UserError as error:
        raise UserError(f"{flags.file}: {error}") from None

    classes = targets.classes is not None
    of_features = page.Section(
        findings.feature_verdict(features.losses, classes),
        findings.feature_grid(features.losses, features.widths, classes),
        findings.feature_method(features.losses, fitted.network.target),
    )
    main, warnings = of_features, findings.repeated_rows(data.X, held)
    if answers:
        main = page.Section(
            findings.model_verdict(answers), findings.model_grid(answers), findings.model_method(answers)
        )
        warnings += findings.never_predicted(answers)
    about = page.About(
        file=flags.file.name.encode(errors="replace").decode(),
        notes=[summary, *notes],
        seed=flags.seed,
        time_limit=flags.time,
        versions=versions(),
        settings=fitting.best_params(fitted),
        **vars(main),
        warnings=warnings,
        features=of_features if answers else None,
    )
    stored = as_json(vars(about) | {"history": fitting.history(fitted).to_dict("records")})
    model_file.save(model_file.Model(fitted.network, data.schema, stored), flags.output)
    shown = held[: trial.map_rows]
    labels = data.y[shown] if classes and data.y is not None else None
    write_text(
        page_path, page.page(about, fitted.search, answers, fitted.network.transform(data.X[shown]), labels)
    )
    shutil.rmtree(work, ignore_errors=True)
    say(f"Wrote the model to {flags.output}, and its report to {page_path}.")
    print("", about.method, "", markdown_table(about.scores), "", *warnings, about.verdict, sep="\n")
