"""Train the speaker model, and print the tables of its card and of docs/accuracy.md.

python -m models.recipes.speakers DATA

The tables come from a model that is made in the same way, but without the people whom they test.
"""

import sys
from pathlib import Path

from models.recipes import conversations, diarisation, speaker_network
from models.recipes.conversations import Split
from models.recipes.data import cached
from monitor.emotion.speakers import voiceprints
from monitor.emotion.speakers.voiceprints import PooledFrames, SpeakerModel
from monitor.learn import modelfile

ABOUT = "Voiceprints, to tell a few speakers apart. See models/speakers/README.md for its data, licences and limits."


@cached
def fitted(data: Path, splits: tuple[Split, ...]) -> PooledFrames:
    people = [person for person in conversations.people(data) if person.split in splits]
    return speaker_network.fit(speaker_network.TrainingSet(data, people))


def main(data: Path) -> None:
    shipped = SpeakerModel(fitted(data, ("train", "tune", "test")))
    modelfile.save(shipped.to_model(ABOUT), modelfile.shipped_path(voiceprints.TASK))
    diarisation.print_tables(data, SpeakerModel(fitted(data, ("train",))))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
