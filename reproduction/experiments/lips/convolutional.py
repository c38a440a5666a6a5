"""The swarm-tuned convolutional reader, and each of its two parts alone."""

from dataclasses import dataclass, replace

import numpy as np

from reproduction.experiments.lips.protocol import Describe, Fold, Method, Outcome
from reproduction.learning.lips import procedure
from reproduction.learning.lips.procedure import Clips, Effort
from reproduction.learning.lips.reader import row_of
from reproduction.running.runner import Runner

BUDGETS = {
    "smoke": Effort(steps=4),
    "quick": Effort(steps=600),
    "standard": Effort(networks=2, candidates=7),
    "large": Effort(networks=10, steps=4000, candidates=30, trial_steps=2000),
}
#: The speakers are dealt into so many sets. One search, on the other sets, serves all the folds of a set.
SEARCHES = 3


def search_clips(fold: Fold) -> tuple[Clips, Clips]:
    """The speakers outside the held-out one's set. Every third of them validates."""
    speakers = np.unique(fold.speakers[fold.speakers % SEARCHES != fold.held_out % SEARCHES])
    held = np.isin(fold.speakers, speakers[1::3])
    known = np.isin(fold.speakers, speakers) & ~held
    return Clips.of(fold.y, known), Clips.of(fold.y, held)


@dataclass(frozen=True)
class Reading:
    """With a ``share``, the LBP-TOP classifier has that in place of the chosen one. All share their tasks."""

    share: float | None = None

    def settings(self, budget: str) -> Effort:
        return BUDGETS[budget]

    def features(self, describe: Describe, budget: str) -> np.ndarray:
        return describe(row_of)

    def train(self, runner: Runner, features: np.ndarray, fold: Fold, budget: str, seed: int) -> Outcome:
        classes, effort, known = np.unique(fold.y[fold.known]), BUDGETS[budget], fold.known
        fold = replace(fold, y=np.where(known, np.searchsorted(classes, fold.y), -1))
        chosen = procedure.search(runner, features, *search_clips(fold), len(classes), effort, seed)
        reader = procedure.trained(
            runner, features, Clips.of(fold.y, known), len(classes), chosen, effort, seed
        )
        reader = reader if self.share is None else replace(reader, share=self.share)
        return Outcome(classes[reader.probabilities(features[~known]).argmax(axis=1)], chosen=chosen)

    def estimate(self, shape: tuple[int, ...], budget: str) -> float:
        effort = BUDGETS[budget]
        return (effort.training_seconds + effort.search_seconds / 4) * (self.share is None)


READER = Method("Convolutional reader", "improved", Reading(), baseline="zhao", printed_row=4)
NETWORKS = Method("Reader's networks alone", "improved", Reading(share=0), baseline="reader")
LINEAR = Method("Reader's LBP-TOP alone", "improved", Reading(share=1), baseline="reader", printed_row=1)
