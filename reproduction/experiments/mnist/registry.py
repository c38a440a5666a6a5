"""The methods of Tables 2 to 4. ``--models``, the estimates and the tables' rows follow from them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from reproduction.experiments.mnist.budgets import Budget
from reproduction.experiments.mnist.methods import Fixed, Improved, Learner, LinearSvm, Searched
from reproduction.experiments.reading import Reading
from reproduction.models.settings import Stack


@dataclass(frozen=True)
class Method:
    """Where it stands: its row and column of Table 2, whether in Table 3, and its row of Table 4.

    Rows come in the order of the entries. One that the paper does not print is left out of the CSV. Under the
    readings in ``on_request``, it trains only if ``--models`` names it.
    """

    learner: Learner
    track: str = "paper"
    table2: tuple[str, str] | None = None
    table3: bool = False
    table4: str | None = None
    on_request: tuple[str, ...] = ()


#: Table 3's human-tuned layer. The paper gives no second layer, so this one is repeated.
HUMAN = Stack(cost="ce", noise_model="gaussian", hidden_units=(1000,), noise=0.5, learning_rate=0.2)
_TWICE = replace(HUMAN, hidden_units=(1000, 1000))
_PRINTED = Stack(noise_model="gaussian", hidden_units=(1500, 2500), noise=(1.45, 1.37), learning_rate=0.01)
PROPOSED, CONTROL = "Our proposed method", "No pre-training"

METHODS = {
    "svm": Method(LinearSvm(), table4="Baseline"),
    "dae-1": Method(Fixed(replace(HUMAN, kind="dae")), table4="1-layer DAE [20]"),
    "dae-2": Method(Fixed(replace(_TWICE, kind="dae")), table4="2-layer DAE [20]"),
    "cae": Method(Fixed(replace(HUMAN, kind="cae", contraction=0.1)), table4="1-layer CAE [14]"),
    "mldae": Method(LinearSvm(levels=(0.25, 0.5, 0.75)), table4="mLDAE [4]"),
    "human-1": Method(Fixed(HUMAN), table2=("1", "Human"), table3=True, table4="1-layer mDAE [3]"),
    "human-2": Method(Fixed(_TWICE), table2=("2", "Human"), table4="2-layer mDAE [3]"),
    "printed": Method(Fixed(_PRINTED, printed=True), table3=True),
    "pso-1": Method(Searched(layers=1), table2=("1", "PSO"), table3=True),
    "improved-1": Method(Improved(depths=(1,)), "improved", table2=("1", "PSO")),
    "pso-2": Method(Searched(layers=2), table2=("2", "PSO"), table3=True, table4=PROPOSED),
    # It tests a narrow box, which the equations do not have.
    "random-2": Method(
        Searched(layers=2, random=True), table2=("2", "Random pick"), on_request=("equations",)
    ),
    "improved-2": Method(Improved(depths=(2,)), "improved", table2=("2", "PSO")),
    "pso-3": Method(Searched(layers=3), table2=("3", "PSO"), table3=True),
    "improved-3": Method(Improved(depths=(3,)), "improved", table2=("3", "PSO")),
    "improved": Method(Improved(), "improved", table2=("searched", "PSO"), table3=True, table4=PROPOSED),
    "control": Method(Fixed(_TWICE, pretrained=False), table4=CONTROL),
    "improved-control": Method(Improved(reconstructs=False), "improved", table4=CONTROL),
}


def methods_of(table: int) -> list[str]:
    return [name for name, method in METHODS.items() if getattr(method, f"table{table}")]


def estimates(names: Sequence[str], shape: tuple[int, ...], budget: Budget) -> dict[str, float]:
    """The seconds that each method adds to a run of them all. The control has the improved model's search."""
    seconds = {name: METHODS[name].learner.estimate(shape, budget) for name in names}
    if {"improved", "improved-control"} <= seconds.keys():
        seconds["improved-control"] -= budget.improved.search
    return seconds


def file_name(method: str, budget: Budget, reading: Reading) -> str:
    """That of its finished models, up to the seed."""
    return method + reading.mark(lambda one: METHODS[method].learner.plan(budget.under(one)))
