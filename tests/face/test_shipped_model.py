"""The shipped face model, on people that it never learnt from."""

from importlib.util import find_spec

import numpy as np
import pytest

from monitor.face.scorer import FaceModel
from monitor.learn import modelfile

pytestmark = pytest.mark.skipif(not (find_spec("torch") and find_spec("cv2")), reason="the extra `video` is absent")


@pytest.fixture(scope="module")
def model():
    return FaceModel(modelfile.load(modelfile.shipped_path("face")))


@pytest.fixture(scope="module")
def portraits(data):
    """The crops of twenty Londoners, (20, side, side), by emotion."""
    from monitor.face.tracking import FaceTracker
    from monitor.video.file import read_pictures

    crops = {"happiness": [], "neutral": []}
    for emotion, found in crops.items():
        for path in sorted((data / "faces" / "london").glob(f"*_{emotion}.jpg"))[:20]:
            found.append(FaceTracker(FaceModel.crop_px).follow(next(read_pictures(path)).pixels).crop)
    return {emotion: np.array(found) for emotion, found in crops.items()}


def first_frames(model, crops):
    return np.array([model.start().score(crop) for crop in crops])


def test_pleasure_and_arousal_meet_their_targets_on_stills(model, data):
    import torch

    from models.recipes.face_figures import AROUSAL_SIDES, PLEASURE_SIDES, auc
    from models.recipes.face_stills import CATEGORIES, read_stills

    stills = read_stills(data, "PrivateTest")
    crops = stills.crops[stills.is_voted][::8].numpy()
    emotions = [CATEGORIES[index] for index in stills.shares[stills.is_voted][::8].argmax(dim=1)]
    values = torch.tensor(first_frames(model, crops))
    assert auc(emotions, values[:, 0], PLEASURE_SIDES) >= 0.97
    assert auc(emotions, values[:, 1], AROUSAL_SIDES) >= 0.90


def test_a_smile_is_pleasant_from_the_first_frame_and_a_plain_face_is_near_the_origin(model, portraits):
    smiling = first_frames(model, portraits["happiness"])
    plain = first_frames(model, portraits["neutral"])
    assert np.mean(smiling[:, 0] > plain[:, 0]) >= 0.9
    assert smiling[:, 0].mean() > 0.35
    assert np.abs(plain.mean(axis=0)).max() < 0.12


def test_a_quarter_of_the_light_changes_little(model, portraits):
    crops = portraits["happiness"][:8]
    assert np.abs(first_frames(model, crops // 4) - first_frames(model, crops)).mean() < 0.05


def test_the_answer_follows_a_change_of_expression_and_does_not_drift(model, portraits):
    most_pleasant = first_frames(model, portraits["happiness"][:8])[:, 0].argmax()
    smile = portraits["happiness"][most_pleasant]
    plain = portraits["neutral"][most_pleasant]
    values = model.score_track(np.array([smile] * 100 + [plain] * 10))
    assert values[99] == pytest.approx(values[5], abs=0.08)
    assert values[-1] == pytest.approx(model.score_track(np.array([plain] * 10))[-1], abs=0.1)
    assert values[99, 0] > values[-1, 0] + 0.4
