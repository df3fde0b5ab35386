"""`monitor calibrate NAME`: learning a speaker's profile."""

import argparse
from pathlib import Path

from monitor import assemble
from monitor.audio.finding import find_audio
from monitor.config.schema import Config
from monitor.core.errors import UsageError
from monitor.emotion import enrolment, profile
from monitor.emotion.enrolment import Enrolment
from monitor.emotion.scorer import Scorer
from monitor.station.specs import SourceSpec, source_specs
from monitor.terminal.messages import say
from monitor.terminal.progress import progress


def learn_profile(options: argparse.Namespace, config: Config) -> None:
    """Listen to the given files or source, or to the first configured one, and save the profile."""
    profile.path_of(options.name)  # a bad name is refused before anyone has to speak
    scorer = Scorer.from_model(assemble.load_model(config))
    specs = _specs(options.sources, config)
    is_live = any(spec.kind not in ("file", "folder") for spec in specs)
    if is_live and len(specs) > 1:
        raise UsageError("A profile comes from one microphone or stream, or from files. Check that each file exists.")

    wanted = enrolment.LIVE_WINDOWS if is_live else enrolment.MAX_WINDOWS
    with progress("Seconds of speech", wanted) as advance:
        enrolled = Enrolment(scorer, wanted, advance)
        for spec in specs:
            if enrolled.is_full:
                break
            source = spec.sample()
            if is_live:
                say(f"Talk or read aloud in your ordinary voice, at your usual distance, for {wanted} s.")
            enrolled.listen(source, spec.config.audio.channel)
    origin = f'"{specs[0].name}"' if len(specs) == 1 else f"The {len(specs)} files"
    path = profile.save(enrolled.profile(options.name, origin))
    say(f'Saved {path}. Use it with --profile "{options.name}", and keep the microphone and its gain as they are.')


def _specs(words: list[str], config: Config) -> list[SourceSpec]:
    """The sources to learn from. A given folder stands for all its files, and a configured one for its latest."""
    if not words:
        return source_specs(config)[:1]
    specs = []
    for word, spec in zip(words, source_specs(config, words), strict=True):
        if spec.kind == "folder" and spec.source == word:
            specs += source_specs(config, [str(file) for file in find_audio(Path(word))])
        else:
            specs.append(spec)
    return specs
