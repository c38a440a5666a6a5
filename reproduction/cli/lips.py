"""The commands of lip reading: describe each corpus, train and record each model, and tabulate."""

import argparse
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, partial

from tqdm import tqdm

from reproduction.cli.console import Request, say
from reproduction.cli.invocation import Invocation, add_keep_flag, make_parser
from reproduction.cli.reading_flags import add_reading_flags, place
from reproduction.datasets import lips
from reproduction.datasets.lips import Corpus, CorpusNotFound, Descriptors, find_corpus
from reproduction.errors import UserError
from reproduction.experiments.lips import paper, tables
from reproduction.experiments.lips.protocol import Descriptor, folds_of
from reproduction.experiments.lips.registry import methods
from reproduction.experiments.lips.scores import Folds, Scores, model_name, split
from reproduction.experiments.reading import Sizes
from reproduction.files import require_writable
from reproduction.running.codec import as_json, encode
from reproduction.running.finished import Finished, FinishedModels, Job
from reproduction.running.runner import Runner


def _parser(request: Request, data: str) -> argparse.ArgumentParser:
    parser = make_parser(request, data=data)
    about = "find the mouth in a full face, or take the frames as they are (default: as suits the corpus)"
    parser.add_argument("--mouth", choices=("detect", "cropped"), help=about)
    parser.add_argument("--skip-bad", action="store_true", help="go on without the clips that cannot be used")
    add_keep_flag(parser)
    add_reading_flags(parser)
    return parser


def _sizes(flags: argparse.Namespace) -> Sizes:
    return paper.BUDGETS[flags.budget].sizes


class CorpusRun:
    """One corpus, holding out each of ``speakers`` (None: all). Making it finds the bad clips."""

    def __init__(self, this: Invocation, corpus: Corpus, speakers: Sequence[str] | None = None) -> None:
        self.this, self.corpus, self.flags, self.describe = this, corpus, this.flags, cache(self._describe)
        self._require(speakers, (clip.speaker for clip in corpus.clips))
        say(f"{corpus.summary()}\nComputing LBP-TOP descriptors.")
        self.clips = self.describe(Descriptor())
        say("\n".join(self.clips.remarks()))
        self.folds = folds_of(self.clips)
        self._require(speakers, self.folds)  # --skip-bad may have left none of a speaker's clips
        self.wanted = [speaker for speaker in self.folds if speaker in (speakers or self.folds)]
        self.methods = {
            n: paper.under(this.reading, m) for n, m in methods().items() if m.track in this.tracks
        }
        self.marks = {n: paper.mark(this.reading, m, self.flags.budget) for n, m in methods().items()}
        folder = self.flags.out / "lipreading" / "models" / f"{corpus.name}-{self.flags.budget}"
        checksums = {corpus.name: self.clips.checksum}
        models_in = partial(split, list(self.folds))
        self.finished = FinishedModels(folder, checksums, Folds, self.flags.keep, models_in)

    def _require(self, given: Sequence[str] | None, speakers: Iterable[str]) -> None:
        known = ", ".join(names := dict.fromkeys(speakers))
        if unknown := [name for name in given or () if name not in names]:
            raise UserError(f"--speakers: {self.corpus.title} has no {unknown[0]}. It has {known}.")

    def _describe(self, descriptor: Descriptor) -> Descriptors:
        options = {"mouth": self.flags.mouth, "jobs": self.this.jobs, "skip_bad": self.flags.skip_bad}
        describe = partial(lips.describe_corpus, self.corpus, encode(descriptor), self.this.cache, **options)
        with tqdm(self.corpus.clips, "Descriptors", unit="clip", disable=None, leave=False) as bar:
            return describe(on_clip=bar.update)

    def _name(self, method: str, speaker: str) -> str:
        return model_name(method + self.marks[method], self.flags.seed, list(self.folds), speaker)

    def _done(self, method: str) -> dict[str, Finished[Folds]]:
        models = self.finished.models
        return {one: models[name] for one in self.folds if (name := self._name(method, one)) in models}

    def _train(self, name: str, features: object, speaker: str, runner: Runner) -> Folds:
        learner, budget = self.methods[name].learner, self.flags.budget
        outcome = learner.train(runner, features, self.folds[speaker], budget, self.flags.seed)
        return Folds({name: as_json(learner.settings(budget))}, {speaker: {name: outcome}})

    def jobs(self) -> list[Job[Folds]]:
        """One for each model that is wanted and not finished."""
        jobs, budget, describe = [], self.flags.budget, lambda descriptor: self.describe(descriptor).features
        for name, method in self.methods.items():
            if lacking := [one for one in self.wanted if one not in self._done(name)]:
                train = partial(self._train, name, method.learner.features(describe, budget))
                estimate = method.learner.estimate(self.clips.features.shape, budget)
                jobs += [Job(self._name(name, one), partial(train, one), estimate) for one in lacking]
        return jobs

    def _scores(self, done: Mapping[str, Mapping[str, Finished[Folds]]], speakers: Iterable[str]) -> Scores:
        outcomes = {m: {one: done[m][one].outcome.outcomes[one][m] for one in speakers} for m in done}
        return Scores(self.corpus, self.clips, outcomes, self.flags.budget, self.this.reading.name)

    def publish(self) -> Scores | None:
        """Write the table and figure of the methods that have every speaker, if all those asked for do.

        If not, print each speaker's row. A mean over some would be taken for the result, so there is none.
        """
        done = {name: self._done(name) for name in self.methods}
        if lacking := [one for one in self.folds if not all(one in some for some in done.values())]:
            scores = self._scores(done, [one for one in self.folds if one not in lacking])
            title = f"# Accuracy (%) on {self.corpus.title}, {self.flags.budget} budget"
            print(f"\n{title}\n\n{tables.speakers_table(scores)}", flush=True)
            advice = " --keep adds the speakers that --out holds from earlier runs."
            absent = ", ".join(lacking)
            say(f"No table is written: this run lacks {absent}.{'' if self.flags.keep else advice}")
            return None
        done = {name: some for name in methods() if len(some := self._done(name)) == len(self.folds)}
        scores = self._scores(done, self.folds)
        used = [model for some in done.values() for model in some.values()]
        settings = {key: value for model in used for key, value in model.outcome.settings.items()}
        stem = place(self.flags.out / "lipreading" / self.corpus.name, self.this.reading, self.corpus.name)
        self.this.publish(tables.corpus_table(scores, settings), stem, self.finished.checksums, used)
        tables.draw_confusion(scores, stem.with_suffix(".png"))
        say(f"Drew the confusion matrices in {stem}.png.")
        return scores


