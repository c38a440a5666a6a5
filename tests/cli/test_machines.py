"""A machine that lacks something ends in a message or a fallback, and never in a traceback."""

import logging
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from reproduction import table2
from reproduction.cli import invocation
from reproduction.experiments.mnist.methods import Fixed
from reproduction.models import backends
from reproduction.running.pools import Pool

SMOKE = ["--dataset", "digits", "--budget", "smoke", "--jobs", "1"]


def test_a_failed_write_names_its_file(tmp_path):
    resource = pytest.importorskip("resource")
    done = subprocess.run(
        [sys.executable, "-m", "reproduction.table2", *SMOKE, "--models", "human-1", "--out", tmp_path],
        capture_output=True,
        text=True,
        cwd=Path(table2.__file__).parents[1],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000)),
    )
    assert done.returncode == 2
    assert done.stderr.splitlines()[-1].startswith(f"error: Cannot write {tmp_path}")
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_a_compiler_without_pythons_headers_is_no_compiler(monkeypatch, tmp_path):
    monkeypatch.setattr(backends, "_compiler", backends._compiler.__wrapped__)
    monkeypatch.setattr(backends.sysconfig, "get_path", lambda name: str(tmp_path))
    assert backends.resolve_backend("auto") != "c"
    with pytest.raises(ValueError, match=r"Python\.h"):
        backends.resolve_backend("c")


def test_a_cuda_plug_in_with_no_gpu_leaves_jax_on_the_cpu(monkeypatch, caplog):
    jax, settings = pytest.importorskip("jax"), {}

    def fail():
        logging.getLogger("jax._src.xla_bridge").exception("Jax plugin configuration error")
        raise RuntimeError("Unable to initialize backend 'cuda'")

    monkeypatch.setattr(backends, "entry_points", lambda group: ["xla_cuda12"])
    monkeypatch.setattr(jax, "default_backend", fail)
    monkeypatch.setattr(jax.config, "update", settings.__setitem__)
    assert not backends.has_gpu.__wrapped__()
    assert (settings, caplog.text) == ({"jax_platforms": "cpu"}, "")


def test_jax_out_of_memory_is_a_message_and_finished_models_stay(monkeypatch, tmp_path, capsys):
    jax = pytest.importorskip("jax")
    monkeypatch.setattr(invocation, "LocalPool", lambda *given: Pool())
    assert table2.main([*SMOKE, "--models", "human-1", "--out", str(tmp_path)]) == 0
    monkeypatch.setattr(Fixed, "train", lambda *given: jax.numpy.ones(2**55, np.uint8).block_until_ready())
    assert table2.main([*SMOKE, "--models", "human-2", "--keep", "--out", str(tmp_path)]) == 1
    assert "JAX ran out of memory" in capsys.readouterr().err
    assert [path.name for path in tmp_path.glob("sui2017/models/*/*")] == ["human-1-seed0.json"]
