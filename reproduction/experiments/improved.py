"""The ``improved`` track: search for a stack, pre-train it, choose how to fine-tune it, and do so.

The tables, lip reading and ``SwarmFeatureLearner`` all run this one procedure.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from reproduction.errors import DivergenceError
from reproduction.experiments.improved_tasks import finetune, layers_of, make_clusters, pretrain
from reproduction.experiments.saturation import saturation
from reproduction.experiments.tasks import Arrays, Settings
from reproduction.running.runner import Runs, Task
from reproduction.search.effort import (
    DROPOUT,
    PUSH_COST,
    Effort,
    Plan,
    batch_size,
    finetuning_rate,
    finetuning_seconds,
    pretraining_seconds,
    pushed,
)
from reproduction.search.stacks import MSDA
from reproduction.search.trials import Entry, Trials, swarm_search, train_candidate, winner

#: Pre-training that saturates over this percentage of a layer starts again at a third of the rate.
RUNAWAY, MOST_RESTARTS = 75, 2


def _first(data: Arrays, rows: int, validation_rows: int | None = None) -> dict[str, np.ndarray]:
    """The first training rows, with a row of any class that they lack, and the first validation rows."""
    kept = np.arange(rows)
    if "y" in data:
        kept = np.union1d(kept, np.unique(data["y"], return_index=True)[1])
    parts = {"X": kept, "y": kept, "X_val": slice(validation_rows), "y_val": slice(validation_rows)}
    return {name: data[name][index] for name, index in parts.items() if name in data}


def search(runner: Runs, data: Arrays, plan: Plan, seed: int, clock: float = np.inf) -> list[Entry]:
    """Every candidate of the improved swarm, in order."""
    arrays = _first(data, plan.search_rows, max(plan.search_rows, 2000))
    if "y" not in data:
        [made] = runner.run([Task(make_clusters, runner.share(arrays), {"seed": seed})])
        arrays |= {name: made[name] for name in ("clusters", "clusters_val")}
    key = runner.share(arrays)

    def train(arguments: dict[str, Any], planned: float) -> Mapping[str, Any]:
        # Two candidates in three stop after the first round.
        return runner.run([Task(train_candidate, key, arguments | {"seed": seed}, 0.55 * planned)])[0]

    trials = Trials(plan, train, clock)
    swarm_search(trials, seed)
    if not np.isfinite(winner(trials.history)["fitness"]):
        raise DivergenceError("Every stack that the swarm tried diverged. Try another seed.")
    return trials.history


def _pretrained(
    runner: Runs, X: np.ndarray, stack: Settings, seed: int
) -> tuple[dict[str, Any], Settings, int]:
    """The weights, the settings that made them, and the number of restarts.

    The search favours rates at the edge of what is stable, and a wider stack or a longer run can cross it.
    """
    data = runner.share({"X": X})
    planned = pretraining_seconds([X.shape[1], *stack["hidden_units"]], len(X), stack["epochs"])
    for restarts in range(MOST_RESTARTS + 1):
        tried = {**stack, "learning_rate": float(f"{stack['learning_rate'] / 3**restarts:.3g}")}
        [made] = runner.run(
            [Task(pretrain, data, {"stack": tried, "seed": seed}, 0 if restarts else planned)]
        )
        weights = {name: part for name, part in made.items() if not name.endswith("seconds")}
        if not stack["epochs"] or saturation(layers_of(weights), X[:1000]) <= RUNAWAY:
            break
    return weights, tried, restarts


def _finetuning_task(runner: Runs, arrays: Arrays, settings: Settings, seed: int, last: bool) -> Task:
    rows, widths = len(arrays["X"]), [arrays["X"].shape[1], *(len(b) for _, b in layers_of(arrays))]
    rate = finetuning_rate(settings["learning_rate"], rows, settings["epochs"])
    finetuning = {**settings, "learning_rate": rate, "batch_size": batch_size(rows)}
    arguments = {"finetuning": finetuning, "seed": seed, "last": last}
    planned = finetuning_seconds(widths, rows, settings["epochs"]) * (PUSH_COST if "push" in settings else 1)
    return Task(finetune, runner.share(arrays), arguments, planned)


def _choose_finetuning(runner: Runs, arrays: Arrays, menu: Settings, seed: int) -> list[dict[str, Any]]:
    """Try each noise, a push and then the other rates, each with the best so far. The best comes first."""
    trials: list[dict[str, Any]] = []

    def best_with(options: list[dict[str, Any]]) -> dict[str, Any]:
        results = runner.run(_finetuning_task(runner, arrays, one, seed, False) for one in options)
        for settings, result in zip(options, results, strict=True):
            trials.append({"settings": settings, **{k: float(result[k]) for k in ("error", "fitness")}})
        # Noise makes a network less sure of itself, which the Brier score would hold against it.
        trials.sort(key=lambda trial: (trial["error"], trial["fitness"]))
        return trials[0]["settings"]

    best = {"epochs": menu["epochs"], "dropout": DROPOUT, "learning_rate": menu["rates"][0]}
    best = best_with([best | {"input_noise": noise} for noise in menu["noises"]])
    if best["input_noise"]:
        best = best_with([pushed(best)])
    best_with([best | {"learning_rate": rate} for rate in menu["rates"][1:]])
    return trials


def learn(
    runner: Runs,
    data: Arrays,
    effort: Effort,
    seed: int,
    *,
    refit: bool,
    clock: float = np.inf,
    pretrained: bool = True,
) -> dict[str, Any]:
    """``data`` has shuffled rows in [0, 1]: ``X`` and ``X_val``, and perhaps ``y``, ``y_val`` and ``X_test``.

    With ``refit``, the last network also trains on the validation rows. ``clock`` bounds the search's real
    seconds. The outcome has the ``search``, the ``settings``, the ``restarts`` and the ``layers``. With
    labels, it also has the ``trials`` of fine-tuning, the ``classes``, the ``validation_error`` and any
    ``predictions``. If not ``pretrained``, the chosen stack is fine-tuned from random weights, as a control.
    """
    plan, labelled = Plan.of(effort, data["X"]), "y" in data
    history = search(runner, data, plan, seed, clock)
    chosen = winner(history)["settings"]
    chosen = plan.widened(chosen) if labelled else chosen
    known = {name: data[name] for name in ("X", "y") if name in data}
    if refit:
        known = {name: np.concatenate([rows, data[f"{name}_val"]]) for name, rows in known.items()}

    planned = MSDA | plan.pretraining(chosen, labelled) | ({} if pretrained else {"epochs": 0})
    weights, stack, restarts = _pretrained(runner, known["X"], planned, seed)
    outcome: dict[str, Any] = {"search": history, "restarts": restarts}
    if not labelled:
        return outcome | {"settings": {"stack": stack}, "layers": layers_of(weights)}

    menu = plan.finetuning(chosen)
    trials = _choose_finetuning(runner, _first(data, menu["trial_rows"], 10_000) | weights, menu, seed)
    scored = {name: data[name] for name in ("X_test", *(() if refit else ("X_val", "y_val"))) if name in data}
    task = _finetuning_task(runner, known | weights | scored, trials[0]["settings"], seed, True)
    [result] = runner.run([task])
    return {
        **outcome,
        "settings": {"stack": stack, "finetuning": task.arguments["finetuning"]},
        "trials": trials,
        "layers": layers_of(result),
        "validation_error": float(result.get("error", trials[0]["error"])),
        **{name: result[name] for name in ("classes", "predictions") if name in result},
    }