def _read_lips(this: Invocation, runs: Sequence[CorpusRun]) -> dict[str, Scores]:
    """Train what is lacking, and write the files of each corpus that is then complete."""
    if lacking := {run: jobs for run in runs if (jobs := run.jobs())}:
        plan = "; ".join(f"{len(jobs)} models on {run.corpus.name}" for run, jobs in lacking.items())
        this.finish("Lip reading", plan, [(run.finished, job) for run in lacking for job in lacking[run]])
    return {run.corpus.name: scores for run in runs if (scores := run.publish())}


def _table5(this: Invocation, scores: Mapping[str, Scores], missing: Sequence[str]) -> None:
    checksums = {name: one.clips.checksum for name, one in scores.items()}
    table = tables.table5(scores, missing, this.flags.budget, this.reading.name)
    this.publish(table, place(this.flags.out / "sui2017/table5", this.reading, "ouluvs"), checksums)


def table1(request: Request) -> None:
    this = Invocation(make_parser(request, trains=False), request, "sui2017")
    this.publish(tables.table1(lips.PHRASES), this.folder / "table1", {})


def ouluvs_loso(request: Request) -> None:
    parser = _parser(request, "the folder that holds the corpus")
    about = "demo is synthetic and needs no data (default: ouluvs)"
    parser.add_argument("--corpus", choices=lips.CORPORA, default="ouluvs", help=about)
    about = "hold out only these, to check some rows or to build the table in parts (default: all)"
    parser.add_argument("--speakers", nargs="+", metavar="NAME", help=about)
    this = Invocation(parser, request, "lipreading", _sizes)
    corpus = find_corpus(this.flags.corpus, this.flags.data_dir, this.cache)
    if "ouluvs" in (scores := _read_lips(this, [CorpusRun(this, corpus, this.flags.speakers)])):
        _table5(this, scores, [])


def table5(request: Request) -> None:
    parser = _parser(request, "the folder that holds the corpora; any that is missing is not run")
    this, corpora, missing = Invocation(parser, request, "sui2017", _sizes), [], []
    require_writable(this.flags.out / "lipreading")
    if (data_dir := this.flags.data_dir) is not None and not data_dir.is_dir():
        raise UserError(f"--data-dir {data_dir} is not a folder.")
    for name in tables.CORPORA:
        try:
            corpora.append(find_corpus(name, data_dir, this.cache))
        except CorpusNotFound as error:
            say(f"Not run: {error}")
            missing.append(name)
    _table5(this, _read_lips(this, [CorpusRun(this, corpus) for corpus in corpora]), missing)
