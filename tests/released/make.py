"""Write the files of ``stored/``. They stand for what users keep, so they come from commit 41c7eec alone.

In a checkout of that commit: ``PYTHONPATH=. python make.py FOLDER``. The data is scikit-learn's, or drawn.
``plants.model`` is that commit's fit of the synthetic table in ``cli/test_learn.py``.
"""

import argparse
import inspect
import json
import shutil
import sys
from contextlib import chdir
from importlib import import_module
from pathlib import Path
from unittest import mock

import cv2
import joblib
import numpy as np
from sklearn.datasets import load_wine

import lbptop
import reproduction
from reproduction.__main__ import COMMANDS

SMOKE = ["--budget", "smoke", "--out", "runs"]
DIGITS, DEMO = [*SMOKE, "--dataset", "digits"], [*SMOKE, "--corpus", "demo"]
WINE, Y = load_wine(return_X_y=True, as_frame=True)
SCALED = WINE / WINE.max()
CLIPS = np.random.RandomState(0).randint(0, 256, (2, 5, 16, 20)).astype(np.uint8)


def run(command, *words):
    return import_module(command if "." in command else f"reproduction.{command}").main(list(words))


def flags_of(parser):
    flags = {}
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            flags |= {f"{v} {k}": f for v, sub in action.choices.items() for k, f in flags_of(sub).items()}
        elif action.dest not in ("help", "committed"):
            form = {"nargs": action.nargs, "default": str(action.default), "required": action.required}
            for name in action.option_strings or [action.metavar]:
                flags[name] = form | {"choices": list(action.choices or ())}
    return flags


def flags(command):
    """Each flag of a command, with its form."""
    with mock.patch.object(argparse.ArgumentParser, "_parse_known_args", autospec=True) as parse:
        parse.side_effect = lambda parser, *_, **__: sys.exit(flags_of(parser))
        try:
            run("lbptop.__main__" if command == "lbptop" else command)
        except SystemExit as stop:
            return stop.code


def signatures(module, names):
    """The parameters of each export, and of each estimator's methods."""
    found = {f"{module.__name__}:{name}": getattr(module, name) for name in names}
    found |= {
        f"{name}.{verb}": getattr(export, verb)
        for name, export in found.items()
        for verb in ("fit", "transform", "predict", "predict_proba", "objective")
        if hasattr(export, verb)
    }
    return {
        name: parameters(export) for name, export in found.items() if not name.endswith(("Error", "Found"))
    }


def parameters(export):
    if not callable(export):
        return []
    shown = {
        p: "" if callable(p.default) else repr(p.default)
        for p in inspect.signature(export).parameters.values()
    }
    return [[p.name, p.kind.name, default] for p, default in shown.items()]


def interface():
    modules = [reproduction, lbptop, *(import_module(f"reproduction.datasets.{n}") for n in ("lips", "user"))]
    exports = signatures(import_module("reproduction.learning.model_file"), ["load", "save"])
    for module in modules:
        exports |= signatures(module, module.__all__)
    return {"flags": {command: flags(command) for command in COMMANDS}, "exports": exports}


def estimators():
    stack = reproduction.StackedAutoencoder((6, 4), epochs=3, random_state=0).fit(SCALED)
    settings = {"optimizer": "adam", "learning_rate": 0.05, "push": 0.1, "random_state": 0}
    return {
        "stack": stack,
        "classifier": reproduction.FineTunedClassifier(stack, **settings).fit(SCALED, Y),
        "learner": reproduction.SwarmFeatureLearner(0.05, random_state=0).fit(WINE, Y),
        "lbptop": lbptop.LBPTOP(2, (1, 2), 2).fit(CLIPS),
    }


def outputs(fitted):
    return {
        "codes": fitted["stack"].transform(SCALED),
        "objective": fitted["stack"].objective(SCALED),
        "probabilities": fitted["classifier"].predict_proba(SCALED),
        "features": fitted["learner"].transform(WINE),
        "labels": fitted["learner"].network_.predict(WINE.to_numpy()),
        "descriptors": fitted["lbptop"].transform(CLIPS),
    }


def write_inputs():
    """A table with text columns, and a folder of frames."""
    kinds = np.array(["007", "rosé", "white"])[Y]
    WINE.assign(ash=np.where(WINE.ash > 2.4, "high", "low"), kind=kinds).to_csv("wine.csv", index_label="id")
    Path("clip").mkdir()
    for number, frame in enumerate(CLIPS[0]):
        cv2.imwrite(f"clip/{number}.png", frame)


def main():
    Path("interface.json").write_text(json.dumps(interface()) + "\n")
    joblib.dump(fitted := estimators(), "estimators.joblib")
    np.savez_compressed("outputs.npz", **outputs(fitted))
    write_inputs()
    run("learn", "fit", "wine.csv", "--target", "kind", "--time", "1", "-o", "wine.model")
    run("learn", "predict", "wine.model", "wine.csv", "-o", "predictions.csv")
    run("learn", "transform", "wine.model", "wine.csv", "-o", "features.npz")
    run("lbptop.__main__", "clip", "--mouth", "cropped", "--blocks", "1", "2", "-o", "lbptop.npz")
    for table in ("table2", "table3", "table4"):
        run(table, *DIGITS, "--track", "both", "--keep")
    run("ouluvs_loso", *DEMO, "--track", "paper", "--speakers", "synthetic2")
    run("ouluvs_loso", *DEMO, "--track", "both", "--keep")
    run("bench", *SMOKE, "--jobs", "1", "--parts", "lbptop", "race")
    for unwanted in ("clip", "runs/.cache"):
        shutil.rmtree(unwanted)
    for unwanted in [*Path("runs").rglob("*.png"), *Path("runs").rglob("*.md"), *Path().glob("wine.*[vm]l")]:
        unwanted.unlink()
    Path("wine.csv").unlink()


if __name__ == "__main__":
    with chdir(sys.argv[1]):
        main()
