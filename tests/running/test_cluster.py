"""A search on a real Dask cluster on loopback."""

import os
import signal
from contextlib import closing

import pytest

from reproduction.datasets.mnist import load_digits
from reproduction.errors import UserError
from reproduction.experiments.pso_msda import Swarm, search
from reproduction.models.backends import resolve_backend
from reproduction.running.runner import Runner
from reproduction.running.store import Store
from reproduction.search.space import Ranges

distributed = pytest.importorskip("distributed")
cluster = pytest.importorskip("reproduction.running.cluster")

X = load_digits().train.X
SWARM = Swarm(particles=6, generations=4, epochs=10, ranges=Ranges(units=(10, 60)))


def test_a_worker_killed_mid_search_changes_nothing(new_runner, tmp_path):
    expected = search(new_runner(), X, 2, SWARM, 0)
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with (
        distributed.LocalCluster(**options) as local,
        closing(cluster.ClusterPool(local.scheduler_address)) as pool,
    ):
        victim, _ = pool.client.run(os.getpid).values()
        finished = []

        def on_done(estimate, spent):
            finished.append(spent)
            if len(finished) == 7:  # the second generation is under way
                os.kill(victim, getattr(signal, "SIGKILL", signal.SIGTERM))

        runner = Runner(resolve_backend("auto"), pool, Store(tmp_path), on_done=on_done)
        assert search(runner, X, 2, SWARM, 0) == expected
        assert victim not in pool.client.run(os.getpid).values()
        assert len(pool.plugins) == 1  # the data went out once, for all 24 tasks


def test_a_bad_address_is_named():
    with pytest.raises(UserError, match="No Dask scheduler answers at nonsense://"):
        cluster.ClusterPool("nonsense://127.0.0.1")
