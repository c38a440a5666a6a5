import json
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import pytest

from reproduction import StackedAutoencoder
from reproduction.datasets.mnist import load_mnist
from reproduction.datasets.variations import rebuilt
from reproduction.experiments.speed import gpu, race, results, steps
from reproduction.experiments.speed.protocol import SIZES, Setup, first_layer


def test_the_pytorch_peer_takes_the_same_step():
    peers = pytest.importorskip("reproduction.experiments.speed.peers", exc_type=ImportError)
    X, stack = np.random.default_rng(0).random((10, 6), "f"), replace(steps.STACK, hidden_units=(4,))
    before, after = (
        first_layer(StackedAutoencoder.of(replace(stack, epochs=n), 0, "auto").fit(X)) for n in (0, 1)
    )
    for ours, expected in zip(after, peers.pretrain(stack, X, before), strict=True):
        np.testing.assert_allclose(ours, expected, atol=1e-6)


def test_the_gpu_part_times_each_step_on_whatever_device_jax_has(tmp_path):
    pytest.importorskip("jax")
    cases = gpu.measure(Setup(SIZES["smoke"], None, tmp_path, "jax", 0, 1)).cases
    assert [(case.step, case.batch) for case in cases] == [("mDAE", 20), ("fine-tuning", 100)]
    made = gpu.OnDevice("some GPU", "c", [replace(cases[0], ms={"jax": 0.5, "core": 10}, compiling=1.26)])
    assert made.grid()[1] == ["mDAE", "64×30", "20", "0.50", "-", "10.00", "20.0×", "-", "1.3"]


def test_the_race_times_each_kind_to_its_first_best_and_to_the_error_that_both_reach():
    mdae = race.Side(0.5, 0.1, 1, [[5, 3, 3], [5, 4, 3]], [3, 3], epoch_seconds=2)
    dae = race.Side(0.5, 0.1, 1, [[9, 6, 5], [9, 6, 4]], [5, 4], epoch_seconds=1)
    made = race.Race([1, 2, 16], {"data": {"mdae": mdae, "dae": dae}})
    assert made.gain("data").value == pytest.approx(np.sqrt(16 / 4 * 16 / 32))
    assert made.gain("data", equal=True).value == pytest.approx(np.sqrt(16 / 2 * 16 / 4))
    assert made.grid()[1][:5] == ["data", "3.00%", "4.50%", "18", "16"]


@pytest.mark.parametrize(("error", "word"), [(3, "confirmed"), (9, "undecided")])
def test_an_mdae_that_stalls_at_worse_features_confirms_no_speed(tmp_path, error, word):
    mdae = race.Side(0.5, 0.1, 1, [[error, error]] * 3, [error] * 3, epoch_seconds=1)
    dae = race.Side(0.5, 0.1, 1, [[12, 3]] * 3, [3] * 3, epoch_seconds=1)
    made = race.Race([1, 100], {"data": {"mdae": mdae, "dae": dae}})
    bench = json.loads((Path(__file__).parents[3] / "results/bench.json").read_text())
    bench["parts"]["race"] |= asdict(made)
    (tmp_path / "bench.json").write_text(json.dumps(bench))
    verdict = race.speed({"bench/race": results.as_tables(tmp_path / "bench.json", "race")})
    assert (verdict.word, "worse features" in verdict.text) == (word, error == 9)


def test_the_rebuilt_variations_have_the_sources_sizes_and_keep_the_strokes(real_data):
    plain, noisy = (rebuilt(name, load_mnist(real_data)) for name in ("basic", "bg-rand"))
    assert [len(split.y) for split in (noisy.train, noisy.valid, noisy.test)] == [10_000, 2_000, 50_000]
    assert "rebuilt" in noisy.name
    assert (noisy.train.X >= plain.train.X).all()
    assert np.quantile(noisy.train.X[plain.train.X == 0], [0.1, 0.9]) == pytest.approx([0.1, 0.9], abs=0.01)
