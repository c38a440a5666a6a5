"""The commands of lip reading's tables: which methods run under which protocol, on which corpora."""

import argparse
from collections.abc import Mapping, Sequence

from lbptop import flags as lbptop_flags
from reproduction.cli.clips import add_clip_flags, as_read, write_sheet
from reproduction.cli.console import Request, folder, say
from reproduction.cli.invocation import Invocation, add_keep_flag, make_parser
from reproduction.cli.lip_run import OWN, CorpusRun, Described, require_speakers
from reproduction.cli.reading_flags import add_reading_flags, place
from reproduction.datasets import lips
from reproduction.datasets.lips import CorpusNotFound, find_corpus
from reproduction.errors import UserError
from reproduction.experiments.lips import paper, printed
from reproduction.experiments.lips.own import estimator_of
from reproduction.experiments.lips.registry import METHODS
from reproduction.experiments.lips.scores import Scores, published
from reproduction.experiments.lips.splits import PROTOCOLS
from reproduction.experiments.reading import Sizes
from reproduction.files import require_writable


def _parser(request: Request, data: str) -> argparse.ArgumentParser:
    parser, about = make_parser(request, data=data), f"run only these, of either track: {', '.join(METHODS)}"
    parser.add_argument("--methods", nargs="+", choices=METHODS, metavar="NAME", help=about)
    add_keep_flag(parser)
    add_clip_flags(parser)
    add_reading_flags(parser)
    return parser


def _sizes(flags: argparse.Namespace) -> Sizes:
    return paper.BUDGETS[flags.budget].sizes


def _names(described: Described) -> list[str]:
    flags, known = described.this.flags, described.methods
    names = flags.methods or [name for name in known if known[name].track in described.this.tracks]
    return [name for name in known if name == OWN or name in names]


def _as_published(described: Described) -> list[CorpusRun]:
    """Further runs, for the methods whose published figure left no speaker out."""
    runs, corpus = [], described.corpus
    for protocol in list(PROTOCOLS)[1:]:
        asked = {name: described.methods[name] for name in _names(described)}
        if names := [
            n
            for n, m in asked.items()
            if m.printed_protocol == protocol or published(m, corpus.name, protocol)
        ]:
            try:
                runs.append(CorpusRun(described, protocol, names))
            except UserError as error:
                say(f"Not run: {', '.join(names)} as published. {error}")
    return runs


def _read_lips(this: Invocation, runs: Sequence[CorpusRun]) -> dict[str, Scores]:
    """Train what is lacking, and write the files of each run that is then complete."""
    if lacking := {run: jobs for run in runs if (jobs := run.jobs())}:
        plan = "; ".join(f"{len(jobs)} models on {run.name}" for run, jobs in lacking.items())
        this.finish("Lip reading", plan, [(run.finished, job) for run in lacking for job in lacking[run]])
    return {run.name: scores for run in runs if (scores := run.publish())}


def _table5(this: Invocation, scores: Mapping[str, Scores], missing: Sequence[str]) -> None:
    checksums = {one.corpus.name: one.clips.checksum for one in scores.values()}
    table = printed.table5(list(scores.values()), missing, this.flags.budget, this.reading.name)
    this.publish(table, place(this.flags.out / "sui2017/table5", this.reading, "ouluvs"), checksums)


def table1(request: Request) -> None:
    this = Invocation(make_parser(request, trains=False), request, "sui2017")
    this.publish(printed.table1(lips.PHRASES), this.folder / "table1", {})


def ouluvs_loso(request: Request) -> None:
    parser = _parser(request, "the folder that holds the corpus")
    add, about = parser.add_argument, "demo is synthetic and needs no data (default: ouluvs)"
    add("--corpus", choices=lips.CORPORA, default="ouluvs", help=about)
    about = (
        "; ".join(map(": ".join, PROTOCOLS.items()))
        + " (default: loso, and on OuluVS all that Table 5 needs)"
    )
    add("--protocol", choices=PROTOCOLS, help=about)
    about = "hold out only these, to check some rows or to build the table in parts (default: all)"
    add("--speakers", nargs="+", metavar="NAME", help=about)
    lbptop_flags.add_preview(parser, "beside the table")
    add = parser.add_argument_group("a row of your own").add_argument
    add(
        "--features",
        type=folder,
        metavar="FILE.npz",
        help="your descriptors, in the arrays features and names",
    )
    add(
        "--method",
        metavar="MODULE:NAME",
        help="your classifier, with fit and predict (default: a linear SVM)",
    )
    lbptop_flags.add_describing(parser, "or that row's LBP-TOP, in place of --features")
    this = Invocation(parser, request, "lipreading", _sizes)
    flags, protocol = this.flags, this.flags.protocol or "loso"
    if flags.features and (describing := lbptop_flags.given(flags, lbptop_flags.DESCRIBING)):
        raise UserError(f"Give either --features or --{next(iter(describing))}.")
    if flags.speakers and protocol == "repetition":
        raise UserError("Each fold of --protocol repetition has all the speakers. Drop --speakers.")
    if flags.method:
        estimator_of(flags.method)
    corpus = as_read(find_corpus(flags.corpus, flags.data_dir, this.cache), flags)
    require_speakers(corpus, flags.speakers, (clip.speaker for clip in corpus.clips))
    if flags.preview:
        beside = this.folder / f"{corpus.name}.preview.png"
        write_sheet(corpus, flags, this.cache, beside if flags.preview is True else flags.preview)
    described = Described(this, corpus)
    runs = [CorpusRun(described, protocol, _names(described), flags.speakers)]
    if corpus.name == "ouluvs" and not flags.protocol:
        runs += _as_published(described)
    if "ouluvs" in (scores := _read_lips(this, runs)):
        _table5(this, scores, [])


def table5(request: Request) -> None:
    parser = _parser(request, "the folder that holds the corpora; any that is missing is not run")
    this, corpora, missing = Invocation(parser, request, "sui2017", _sizes), [], []
    require_writable(this.flags.out / "lipreading")
    if (data_dir := this.flags.data_dir) is not None and not data_dir.is_dir():
        raise UserError(f"--data-dir {data_dir} is not a folder.")
    for name in printed.CORPORA:
        try:
            corpora.append(find_corpus(name, data_dir, this.cache))
        except CorpusNotFound as error:
            say(f"Not run: {error}")
            missing.append(name)
    runs = []
    for described in (Described(this, corpus) for corpus in corpora):
        runs += [CorpusRun(described, "loso", _names(described)), *_as_published(described)]
    _table5(this, _read_lips(this, runs), missing)
