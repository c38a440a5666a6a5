"""``learn``: its flags, and the two verbs that use a model. They load no backend."""

import argparse
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
from threadpoolctl import ThreadpoolController

from reproduction.cli.console import Request, folder, say, whole_number
from reproduction.cli.outputs import MODEL_MARK, check_no_model, check_outputs, check_replaced
from reproduction.datasets.user import Block, check_output, stream, write_rows
from reproduction.datasets.user.dates import ORDERS
from reproduction.datasets.user.targets import TASKS
from reproduction.datasets.user.wording import counted
from reproduction.errors import UserError
from reproduction.learning import model_file
from reproduction.learning.input_notes import noting
from reproduction.learning.tally import ClassTally, QuantityTally
from reproduction.models.network import Network

FORMATS = "CSV, Excel, Parquet, NPY, NPZ, LIBSVM or IDX"
MAX_SECONDS = 7 * 24 * 3600


def make_parser(request: Request) -> argparse.ArgumentParser:
    parser = request.parser()
    verbs = parser.add_subparsers(dest="verb", required=True)
    job = "search for a model, train it, and report whether it was worth it"
    add = verbs.add_parser("fit", help=job, description=job).add_argument
    add("file", type=folder, metavar="FILE", help=FORMATS)
    add("-o", "--output", type=folder, required=True, metavar="MODEL", help="the report is MODEL.html")
    add("--target", metavar="COLUMN", help="the classes or the quantity to predict (default: none)")
    add("--labels", type=folder, metavar="FILE", help="the same, in a file of its own")
    add("--task", choices=TASKS, default="auto", help="(default: regression if the target is a quantity)")
    add("--groups", metavar="COLUMN|FILE", help="rows that belong together, such as one person's")
    add("--ignore", metavar="COLUMN", nargs="+", action="extend", default=[], help="columns to leave out")
    seconds = whole_number(1, MAX_SECONDS)
    add("--time", type=seconds, default=150, metavar="SECONDS", help="for the whole fit (default: 150)")
    add("--seed", type=whole_number(0, 2**31 - 1), default=0, help="(default: 0)")
    add("--backend", choices=("auto", "c", "numba", "jax"), default="auto", help="(default: the fastest)")
    for verb, job in (
        ("transform", "write each row's features"),
        ("predict", "write each row's label or value"),
    ):
        add = verbs.add_parser(verb, help=job, description=job).add_argument
        add("model", type=folder, metavar="MODEL", help="what fit wrote")
        add("file", type=folder, metavar="FILE", help=FORMATS)
        add("-o", "--output", type=folder, required=True, metavar="OUT", help=".csv, .tsv, .npy or .npz")
    add("--probabilities", action="store_true", help="add a column for each class")
    for add in (verb.add_argument for verb in verbs.choices.values()):
        add("--sheet", metavar="NAME", help="of a workbook that has several, by name or number")
        add(
            "--encoding",
            default="utf-8",
            metavar="NAME",
            help="of a CSV file, such as cp1252 (default: utf-8)",
        )
        add("--date-order", choices=ORDERS, help="of day, month and year, for dates that do not show it")
    return parser


def _ahead(blocks: Iterator[Block]) -> Iterator[Block]:
    """Another thread reads and scales the next block while the network works on this one."""
    with ThreadPoolExecutor(1) as reader:
        coming = reader.submit(next, blocks, None)
        while block := coming.result():
            coming = reader.submit(next, blocks, None)
            yield block


def _predictions(
    blocks: Iterator[Block], network: Network, column: str | None, tally: ClassTally | QuantityTally
) -> Iterator[tuple[dict[str, np.ndarray], np.ndarray]]:
    """With a name for the labels' ``column``, the probabilities follow it."""
    for block in blocks:
        if column and network.classes is not None:
            values = network.probabilities(block.X)
            guesses = network.classes[values.argmax(axis=1)]
            yield block.ids | {column: guesses.astype(str)}, values.round(6)
        else:
            guesses = network.predict(block.X)
            yield block.ids, (guesses if network.classes is None else guesses.astype(str))[:, None]
        if block.labels is not None:
            tally.add(block.labels, guesses)


def _apply(flags: argparse.Namespace) -> None:
    check_output(flags.output)
    check_outputs([flags.output], [flags.model, flags.file])
    check_no_model(flags.output)
    model = model_file.read(flags.model)
    network, scaling = replace(model.network, scaling=None), model.network.scaling
    assert scaling
    options = {name: getattr(flags, name) for name in ("sheet", "encoding", "date_order")}
    raw = noting(stream(flags.file, model.schema, say, **options), model.schema, scaling, say)
    blocks = _ahead(replace(block, X=scaling(block.X)) for block in raw)
    classes = [] if network.classes is None else network.classes.astype(str).tolist()
    tally, column = ClassTally(classes) if classes else QuantityTally(model.schema), model.schema.target
    results: Iterator[tuple[dict[str, np.ndarray], np.ndarray]]
    if flags.verb == "transform":
        names, key = [f"feature_{at + 1}" for at in range(network.width)], "features"
        results = ((block.ids, network.transform(block.X)) for block in blocks)
    elif network.target == "none":
        raise UserError(f"{flags.model} was fitted without labels, so it cannot predict. Fit with --target.")
    elif not flags.probabilities:
        names, key = [column or ("label" if classes else "value")], "labels" if classes else "values"
        results = _predictions(blocks, network, None, tally)
    elif classes:
        names, key, results = (
            classes,
            "probabilities",
            _predictions(blocks, network, column or "label", tally),
        )
    else:
        raise UserError(f"{flags.model} predicts a quantity, so it has no probabilities.")
    # Reading takes longer than predicting, so the BLAS leaves it a core.
    blas = ThreadpoolController()
    threads = min((pool.num_threads for pool in blas.lib_controllers), default=1) - (key != "features")
    with blas.limit(limits=max(1, threads)):
        rows = write_rows(flags.output, names, results, key=key)
    say(f"Wrote the {key} of {counted(rows, 'row')} to {flags.output}.")
    if score := tally.text():
        print(score)


def learn(request: Request) -> None:
    flags = make_parser(request).parse_args(request.argv)
    if flags.verb != "fit":
        _apply(flags)
        return
    page = Path(f"{flags.output}.html")
    check_outputs(
        [flags.output, page], [flags.file, flags.labels, Path(flags.groups) if flags.groups else None]
    )
    check_replaced(flags.output, "a model", MODEL_MARK)
    check_replaced(page, "a model's report", b"Features learned from", b"A model learned from")
    from reproduction.cli.learn_fit import fit  # loads PyTensor, which the other verbs do without

    fit(flags, page)
