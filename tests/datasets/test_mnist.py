"""The reader and the download, on a miniature MNIST that a local server hands out."""

import gzip
import struct
import threading
from functools import partial
from hashlib import sha256
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import numpy as np
import pytest

from reproduction.datasets import mnist
from reproduction.errors import UserError

IMAGES = "train-images-idx3-ubyte"


@pytest.fixture
def published(tmp_path, monkeypatch):
    """A folder of four tiny IDX files, with their checksums in place of the real ones."""
    folder, files = tmp_path / "published", {}
    folder.mkdir()
    for name in mnist.FILES:
        values = np.arange(12, dtype=np.uint8).reshape(3, 2, 2) if "images" in name else np.uint8([7, 2, 1])
        content = struct.pack(f">{1 + values.ndim}I", 0x800 + values.ndim, *values.shape) + values.tobytes()
        packed = gzip.compress(content)
        (folder / f"{name}.gz").write_bytes(packed)
        files[name] = values.shape, sha256(packed).hexdigest(), sha256(content).hexdigest()
    monkeypatch.setattr(mnist, "FILES", files)
    return folder


@pytest.fixture
def server(published, tmp_path, monkeypatch):
    """Two mirrors, of which the first has nothing. The second first gives the faults in the yielded list."""
    faults = []

    class Handler(SimpleHTTPRequestHandler):
        def do_GET(self):
            if "gone" in self.path or not faults:
                super().do_GET()
            elif (fault := faults.pop(0)) != "half":
                self.send_error(fault)
            else:
                with self.send_head() as file:
                    self.wfile.write(file.read(15))

    monkeypatch.setattr("pooch.core.time", SimpleNamespace(sleep=lambda seconds: None))
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=published)) as http:
        threading.Thread(target=http.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{http.server_port}/"
        monkeypatch.setattr(mnist, "MIRRORS", (f"{address}gone/", address))
        monkeypatch.setenv("REPRODUCTION_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield faults
        http.shutdown()


def test_a_download_is_checked_and_kept(server, published):
    first = mnist.load_mnist(None)
    np.testing.assert_allclose(first.test.X, np.arange(12).reshape(3, 4) / 255)
    assert first.test.y.tolist() == [7, 2, 1]
    for path in published.iterdir():
        path.unlink()
    assert mnist.load_mnist(None).test.y.tolist() == [7, 2, 1]


def test_a_wrong_download_is_refused_and_not_kept(server, published, tmp_path):
    (published / f"{IMAGES}.gz").write_text("<html>Sign in</html>")
    with pytest.raises(UserError, match=r"checksum is wrong.*--data-dir"):
        mnist.load_mnist(None)
    assert not list((tmp_path / "cache").rglob("*.gz"))


def test_a_failed_download_says_what_to_do(server, published):
    (published / f"{IMAGES}.gz").unlink()
    with pytest.raises(UserError, match=rf"Could not download {IMAGES}.*pass --data-dir DIR"):
        mnist.load_mnist(None)


def test_a_download_is_tried_again(server):
    server += [503, "half"]
    assert mnist.load_mnist(None).test.y.tolist() == [7, 2, 1]
    assert not server


@pytest.mark.parametrize(("fault", "cause"), [(503, "HTTP 503"), ("half", "ended before the file did")])
def test_each_mirrors_failure_is_named(server, fault, cause, tmp_path):
    server += [fault] * 3
    with pytest.raises(UserError, match=f"HTTP 404.*{cause}") as caught:
        mnist.load_mnist(None)
    assert "checksum" not in str(caught.value)
    assert not list((tmp_path / "cache/mnist").iterdir())


def test_files_unpacked_and_renamed_by_an_archiver_are_read(published, tmp_path):
    (tmp_path / "data/MNIST").mkdir(parents=True)
    for path in published.iterdir():
        name = path.stem.replace("-idx", ".idx").upper()
        (tmp_path / "data/MNIST" / name).write_bytes(gzip.decompress(path.read_bytes()))
    np.testing.assert_array_equal(
        mnist.load_mnist(tmp_path / "data").test.X, mnist.load_mnist(published).test.X
    )


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda packed: packed[:20], "truncated"),
        (lambda packed: b"", "truncated"),
        (lambda packed: b"<html>", "unreadable"),
        (lambda packed: gzip.compress(gzip.decompress(packed)[:-1] + b"x"), "checksum is wrong"),
    ],
)
def test_a_bad_file_is_named(published, spoil, cause):
    path = published / f"{IMAGES}.gz"
    path.write_bytes(spoil(path.read_bytes()))
    with pytest.raises(UserError, match=f"{IMAGES}.gz .*{cause}"):
        mnist.load_mnist(published)


def test_real_mnist(real_data):
    data = mnist.load_mnist(real_data)
    assert [split.X.shape for split in (data.train, data.valid, data.test)] == [
        (50000, 784),
        *[(10000, 784)] * 2,
    ]
    assert (data.train.y[:5].tolist(), data.test.y[:5].tolist()) == ([5, 0, 4, 1, 9], [7, 2, 1, 0, 4])
    assert (data.train.X.min(), data.train.X.max()) == (0, 1)
