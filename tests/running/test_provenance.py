import pytest

from reproduction.running.provenance import Hardware, Provenance, Time


@pytest.mark.parametrize(
    ("device", "expected"),
    [
        (None, "A CPU"),
        ("cpu", "A CPU"),
        ("cpu, JAX 0.10.2, plain steps", "A CPU"),
        ("NVIDIA H200, JAX 0.11.2", "NVIDIA H200"),
    ],
)
def test_work_on_a_gpu_is_not_put_down_to_its_host(device, expected):
    host = Hardware("A CPU", "x86_64", 2, "Linux")
    assert Provenance("", None, {}, host, [0], "jax", {}, Time("", 0, 0), device).processor == expected
