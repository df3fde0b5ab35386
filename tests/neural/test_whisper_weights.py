"""Fetching a part of Whisper's weights, from a small server that stands in for Hugging Face."""

import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

from monitor.core.errors import MonitorError
from monitor.learn.neural import whisper_weights as weights

USED = ["conv1.weight", "embed_positions.weight", "layers.0.fc1.weight", "layers.1.fc1.weight", "layers.2.fc1.weight"]
UNUSED = ["layer_norm.weight", "layers.3.fc1.weight", "layers.10.fc1.weight"]
NAMES = ["model.decoder.layers.0.fc1.weight", *(f"model.encoder.{name}" for name in USED + UNUSED)]
TENSORS = {name: np.arange(5000, dtype=np.float32) + index for index, name in enumerate(NAMES)}
TOY = weights.Size(1, 3, 1, "a" * 40, "e4e710172711c03a36208026213490454a158abe7556a4e7d671801afde75583")


class Hub(HTTPServer):
    """It serves one file, and can be told to misbehave."""

    content = safetensors.numpy.save(TENSORS)
    honours_ranges = True
    most_bytes = len(content)  # of an answer, after which the connection breaks
    sent_bytes = 0


class Handler(BaseHTTPRequestHandler):
    """Answers a request for a range of the pinned revision."""

    def do_GET(self):
        if self.path != f"/openai/whisper-toy/resolve/{TOY.revision}/model.safetensors":
            self.send_error(404)
            return
        first, last = map(int, re.findall(r"\d+", self.headers["Range"]))
        body = self.server.content[first : last + 1] if self.server.honours_ranges else b"all of it"
        self.send_response(206 if self.server.honours_ranges else 200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.server.sent_bytes += len(body[: self.server.most_bytes])
        self.wfile.write(body[: self.server.most_bytes])

    def log_message(self, *arguments):
        """Nothing is logged."""


@pytest.fixture
def hub(monkeypatch):
    with Hub(("127.0.0.1", 0), Handler) as server:
        template = f"http://127.0.0.1:{server.server_port}/{{repo_id}}/resolve/{{revision}}/{{filename}}"
        monkeypatch.setattr("huggingface_hub.constants.HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(Path("hub").absolute()))
        monkeypatch.setattr("huggingface_hub.constants.HF_ASSETS_CACHE", str(Path("assets").absolute()))
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", False)
        monkeypatch.delenv("MONITOR_WHISPER", raising=False)
        monkeypatch.setitem(weights.SIZES, "toy", TOY)
        monkeypatch.setattr(weights, "CHUNK_BYTES", 1000)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def cache_whole(revision):
    path = Path(f"hub/models--openai--whisper-toy/snapshots/{revision}/model.safetensors").absolute()
    path.parent.mkdir(parents=True)
    path.touch()
    return path


@pytest.mark.parametrize("most_bytes", [Hub.most_bytes, 15_000], ids=["steady", "breaking"])
def test_only_the_used_layers_are_fetched_and_only_once(hub, monkeypatch, most_bytes):
    hub.most_bytes = most_bytes
    path = weights.find_weights("toy")
    fetched = safetensors.numpy.load_file(path)
    assert sorted(fetched) == [f"model.encoder.{name}" for name in USED]
    for name, tensor in fetched.items():
        np.testing.assert_array_equal(tensor, TENSORS[name])
    assert hub.sent_bytes < (len(USED) + 0.1) / len(NAMES) * len(hub.content)

    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    assert weights.find_weights("toy") == path


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (Hub.content.replace(np.float32(4321).tobytes(), bytes(4)), "wrong checksum"),
        (Hub.content[:100_000], "cut short"),
        (b"<html>Please log in</html>", "not a safetensors file"),
        ((2).to_bytes(8, "little") + b"[]", "not a safetensors file"),
    ],
    ids=["altered", "truncated", "a page", "a list"],
)
def test_other_content_is_refused_and_leaves_no_file(hub, content, cause):
    hub.content = content
    with pytest.raises(MonitorError, match=f"{cause}.*MONITOR_WHISPER"):
        weights.find_weights("toy")
    assert [path for path in Path("assets").rglob("*") if path.is_file()] == []


def test_a_refusal_is_named(hub, monkeypatch):
    monkeypatch.setitem(weights.SIZES, "toy", TOY._replace(revision="b" * 40))
    with pytest.raises(MonitorError, match="HTTP 404"):
        weights.find_weights("toy")


def test_a_whole_earlier_download_serves_only_at_the_pinned_revision(hub):
    newer = cache_whole("f" * 40)
    references = newer.parents[2] / "refs"
    references.mkdir()
    (references / "main").write_text("f" * 40)
    assert weights.local_weights("toy") is None
    pinned = cache_whole(TOY.revision)
    assert weights.find_weights("toy") == pinned
    assert hub.sent_bytes == 0


def test_without_ranges_the_whole_pinned_revision_is_fetched(hub, monkeypatch):
    hub.honours_ranges = False
    monkeypatch.setattr("huggingface_hub.hf_hub_download", lambda name, filename, revision: cache_whole(revision))
    fetched = weights.find_weights("toy")
    assert fetched.parent.name == TOY.revision
    assert weights.local_weights("toy") == fetched


def test_a_cache_that_cannot_be_written_is_named(hub):
    Path("assets").touch()
    with pytest.raises(MonitorError, match=r"assets.*HF_HOME"):
        weights.find_weights("toy")
