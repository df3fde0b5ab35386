"""The ways of being deaf, each with its cause and remedy."""

from enum import Enum


class Fault(Enum):
    """A kind of deafness. Its name is stored in snapshots, and its value is shown to people."""

    SILENCE = "only digital silence. Check the microphone, its cable, and that it is not muted"
    DROPOUTS = "mostly digital silence, with bursts of sound. Check the microphone's cable, and turn any noise gate off"
    STUCK = "a stuck value. Replug or restart the recorder"
    CLIPPING = "constant clipping. Turn the gain down, and check the microphone for water"
    NOT_NUMBERS = "only gaps, or samples that are not numbers. Replug or restart the recorder"
    FAINT_HISS = "only the recorder's own faint noise. Check the microphone, its cable, its power and the gain"
    HISS = "only electrical hiss. Check the microphone and its cable for water and loose contacts"
    HUM = "only mains hum. Check the microphone's cable and its shield, and the power supply"
    BUZZ = "only an electrical buzz. Check the microphone's cable, and replug or restart the recorder"
    REPEAT = "a repeating buffer: the same audio over and over. Replug or restart the recorder"
