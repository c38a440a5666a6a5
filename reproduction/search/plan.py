"""The ladder networks that the improved swarm chooses from, and how long each of them trains.

Times here are estimates from the model of time, so a search does the same work on every machine.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from math import sqrt
from typing import Self

import numpy as np
from sklearn.neighbors import NearestNeighbors

from reproduction.models.ladder.graph import Form
from reproduction.models.ladder.training import Examples, Inputs, form_of
from reproduction.models.settings import Ladder
from reproduction.running import timing
from reproduction.search.space import rounded

#: What the swarm may choose. Width and length are multiples of the plan's, and noise of :func:`noise_unit`.
LEVELS: dict[str, tuple[float, ...]] = {
    "depth": (1, 2, 3),
    "width": (0.5, 1, 2),
    "ramps": (1, 2, 4, 8, 16, 32),
    "noise": (0.25, 0.5, 1, 1.5, 2.5),
    "hidden_noise": (0.03, 0.1, 0.3, 0.5),
    "reconstruction": (0, 0.15, 0.6, 2.5),
    "consistency": (0, 5),
    "rate": (0.003, 0.01, 0.02, 0.04),
    "length": (0.1, 0.3, 1),
}
#: The defaults for a table, and for data of more than ``WIDE`` columns, such as images.
TABLE = {"depth": 2, "width": 1, "ramps": 8, "noise": 0.5, "hidden_noise": 0.1, "rate": 0.01, "length": 1}
TABLE |= {"reconstruction": 0, "consistency": 0}
SIGNAL = TABLE | {
    "depth": 3,
    "ramps": 1,
    "noise": 1,
    "hidden_noise": 0.3,
    "reconstruction": 0.15,
    "rate": 0.02,
}
WIDE = 128
#: What changes where most rows have no label.
FEW_LABELS = {"noise": 1, "hidden_noise": 0.3, "reconstruction": 2.5, "consistency": 5}
#: How far consistency pushes a row, in :func:`noise_unit`: a quarter of the way to its neighbour.
PUSH = 4.5
#: The most inputs that ramps may make, and the limits of the default width.
MOST_RAMPED, LEAST_UNITS, USUAL_UNITS, MOST_UNITS = 512, 32, 128, 1024
#: The steps of the shortest trial, of the shortest network, and that even a small table needs.
TRIAL_STEPS, LEAST_STEPS, USUAL_STEPS = 20, 100, 1500
#: A trial is cut so short that the search pays for this many of the default.
TRIALS = 8
#: No network may cost more than so many of the default.
DEAREST = 2
#: The share of all the time, and the seconds, below which a search gives none of its own to the training.
KEPT_SHARE, KEPT_SECONDS = 1 / 8, 60


@dataclass(frozen=True, kw_only=True)
class TimeAllowance:
    """The estimated seconds for the search, among these ``depths``, and for the training that follows it."""

    search: float
    training: float
    depths: tuple[int, ...] = (1, 2, 3)

    @property
    def seconds(self) -> float:
        return self.search + self.training


def noise_unit(inputs: Inputs) -> float:
    """A σ in step with the distance between neighbouring rows. It is 0.29 on MNIST."""
    distinct = np.unique(inputs[:1000], axis=0)
    if len(distinct) < 2:
        return 0.1
    return float(np.median(NearestNeighbors(n_neighbors=1).fit(distinct.astype(float)).kneighbors()[0])) / 18


@dataclass(frozen=True)
class Plan:
    """An allowance made concrete for some ``examples``. It is also the swarm's unit cube."""

    allowance: TimeAllowance
    examples: Examples
    backend: str = "c"

    @property
    def rows(self) -> int:
        return len(self.examples.X)

    @property
    def inputs(self) -> int:
        return self.examples.X.shape[1]

    @cached_property
    def labelled(self) -> int:
        return int(self.examples.known.sum())

    @cached_property
    def levels(self) -> dict[str, tuple[float, ...]]:
        ramps = tuple(n for n in LEVELS["ramps"] if n == 1 or n * self.inputs <= MOST_RAMPED)
        levels = LEVELS | {"depth": self.allowance.depths, "ramps": ramps}
        if not self.labelled:
            levels["reconstruction"] = (1,)
        if not self.examples.classes or self.labelled == self.rows:
            levels["consistency"] = (0,)
        if self.inputs > WIDE and self.labelled == self.rows:
            # The heaviest weight does well in a trial, which has few rows, and badly on all of them.
            levels["reconstruction"] = LEVELS["reconstruction"][:-1]
        return levels

    @cached_property
    def defaults(self) -> list[dict[str, float]]:
        """The first is what a search too short for any other gives."""
        others: list[dict[str, float]]
        if self.inputs > WIDE:
            usual, others = SIGNAL, [{"reconstruction": 0}, TABLE, {"reconstruction": 0.6}]
        else:
            smooth = {"ramps": 1, "noise": 1, "length": 0.3}
            # Classes gain from more noise than a quantity bears.
            noise, other = (1.5, 0.5) if self.examples.classes else (0.5, 1.5)
            usual, others = (
                TABLE | {"noise": noise},
                [smooth, {"ramps": 32, "width": 2, "noise": 0.5}, {"noise": other}],
            )
        starts = [usual, *(usual | other for other in others)]
        return [usual | FEW_LABELS, *starts] if 0 < 2 * self.labelled < self.rows else starts

    @property
    def dimensions(self) -> int:
        return len(self.levels)

    @cached_property
    def _counts(self) -> np.ndarray:
        return np.array([len(levels) for levels in self.levels.values()])

    def _nearest(self, wish: dict[str, float]) -> np.ndarray:
        return np.array(
            [np.abs(np.subtract(levels, wish[name])).argmin() for name, levels in self.levels.items()]
        )

    @property
    def start(self) -> np.ndarray:
        return (np.array([self._nearest(wish) for wish in self.defaults]) + 0.5) / self._counts

    def _places(self, positions: np.ndarray) -> np.ndarray:
        return np.minimum((positions * self._counts).astype(int), self._counts - 1)

    def coordinates(self, positions: np.ndarray) -> np.ndarray:
        return (self._places(positions) + 0.5) / self._counts

    def choice(self, position: np.ndarray) -> Ladder:
        """The network as it would be trained on all the rows."""
        return self._within(self._ladder(self._places(position), self.units), self._most_seconds)

    @cached_property
    def _noise_units(self) -> dict[int, float]:
        return {}

    def _ladder(self, places: np.ndarray, units: int) -> Ladder:
        value = {name: levels[at] for (name, levels), at in zip(self.levels.items(), places, strict=True)}
        depth, ramps, first = int(value["depth"]), int(value["ramps"]), int(value["width"] * units)
        if ramps not in self._noise_units:
            self._noise_units[ramps] = noise_unit(Inputs(self.examples, ramps))
        batch, epochs = int(np.clip(self.rows // 2, 16, 128)), np.clip(self.inputs / 2, 30, 300)
        steps = int(value["length"] * max(USUAL_STEPS, epochs * self.rows / batch))
        return Ladder(
            hidden_units=tuple(max(first >> at, min(first, USUAL_UNITS)) for at in range(depth)),
            noise=(rounded(value["noise"] * self._noise_units[ramps], 2), *[value["hidden_noise"]] * depth),
            learning_rate=value["rate"],
            steps=steps,
            batch_size=batch,
            ramps=ramps,
            reconstruction=value["reconstruction"],
            consistency=value["consistency"],
            decay=0.04 if self.inputs > WIDE else 0.3,
            push=rounded(PUSH * self._noise_units[ramps], 2) if value["consistency"] else 0.0,
        )

    def _within(self, ladder: Ladder, seconds: float) -> Ladder:
        affordable = max(LEAST_STEPS, int(seconds / self.seconds(ladder) * ladder.steps))
        return replace(ladder, steps=min(ladder.steps, affordable))

    @cached_property
    def units(self) -> int:
        """The default width: what the data can use, as far as the time pays for a fifth of its steps."""
        wanted = np.clip(max(self.inputs, 2 * sqrt(self.rows)), USUAL_UNITS, MOST_UNITS)
        for units in range(int(wanted) // LEAST_UNITS * LEAST_UNITS, LEAST_UNITS, -LEAST_UNITS):
            ladder = self._ladder(self._nearest(self.defaults[0]), units)
            least = replace(ladder, steps=max(ladder.steps // 5, USUAL_STEPS // 2))
            if self.seconds(least) <= self.allowance.training:
                return units
        return LEAST_UNITS

    @cached_property
    def _default(self) -> Ladder:
        return self._ladder(self._nearest(self.defaults[0]), self.units)

    def balanced(self) -> Self:
        """The search yields time that the default lacks. On large data, steps gain more than trials do."""
        had = self.allowance
        spare = had.search - max(KEPT_SHARE * had.seconds, KEPT_SECONDS)
        moved = max(0, min(spare, self.seconds(self._default) - had.training))
        return replace(self, allowance=replace(had, search=had.search - moved, training=had.training + moved))

    @cached_property
    def _afforded(self) -> Ladder:
        return self._within(self._default, self.allowance.training)

    @cached_property
    def _default_seconds(self) -> float:
        return self.seconds(self._afforded)

    @property
    def _most_seconds(self) -> float:
        return min(self.allowance.training, DEAREST * self._default_seconds)

    @property
    def trial_share(self) -> float:
        """The share of a network's steps that its trial takes."""
        return min(1.0, self.allowance.search / TRIALS / self._default_seconds)

    def trial(self, ladder: Ladder) -> Ladder:
        """No more steps than the default's: they would gain a cheap network far more here than in full."""
        steps = int(self.trial_share * min(ladder.steps, self._afforded.steps))
        return replace(ladder, steps=max(TRIAL_STEPS, steps))

    def form(self, ladder: Ladder) -> Form:
        return form_of(ladder, self.examples.target)

    def seconds(self, ladder: Ladder) -> float:
        form, outputs = self.form(ladder), [self.examples.classes or 1] * bool(self.labelled)
        widths = [self.inputs * ladder.ramps, *ladder.hidden_units, *outputs]
        seconds = timing.ladder_seconds(
            widths, ladder.batch_size, ladder.steps, form.decodes, form.consistent
        )
        return timing.BACKEND_PACE[self.backend][0] * seconds

    def judging_seconds(self, ladder: Ladder, validation: Examples) -> float:
        """A trial's work beside its steps: its statistics, its score and the swarm's move."""
        weights = (self.inputs * ladder.ramps + 2 * ladder.hidden_units[-1]) * ladder.hidden_units[0]
        return (
            0.03 + 5e-11 * weights * (len(validation.X) + min(self.rows, 5000)) + 0.15 * (not self.labelled)
        )

    def graph_seconds(self, ladder: Ladder) -> float:
        return timing.BACKEND_PACE[self.backend][1] * timing.LADDER_GRAPH[self.form(ladder).decodes]
