"""The benchmark's measurements as Markdown tables of ratios."""

from collections.abc import Callable, Mapping
from typing import Any

from reproduction.report.tables import Grid

Part = Mapping[str, Any]


def _steps(part: Part) -> Grid:
    default, names = part["default_backend"], list(part["cases"][0]["ms"])[1:]
    peers = [name for name in names if name.startswith("torch")]
    grid = [
        ["Threads", "Layer", "Batch", "Weights", "Products, ms", *names, *(f"{default} / {n}" for n in peers)]
    ]
    for case in part["cases"]:
        ms = case["ms"]
        grid.append(
            [
                *map(
                    str,
                    (case["threads"], f"{case['inputs']}×{case['units']}", case["batch"], case["weights"]),
                ),
                f"{ms['products']:.1f}",
                *(f"{ms['products'] / ms[name]:.0%}" for name in names),
                *(f"{ms[name] / ms[default]:.2f}×" for name in peers),
            ]
        )
    return grid


def _agreement(part: Part) -> Grid:
    row = [part["device"], part["reference"], f"{part['difference']:.1e}", "yes" if part["agrees"] else "NO"]
    return [["JAX device", "Against", "Largest difference", "Agrees"], row]


def _scaling(part: Part) -> Grid:
    columns = {"rows": ",", "seconds": ".1f", "data_mb": ".0f", "before_mb": ".0f", "peak_mb": ".0f"}
    rows = ([format(case[name], form) for name, form in columns.items()] for case in part["cases"])
    return [["Rows", "Seconds", "Data, MB", "Process before, MB", "Peak, MB"], *rows]


def _overhead(part: Part) -> Grid:
    rows = (
        [name, f"{run['seconds']:.0f}", f"{run['overhead_percent']:.0f}%", str(run["modules_compiled"])]
        for name, run in part["runs"].items()
    )
    return [["Run", "Seconds", "Not training", "Modules compiled"], *rows]


def _lbptop(part: Part) -> Grid:
    grid = [["Function", "ms a clip", "Times scikit-image", "Not counting the border"]]
    for name, ms in part["ms"].items():
        ratio = part["ms"]["scikit-image"] / ms
        fair = ratio * (1 if name == "scikit-image" else part["share_coded"])
        grid.append([name, f"{ms:.2f}", f"{ratio:.0f}", f"{fair:.0f}"])
    return grid


def _race(part: Part) -> Grid:
    control = [f"{part['no_pretraining']:.2f}% (no pre-training)", "0", "0", "-"]
    rows = (
        [
            f"{goal['error']:.2f}%",
            f"{goal['mdae']:.1f}",
            f"{goal['dae']:.1f}",
            f"{goal['dae'] / goal['mdae']:.2f}×",
        ]
        for goal in part["goals"]
    )
    return [["Validation error", "mDAE, s", "DAE, s", "Speed of the mDAE"], *rows, control]


TABLES: dict[str, tuple[str, Callable[[Part], Grid]]] = {
    "agreement": ("JAX against a CPU backend", _agreement),
    "steps": ("Speed of an epoch, as a share of the speed of its matrix products alone", _steps),
    "scaling": ("Ten times the rows, from a memory-mapped file", _scaling),
    "overhead": ("Overhead of a search", _overhead),
    "lbptop": ("LBP-TOP on one core, on a synthetic clip", _lbptop),
    "race": ("Pre-training time until the fine-tuned network reaches an error", _race),
}
