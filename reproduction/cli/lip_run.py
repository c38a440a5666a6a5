"""One corpus under one protocol: the models that are lacking, and the files once none is."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache, partial
from typing import Any

import numpy as np

from lbptop import flags as lbptop_flags
from reproduction.cli import clips as clip_flags
from reproduction.cli.console import say
from reproduction.cli.invocation import Invocation
from reproduction.cli.reading_flags import place
from reproduction.datasets.lips import Corpus, Descriptors
from reproduction.datasets.lips.features import read_features
from reproduction.datasets.user import write_rows
from reproduction.errors import UserError
from reproduction.experiments.lips import paper, tables
from reproduction.experiments.lips.own import own_method
from reproduction.experiments.lips.protocol import Describe, Descriptor, Outcome, Row
from reproduction.experiments.lips.registry import RETIRED, methods
from reproduction.experiments.lips.scores import Folds, Scores, model_name, split
from reproduction.experiments.lips.splits import PROTOCOLS, parts_of
from reproduction.running.codec import as_json, encode
from reproduction.running.finished import Finished, FinishedModels, Job
from reproduction.running.runner import Runner

OWN = "yours"


class Described:
    """A corpus with its descriptors and its methods. Making it finds the bad clips."""

    def __init__(self, this: Invocation, corpus: Corpus) -> None:
        self.this, self.corpus, flags, self._of = this, corpus, this.flags, cache(self._describe)
        say(f"{corpus.summary()}\nComputing LBP-TOP descriptors.")
        self.clips = self._of(Descriptor())
        say("\n".join(self.clips.remarks()))
        self.methods = {name: paper.under(this.reading, method) for name, method in methods().items()}
        self.marks = {name: paper.mark(this.reading, one, flags.budget) for name, one in methods().items()}
        self.marks |= dict.fromkeys(RETIRED, "")
        describing = lbptop_flags.given(flags, lbptop_flags.DESCRIBING)
        file, estimator = getattr(flags, "features", None), getattr(flags, "method", None)
        if describing or file or estimator:
            given = read_features(file, self.clips.names.tolist()) if file else None
            self.methods[OWN], self.marks[OWN] = own_method(describing, file, given, estimator)

    @property
    def rows(self) -> dict[str, Row]:
        return self.methods | RETIRED

    def _describe(self, how: Any) -> Descriptors:
        how = encode(how) if isinstance(how, Descriptor) else how
        return clip_flags.describe(self.corpus, how, self.this.flags, self.this.cache, self.this.jobs)

    def describer(self, rows: np.ndarray) -> Describe:
        def describe(how: Any) -> np.ndarray:
            X = how if isinstance(how, np.ndarray) else self._of(how).features
            return X if len(rows) == len(X) else X[rows]

        return describe


class CorpusRun:
    """The methods of these ``names``, holding out each of ``speakers`` (None: all)."""

    def __init__(
        self, described: Described, protocol: str, names: Sequence[str], speakers: Sequence[str] | None = None
    ) -> None:
        self.described, self.protocol, self.names = described, protocol, names
        self.this, self.flags, corpus = described.this, described.this.flags, described.corpus
        self.parts = parts_of(protocol, described.clips)
        require_speakers(corpus, speakers, self.parts)  # --skip-bad may have left none of a speaker's clips
        self.wanted = [part for part in self.parts if part in (speakers or self.parts)]
        self.name = corpus.name if protocol == "loso" else f"{corpus.name}-{protocol}"
        folder = self.flags.out / "lipreading" / "models" / f"{self.name}-{self.flags.budget}"
        checksums, models_in = {corpus.name: described.clips.checksum}, partial(split, list(self.parts))
        self.finished = FinishedModels(folder, checksums, Folds, self.flags.keep, models_in)

    def _model(self, method: str, part: str) -> str:
        return model_name(method + self.described.marks[method], self.flags.seed, list(self.parts), part)

    def _done(self, method: str) -> dict[str, Finished[Folds]]:
        models = self.finished.models
        return {one: models[name] for one in self.parts if (name := self._model(method, one)) in models}

    def _train(self, name: str, features: object, part: str, runner: Runner) -> Folds:
        learner, budget = self.described.methods[name].learner, self.flags.budget
        each = runner.each(
            lambda fold: learner.train(runner, features, fold, budget, self.flags.seed),
            self.parts[part].folds,
        )
        outcome = Outcome(np.concatenate([one.predictions for one in each])) if each[1:] else each[0]
        return Folds({name: as_json(learner.settings(budget))}, {part: {name: outcome}})

    def jobs(self) -> list[Job[Folds]]:
        """One for each model that is wanted and not finished. Parts with the same clips share features."""
        jobs, budget, width = [], self.flags.budget, self.described.clips.features.shape[1]
        describers = cache(lambda rows: self.described.describer(np.array(rows)))
        for name in self.names:
            learner = self.described.methods[name].learner
            features = cache(partial(learner.features, budget=budget))
            for one in (one for one in self.wanted if one not in self._done(name)):
                part = self.parts[one]
                train = partial(self._train, name, features(describers(tuple(part.rows))), one)
                estimate = len(part.folds) * learner.estimate((len(part.rows), width), budget)
                jobs.append(Job(self._model(name, one), train, estimate))
        return jobs

    def _scores(self, done: Mapping[str, Mapping[str, Finished[Folds]]], parts: Iterable[str]) -> Scores:
        outcomes = {m: {one: done[m][one].outcome.outcomes[one][m] for one in parts} for m in done}
        corpus, clips, ran = (
            self.described.corpus,
            self.described.clips,
            {m: self.described.rows[m] for m in done},
        )
        tested = np.concatenate([self.parts[one].tested for one in parts])
        return Scores(
            corpus, clips, ran, outcomes, tested, self.protocol, self.flags.budget, self.this.reading.name
        )

    def publish(self) -> Scores | None:
        """Write the files of the methods that have every part, if all those asked for do.

        If not, print each speaker's row. A mean over some would be taken for the result, so there is none.
        """
        done = {name: self._done(name) for name in self.names}
        if lacking := [one for one in self.parts if not all(one in some for some in done.values())]:
            scores = self._scores(done, [one for one in self.parts if one not in lacking])
            how = f"{PROTOCOLS[self.protocol]}, {scores.budget} budget"
            title = f"# Accuracy (%) on {scores.corpus.title}, {how}"
            print(f"\n{title}\n\n{tables.speakers_table(scores)}", flush=True)
            advice = " --keep adds the speakers that --out holds from earlier runs."
            say(f"No table is written: this run lacks {', '.join(lacking)}.{advice * (not self.flags.keep)}")
            return None
        done = {
            name: some for name in self.described.rows if len(some := self._done(name)) == len(self.parts)
        }
        scores = self._scores(done, self.parts)
        used = [model for some in done.values() for model in some.values()]
        settings = {key: value for model in used for key, value in model.outcome.settings.items()}
        stem = place(self.flags.out / "lipreading" / self.name, self.this.reading, scores.corpus.name)
        self.this.publish(tables.corpus_table(scores, settings), stem, self.finished.checksums, used)
        clips, columns = tables.by_clip(scores)
        write_rows(listing := f"{stem}_predictions.csv", list(done), [(clips, columns)], key="labels")
        tables.draw_confusion(scores, stem.with_suffix(".png"))
        say(f"Wrote each clip's predictions to {listing}, and drew the confusion matrices in {stem}.png.")
        return scores


def require_speakers(corpus: Corpus, given: Sequence[str] | None, speakers: Iterable[str]) -> None:
    known = ", ".join(names := dict.fromkeys(speakers))
    if unknown := [name for name in given or () if name not in names]:
        raise UserError(f"--speakers: {corpus.title} has no {unknown[0]}. It has {known}.")
