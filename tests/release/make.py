"""Make the files in stored/ by running the first release, and keep its own answers in expected.json.

    git worktree add ../first-release c5a14a3
    PYTHONPATH=../first-release python tests/release/make.py

It needs PyAV 18. This is a record of how the files were made: if a test of them fails, mend the code.
"""

import json
import os
import shutil
import subprocess
import sys
import threading
import time
from datetime import datetime, timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
import soundfile
import sounds

import monitor
from monitor.learn import modelfile, stages
from monitor.store import clipfiles

RELEASE = Path(monitor.__file__).resolve().parents[1]
HERE = Path(__file__).resolve().parent
STATION = Path("/tmp/station")
ZONE = ZoneInfo("Asia/Shanghai")
MONITOR = [sys.executable, "-m", "monitor"]
SETTINGS = ("config.toml", "every-setting.toml")
GATE_CENTRES = 4
LABELS = {"2-lively": ("happy", 8, 6, 5), "3-subdued": ("sad", 2, 2, 3), "4-forceful": ("angry", 2, 8, 8)}

# The commands whose records are kept. The tests run them again.
QUESTIONS = {
    "events": ["events"],
    "levels": ["events", "--type", "level"],
    "bore model": ["analyze", "river.wav", "--model", "bore.safetensors"],
    "emotion model": ["analyze", "speech.opus", "--model", "emotion.safetensors"],
    "profile": ["analyze", "speech.opus", "--task", "emotion", "--profile", "anna"],
    "calibration": ["analyze", "north bank", "--model", "bore.safetensors", "--levels"],
    "every setting": ["analyze", "card", "--continuous", "--config", "every-setting.toml"],
}


class Webhook(BaseHTTPRequestHandler):
    """Refuses every alert, and keeps the last that came to each path in the server's `alerts`."""

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.alerts[self.path] = json.loads(body)
        self.send_error(503)

    def log_message(self, *_):
        pass


def run(*arguments, environment=None):
    done = subprocess.run([*MONITOR, *arguments], stdout=subprocess.PIPE, text=True, check=True, env=environment)
    return done.stdout


def records(*arguments):
    return [json.loads(line) for line in run(*arguments).splitlines()]


def train_bore_model():
    clip_length = 2 * sounds.RATE_HZ
    for seed in range(1, 5):
        clips = sounds.river(seed).reshape(-1, clip_length)
        for index in (15, 17, 19, 21, 23):
            sounds.write(f"site/bore/take{seed}_{index:03}.wav", clips[index])
        for index in (2, 5, 8):
            sounds.write(f"site/other/quiet{seed}_{index:03}.wav", clips[index])
        sounds.write(f"site/other/engine{seed}_001.wav", sounds.hum(2, seed))
    run("train", "site", "--task", "bore", "--out", "bore.safetensors")


def release_with_a_small_gate():
    """A copy of the release whose speech gate passes everything. `train` copies the gate, which is 1.7 MB."""
    copy = shutil.copytree(RELEASE, STATION / "release", ignore=shutil.ignore_patterns(".*"))
    path = copy / "models" / "emotion" / "model.safetensors"
    model = modelfile.load(path)
    machine, inputs = model.network["gate"]
    kind, arrays = stages.take_apart(machine)
    for name in ("centres", "weights"):
        arrays[name] = arrays[name][:GATE_CENTRES]
    arrays["bias"] = 1 + np.abs(arrays["weights"]).sum(axis=0)
    model.network["gate"] = stages.Stage(stages.put_together(kind, arrays), inputs)
    modelfile.save(model, path)
    return copy


