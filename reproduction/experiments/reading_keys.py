"""The keys of a reading, and the values that each can take."""

import json
from collections.abc import Callable, Iterable
from difflib import get_close_matches
from typing import Any, NamedTuple

from reproduction.errors import UserError
from reproduction.search.fitness import PAPER_FITNESSES

#: Gives a value in its usual form. For an impossible one it raises ``ValueError`` with what is allowed.
Check = Callable[[Any], Any]
MOST_UNITS = 20_000


def nearest(word: object, options: Iterable[str]) -> str:
    return get_close_matches(str(word).lower(), list(options), 1, 0)[0]


def _one_of(*options: str) -> Check:
    def check(value: Any) -> str:
        if (word := str(value).lower()) not in options:
            raise ValueError(f"one of {', '.join(options)}. The nearest is {nearest(word, options)}")
        return word

    return check


def _number(least: float, most: float, kind: type = float, word: str | None = None) -> Check:
    allowed = f"a {'whole ' * (kind is int)}number from {least:g} to {most:,.10g}" + f', or "{word}"' * bool(
        word
    )

    def check(value: Any) -> Any:
        if str(value).lower() == word:
            return word
        if type(value) not in (int, float) or value != value:
            raise ValueError(allowed)
        if (possible := kind(min(max(value, least), most))) != value:
            raise ValueError(f"{allowed}. The nearest is {possible:.10g}")
        return possible

    return check


def _range(each: Check) -> Check:
    def check(value: Any) -> list[float]:
        if not isinstance(value, list) or len(value) != 2:
            raise ValueError("a pair, [lowest, highest]")
        try:
            ends = list(map(each, value))
        except ValueError as allowed:
            raise ValueError(f"at each end {allowed}") from None
        if ends != sorted(ends):
            raise ValueError(f"a pair with the lowest first. The nearest is {sorted(ends)}")
        return ends

    return check


_rate, _batch, _epochs = _number(1e-6, 100), _number(1, 100_000, int), _number(1, 10_000, int)


def _rates(value: Any) -> float | list[float]:
    rates = list(map(_rate, value if isinstance(value, list) and value else [value]))
    return rates if rates[1:] else rates[0]


class Key(NamedTuple):
    check: Check
    about: str


KEYS = {
    "model.noise_model": Key(_one_of("gaussian", "maskout"), "gaussian (a σ) or maskout (a q below 1)"),
    "model.first_cost": Key(_one_of("sse", "ce"), "of layer 1: sse or ce; the layers above have ce"),
    "model.curvature": Key(_one_of("gauss-newton", "printed"), "with sse: gauss-newton, or printed (Eq. 14)"),
    "model.decoder": Key(_one_of("sigmoid", "linear"), "with sse: sigmoid or linear"),
    "ranges.units": Key(_range(_number(1, MOST_UNITS, int)), "of each layer"),
    "ranges.noise": Key(_range(_number(0, 100)), "σ or q, of each layer"),
    "ranges.learning_rate": Key(_range(_rate), "one for all layers"),
    "swarm.particles": Key(_number(1, 1000, int), "in each generation"),
    "swarm.generations": Key(_number(1, 1000, int), "t_max"),
    "swarm.fitness": Key(_one_of(*PAPER_FITNESSES, "none"), f"{', '.join(PAPER_FITNESSES)}; none is random"),
    "swarm.c1": Key(_number(0, 100), "the pull towards a particle's own best"),
    "swarm.c2": Key(_number(0, 100), "the pull towards the swarm's best"),
    "swarm.speed_limit": Key(_number(1e-6, 100), "as a share of each range"),
    "swarm.rows": Key(_number(1, 10**9, int, "all"), 'that a particle trains on, or "all"'),
    "swarm.epochs": Key(_epochs, "that a particle trains for"),
    "swarm.retreat": Key(
        _number(0.01, 1, float, "none"),
        'a pick that diverges gives way to one with at most this share of its rate; or "none"',
    ),
    "pretraining.epochs": Key(_epochs, "of the expert's stacks, and of those of Table 4"),
    "pretraining.tuned_epochs": Key(
        _number(1, 10_000, int, "expert"), 'of the swarm\'s and the printed stack, or "expert"'
    ),
    "pretraining.batch_size": Key(_batch, "also of a particle"),
    "finetuning.epochs": Key(_epochs, "the most; validation rows choose one"),
    "finetuning.batch_size": Key(_batch, "rows in a step"),
    "finetuning.learning_rate": Key(_rates, "lip reading may choose among several"),
    "finetuning.momentum": Key(_number(0, 0.999), "0 is plain descent"),
}


def checked(key: str, value: Any, source: object) -> tuple[str, Any]:
    if (known := key.strip().lower()) not in KEYS:
        raise UserError(f"{source}: a reading has no key {key!r}. The nearest is {nearest(known, KEYS)}.")
    try:
        return known, KEYS[known].check(value)
    except ValueError as allowed:
        given = json.dumps(value, default=str)[:60]
        raise UserError(f"{source}: {known} cannot be {given}. It takes {allowed}.") from None
