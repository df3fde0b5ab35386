"""The scikit-learn estimators and transformers, in one place. See docs/library.md."""

from monitor.emotion.norms import WORD_PAD
from monitor.emotion.training.estimators import ClipFeatures, VoiceModel
from monitor.learn.classifiers import BackPropagationNet, PadSVM
from monitor.learn.cognitive_map import FuzzyCognitiveMap
from monitor.learn.grey import GraPcaLssvm, GreyRelationalSelector
from monitor.learn.lssvm import LSSVM

__all__ = [
    "LSSVM",
    "WORD_PAD",
    "BackPropagationNet",
    "ClipFeatures",
    "FuzzyCognitiveMap",
    "GraPcaLssvm",
    "GreyRelationalSelector",
    "PadSVM",
    "VoiceModel",
]