def train_emotion_model():
    rows = ["file,speaker,emotion,pleasure,arousal,dominance"]
    for name, labels in LABELS.items():
        samples, rate_hz = soundfile.read(RELEASE / "monitor" / "demo" / f"{name}.opus")
        for speaker in range(4):
            start = speaker * rate_hz // 2
            path = f"{name}-{speaker}.wav"
            soundfile.write(path, samples[start : start + 2 * rate_hz], rate_hz)
            rows.append(",".join(map(str, [path, speaker, *labels])))
    Path("voices.csv").write_text("\n".join(rows))
    environment = os.environ.copy()
    environment["PYTHONPATH"] = f"{release_with_a_small_gate()}{os.pathsep}{environment['PYTHONPATH']}"
    options = ["--task", "emotion", "--scale", "1-9", "--folds", "2", "--out", "emotion.safetensors"]
    run("train", "voices.csv", *options, environment=environment)


def calibrate():
    clips = [soundfile.read(path) for path in sorted(RELEASE.glob("monitor/demo/*.opus"))]
    soundfile.write("anna.wav", np.concatenate([samples for samples, _ in clips]), clips[0][1])
    run("calibrate", "anna", "anna.wav")
    times_s = np.arange(6 * sounds.RATE_HZ) / sounds.RATE_HZ
    sounds.write("tone.wav", np.round(8000 * np.sin(2 * np.pi * 1000 * times_s)))
    run("calibrate", "--tone", "tone.wav", "--for", "north bank")


def listen():
    """Follow a recorder's folder until it is lost. Return its files' names, and what each webhook refused."""
    began = datetime.now(ZONE) - timedelta(seconds=sounds.RIVER_S)
    starts = [began, began + timedelta(seconds=sounds.PART_S)]
    names = [f"{start:%Y%m%d_%H%M%S}.wav" for start in starts]
    Path("arrivals.csv").write_text(f"arrival\n{began + timedelta(minutes=5):%Y-%m-%d %H:%M}\n")
    sounds.record("card", names)

    server = HTTPServer(("127.0.0.1", 0), Webhook)
    server.alerts = {}
    threading.Thread(target=server.serve_forever, daemon=True).start()
    os.environ["OFFICE_WEBHOOK"] = f"http://127.0.0.1:{server.server_port}/office"
    os.environ["UNNAMED_WEBHOOK"] = f"http://127.0.0.1:{server.server_port}/unnamed"
    with subprocess.Popen([*MONITOR, "run"], stdout=subprocess.PIPE, text=True) as station:
        for line in station.stdout:
            if json.loads(line)["type"] == "source_lost":
                break
        time.sleep(1)
        station.terminate()
        station.stdout.read()
    return names, server.alerts


def shrink_clip(path):
    """Encode the same river again without the station's DC filter, whose fine steps make the clip 1.4 MB."""
    clipfiles.write(Path(path), sounds.river() / np.float32(32768))


def main():
    STATION.mkdir()
    os.chdir(STATION)
    os.environ["XDG_DATA_HOME"] = str(STATION / "data")
    os.environ["XDG_CACHE_HOME"] = str(STATION / "cache")
    train_bore_model()
    train_emotion_model()
    for name in SETTINGS:
        shutil.copy(HERE / "stored" / name, name)
    calibrate()
    names, alerts = listen()
    (bore,) = records("events", "--type", "bore")
    shrink_clip(bore["clip"])
    run("review", bore["id"], "right", "--note", "seen from the dyke, 潮")

    shutil.copy(RELEASE / "monitor" / "demo" / "3-subdued.opus", "speech.opus")
    sounds.write("river.wav", sounds.river())
    sounds.write("north bank", sounds.river())
    answers = {name: {"command": command, "records": records(*command)} for name, command in QUESTIONS.items()}
    expected = {"folder": str(STATION), "recordings": names, "alerts": alerts, "answers": answers}
    (HERE / "expected.json").write_text(json.dumps(expected, indent=1) + "\n")

    for name in ("bore.safetensors", "emotion.safetensors", "arrivals.csv", "speech.opus"):
        shutil.copy(name, HERE / "stored")
    for name in ("store", "data"):
        shutil.rmtree(HERE / "stored" / name, ignore_errors=True)
        shutil.copytree(name, HERE / "stored" / name)
    shutil.rmtree(STATION)


if __name__ == "__main__":
    main()
