"""Run the sources' recordings together at full speed, and print what a live station would have."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from monitor import tasks
from monitor.cli import common, process
from monitor.core.errors import MonitorError, UsageError
from monitor.terminal.messages import log_to_stderr, say

if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from monitor.station.recordings import Recordings
    from monitor.station.specs import SourceSpec


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "sources",
        nargs="*",
        metavar="SOURCE",
        help="a file, a folder or a name in [[sources]] (default: the settings')",
    )
    common.add_settings(parser, *common.listening_flags())
    common.add_model(parser)
    parser.add_argument("--levels", action="store_true", help="also print each minute's sound levels")


def main(options: argparse.Namespace) -> int:
    config = common.read_settings(options)
    log_to_stderr()
    process.start_lean()

    from monitor.outputs.log import is_printed
    from monitor.outputs.writers import JsonLines
    from monitor.station.replay import replay
    from monitor.station.specs import source_specs
    from monitor.terminal.progress import progress

    failures: list[MonitorError] = []

    def fail(error: MonitorError) -> None:
        failures.append(error)
        say(str(error))

    sources = _with_recordings(source_specs(config, options.sources, options.model), fail)
    if not sources:
        return 1
    reached = min(recordings.began for _, recordings in sources)
    length_s = max(recordings.ended for _, recordings in sources) - reached
    writer = JsonLines(sys.stdout)
    with progress("Replaying", length_s, with_stdout=True) as advance:
        for moment in replay(sources, config, fail):
            if moment.records:
                writer.write_records(record for record in moment.records if is_printed(record, levels=options.levels))
            advance(moment.time - reached)
            reached = moment.time
    return 1 if failures else 0


def _with_recordings(
    specs: Sequence[SourceSpec], fail: Callable[[MonitorError], None]
) -> list[tuple[SourceSpec, Recordings]]:
    """A source that has none is still a place on the river. That is no failure, unless no source has any."""
    from monitor.audio.finding import find_audio
    from monitor.audio.timestamps import TimeReader
    from monitor.station.recordings import Recordings, dated

    for spec in filter(_is_video, specs):
        say(f'"{spec.name}" is video, which is not replayed. Read it with `monitor analyze`.')
    specs = [spec for spec in specs if not _is_video(spec)]
    recorded = [spec for spec in specs if spec.kind == "file" or (spec.kind == "folder" and not _is_empty(spec))]
    if not recorded:
        raise UsageError("There are no recordings to replay. Give each of [[sources]] a file or a folder of them.")
    sources = []
    for spec in specs:
        if spec not in recorded:
            say(f'"{spec.name}" has no recordings, so nothing is heard there.')
            continue
        try:
            files = dated(find_audio(Path(spec.source)), TimeReader.of(spec.config), fail)
        except MonitorError as error:
            fail(error)
            continue
        if files:
            sources.append((spec, Recordings(files, fail)))
    return sources


def _is_video(spec: SourceSpec) -> bool:
    from monitor import assemble

    task = assemble.load_model(spec.config, spec.model).task if spec.model else spec.config.task
    return task is not None and tasks.get(task).sees


def _is_empty(spec: SourceSpec) -> bool:
    from monitor.audio.finding import audio_below

    folder = Path(spec.source)
    return folder.is_dir() and not any(audio_below(folder))
