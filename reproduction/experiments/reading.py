"""A reading of Sui et al.: a value for each thing that the paper leaves open, read from TOML."""

import hashlib
import json
import re
import tomllib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from typing import Any, Self

from reproduction.errors import UserError
from reproduction.experiments.pso_msda import Swarm
from reproduction.experiments.reading_keys import KEYS, checked, nearest
from reproduction.experiments.training import Training
from reproduction.models.settings import Stack
from reproduction.running.codec import as_json
from reproduction.running.provenance import UNSTATED_READING
from reproduction.search.space import Ranges

DEFAULT = "table3"
NAMED = (DEFAULT, UNSTATED_READING)
#: No reading itself: a command looks it up in a study of readings.
KINDEST = "kindest"
MOST_BYTES = 100_000
#: It is part of a name's hash only where it differs from the budget's, as stored files are named without it.
RETREAT = "swarm.retreat"
#: A value for some or all of ``KEYS``.
Values = Mapping[str, Any]


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(as_json(value), sort_keys=True).encode()).hexdigest()[:8]


def read_values(path: Path) -> Values:
    if path.stat().st_size > MOST_BYTES:
        raise UserError(f"{path} is too large for a reading: the limit is {MOST_BYTES:,} bytes.")
    try:
        document = tomllib.loads(path.read_text("utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path} is not TOML in UTF-8: {error}.") from None
    pairs = []
    for section, keys in document.items():
        pairs += (
            [(f"{section}.{k}", v) for k, v in keys.items()] if isinstance(keys, dict) else [(section, keys)]
        )
    if len(values := dict(checked(key, value, path) for key, value in pairs)) < len(pairs):
        raise UserError(f"{path} gives a key twice, in different letter case.")
    return values


def _typed(word: str) -> float | str:
    try:
        return int(word) if word.lstrip("-").isdecimal() else float(word)
    except ValueError:
        return word.strip("'\"")


def key_and_value(text: str) -> tuple[str, Any]:
    """A word needs no quotes, and a pair no brackets."""
    key, sign, value = (part.strip() for part in text.partition("="))
    if not (sign and value) or value.endswith(","):
        raise UserError(f"--set takes KEY=VALUE with no space, such as ranges.units=500,3000, not {text!r}.")
    parts = [_typed(part.strip()) for part in value.strip("[]").split(",")]
    return checked(key, parts[0] if len(parts) == 1 else parts, "--set")


@dataclass(frozen=True)
class Sizes:
    """What a study's budget gives the keys that a reading leaves out."""

    swarm: Swarm
    training: Training
    tuned: Training | None = None
    rates: Sequence[float] = ()

    def named(self, name: str) -> "Reading":
        """A budget with fewer units than the widest range shrinks the reading's range in proportion."""
        swarm, training, (least, most) = self.swarm, self.training, self.swarm.ranges.units
        model = {"first_cost": "sse", "curvature": "gauss-newton", "decoder": "sigmoid"}
        values = {
            **{f"model.{key}": value for key, value in model.items()},
            **{f"swarm.{key}": value or "all" for key, value in vars(swarm).items()},
            RETREAT: swarm.retreat or "none",
            **{key.replace("_", ".", 1): value for key, value in vars(training).items()},
            "pretraining.tuned_epochs": self.tuned.pretraining_epochs if self.tuned else "expert",
            "pretraining.batch_size": training.pretraining_batch,
            "finetuning.batch_size": training.finetuning_batch,
            "finetuning.learning_rate": list(self.rates) or training.finetuning_rate,
            "finetuning.momentum": training.momentum,
            **read_values(Path(__file__).with_name("named_readings") / f"{name}.toml"),
        }
        values["ranges.units"] = [
            max(least, round(n * most / Ranges().units[1])) for n in values["ranges.units"]
        ]
        return Reading(name, dict(checked(key, values[key], name) for key in KEYS), self)

    def read(self, source: str, changes: Sequence[str] = ()) -> "Reading":
        """``source`` is a name, or a file of changes to the default. ``changes`` are KEY=VALUE."""
        given = dict(map(key_and_value, changes))
        if source.lower() in NAMED:
            return self.named(source.lower()).changed(given)
        if not (path := Path(source).expanduser()).is_file():
            if path.suffix or path.is_dir():
                raise UserError(f"--reading {source} {'is a folder' if path.is_dir() else 'does not exist'}.")
            raise UserError(
                f"No reading or file is called {source}. The nearest is {nearest(source, [*NAMED, KINDEST])}."
            )
        name = re.sub(r"[^a-z0-9]+", "-", path.stem.lower()).strip("-")[:30] or "file"
        return replace(self.named(DEFAULT), name=name).changed({**read_values(path), **given}, source)


@dataclass(frozen=True)
class Reading:
    """``values`` has every key. Two readings with the same ``name`` are the same, at one budget."""

    name: str
    values: Values
    sizes: Sizes

    def changed(self, changes: Values, source: str = "--set") -> Self:
        values = {**self.values, **changes}
        if values["model.noise_model"] == "maskout" and (ends := values["ranges.noise"])[1] >= 1:
            raise UserError(
                f"{source}: ranges.noise is {ends}, but a mask-out probability is below 1. "
                f"The nearest is {[min(end, 0.99) for end in ends]}."
            )
        if isinstance(values["finetuning.learning_rate"], list) and not self.sizes.rates:
            raise UserError(f"{source}: finetuning.learning_rate takes several rates in lip reading alone.")
        same = (name for name in NAMED if self.sizes.named(name).values == values)
        usual = RETREAT, self.sizes.swarm.retreat or "none"
        digest = _digest(dict(pair for pair in values.items() if pair != usual))
        return replace(self, name=next(same, f"{self.name}-{digest}"), values=values)

    @property
    def start(self) -> str:
        """The named reading that this one is a change of."""
        return first if (first := self.name.partition("-")[0]) in NAMED else DEFAULT

    def changes_from(self, other: "Reading") -> list[str]:
        """What makes this reading of the ``other``, as ``--set`` takes it."""
        pairs = ((key, value) for key, value in self.values.items() if value != other.values[key])
        return [f"{key}={','.join(map(str, v)) if isinstance(v, list) else v}" for key, v in pairs]

    def _section(self, name: str) -> dict[str, Any]:
        return {key.partition(".")[2]: value for key, value in self.values.items() if key.startswith(name)}

    @property
    def swarm(self) -> Swarm:
        model, swarm = self._section("model"), self._section("swarm")
        cost = {"sse": "paper", "ce": "ce"}[model.pop("first_cost")]
        unusual = {key: value for key, value in model.items() if value not in ("gauss-newton", "sigmoid")}
        swarm["rows"] = None if swarm["rows"] == "all" else swarm["rows"]
        swarm["retreat"] = None if swarm["retreat"] == "none" else swarm["retreat"]
        return Swarm(
            **swarm,
            ranges=Ranges(**{key: tuple(ends) for key, ends in self._section("ranges").items()}),
            batch_size=self.values["pretraining.batch_size"],
            stack=Stack(cost=cost, **unusual),
        )

    @property
    def rates(self) -> tuple[float, ...]:
        return (
            tuple(rates) if isinstance(rates := self.values["finetuning.learning_rate"], list) else (rates,)
        )

    @property
    def training(self) -> Training:
        return Training(
            pretraining_epochs=self.values["pretraining.epochs"],
            pretraining_batch=self.values["pretraining.batch_size"],
            finetuning_epochs=self.values["finetuning.epochs"],
            finetuning_batch=self.values["finetuning.batch_size"],
            finetuning_rate=self.rates[-1],
            momentum=self.values["finetuning.momentum"],
        )

    @property
    def tuned(self) -> Training:
        epochs = self.values["pretraining.tuned_epochs"]
        return self.training if epochs == "expert" else replace(self.training, pretraining_epochs=epochs)

    def mark(self, used: Callable[["Reading"], object]) -> str:
        """For the file name of a model that depends only on what is ``used``. Readings may share it."""
        for name, mark in ((UNSTATED_READING, ""), (DEFAULT, f"+{DEFAULT}")):
            if used(self.sizes.named(name)) == used(self):
                return mark
        usual, without = (
            used(replace(self, values={**self.values, RETREAT: retreat or "none"}))
            for retreat in (self.sizes.swarm.retreat, None)
        )
        return f"+{_digest(without if used(self) == usual else {RETREAT: used(self)})}"

    def toml(self) -> str:
        lines = [f"# The reading {self.name}. Edit it, and pass the file to --reading."]
        for section, keys in groupby(KEYS, lambda key: key.partition(".")[0]):
            texts = {key: f"{key.partition('.')[2]} = {json.dumps(self.values[key])}" for key in keys}
            lines += [
                "",
                f"[{section}]",
                *(f"{text:<30}  # {KEYS[key].about}" for key, text in texts.items()),
            ]
        return "\n".join(lines)
