"""`monitor calibrate NAME`: learning a speaker's profile."""

import argparse

from monitor import assemble
from monitor.config.schema import Config
from monitor.emotion import profile
from monitor.emotion.scorer import Scorer
from monitor.station.specs import source_specs
from monitor.terminal.messages import say
from monitor.terminal.progress import progress


def learn_profile(options: argparse.Namespace, config: Config) -> None:
    """Listen to the given source, or the first configured one, and save the profile."""
    profile.path_of(options.name)  # a bad name is refused before anyone has to speak
    scorer = Scorer.from_model(assemble.load_model(config))
    given = [options.source] if options.source else []
    spec = source_specs(config, given)[0]
    source = spec.sample()
    if spec.kind != "file":
        say(f"Talk or read aloud in your ordinary voice, at your usual distance, for {profile.WINDOWS} s.")
    with progress("Seconds of speech", profile.WINDOWS) as advance:
        learnt = profile.learn(source, scorer, spec.config.audio.channel, advance)
    path = profile.save(learnt, options.name)
    say(f'Saved {path}. Use it with --profile "{options.name}", and keep the microphone and its gain as they are.')
