"""What the kind and the number of files cost: compressed formats against decoding alone, and many short clips."""

from pathlib import Path

import av
from threadpoolctl import threadpool_limits

from benchmarks import sounds
from benchmarks.support import best_times, command, scratch, sized, table
from benchmarks.tasks import drain, load
from monitor.audio.file import FileSource
from monitor.pipeline.task import Task

LENGTH_S = sized(300)
CODECS = {  # FFmpeg's name, the suffix, and bits a second
    "FLAC": ("flac", ".flac", 0),
    "MP3": ("libmp3lame", ".mp3", 128_000),
    "Opus": ("libopus", ".opus", 64_000),
    "M4A": ("aac", ".m4a", 96_000),
}
CLIPS = sized(800)
CLIP_S = {"bore": 5, "emotion": 3}


def decode(path: Path) -> None:
    """Decoding alone: FFmpeg's frames, with nothing done to them."""
    with av.open(path) as container:
        for _ in container.decode(audio=0):
            pass


def read(path: Path) -> None:
    for _ in FileSource(path).blocks():
        pass


def against_decoding(path: Path, task: Task) -> str:
    """The cells of a row."""
    times_s = best_times({
        "decode": lambda: decode(path),
        "read": lambda: read(path),
        "analyze": lambda: drain(path, task),
    })  # fmt: skip
    cells = [f"{LENGTH_S / times_s[name]:,.0f}x" for name in ("decode", "analyze")]
    cells += [f"{times_s[name] / times_s['decode']:.2f}x" for name in ("read", "analyze")]
    return " | ".join(cells)


def formats() -> None:
    sound = sounds.outdoors().part(0, LENGTH_S)
    paths = {f"{bits}-bit WAV": sound.write(Path(f"{bits}.wav"), LENGTH_S, f"PCM_{bits}") for bits in (16, 24)}
    for name, (codec, suffix, bits_per_second) in CODECS.items():
        paths[name] = sound.encode(Path(f"scenes{suffix}"), codec, bits_per_second)
    task = load("bore")
    columns = "decoding alone | the bore task | reading, against decoding | the task, against decoding"
    rows = {name: against_decoding(path, task) for name, path in paths.items()}
    table(f"{LENGTH_S} s of {sound.name}, 48 kHz | {columns}", rows)


def clips(task: str) -> tuple[str, str]:
    """A row: the processor time of `analyze` on a folder of clips, and on one file of the same sound."""
    sound = sounds.for_task(task)
    clip_s = CLIP_S[task]
    folder = Path(task)
    for number in range(CLIPS):
        sound.part(number * clip_s, clip_s).write(folder / f"{number}.wav", clip_s)
    whole = sound.write(Path(f"{task}.wav"), CLIPS * clip_s)
    analyze = ("analyze", "--task", task, "--jobs", 1)
    apart_s = min(command(*analyze, folder).cpu_s for _ in range(sized(2)))
    whole_s = min(command(*analyze, whole).cpu_s for _ in range(sized(2)))
    return f"{task}, {clip_s} s each of {sound.name}", f"{apart_s:.2f} s | {whole_s:.2f} s | {apart_s / whole_s:.2f}x"


def main() -> None:
    with scratch(), threadpool_limits(1):
        formats()
        table(f"`analyze` of {CLIPS} clips | as files | as one file | ratio", dict(map(clips, CLIP_S)))


if __name__ == "__main__":
    main()
