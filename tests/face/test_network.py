"""The face network: its file, its scorer and its fitting."""

from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

from monitor.core.errors import MonitorError
from monitor.face.scorer import STAGE, FaceModel, to_model
from monitor.learn import modelfile
from monitor.learn.neural import CROP_PX, HEADS
from monitor.learn.pictures import PictureNetwork

# Each test imports PyTorch itself, since that takes seconds.
pytestmark = pytest.mark.skipif(not find_spec("torch"), reason="PyTorch is not installed")

# Where torchvision and timm keep VGG19's sixteen convolutions.
VGG_INDICES = (0, 2, 5, 7, 10, 12, 14, 16, 19, 21, 23, 25, 28, 30, 32, 34)
VGG_FILTERS = (64, 64, 128, 128, *[256] * 4, *[512] * 8)


@pytest.fixture(scope="module")
def shipped():
    return modelfile.load(modelfile.shipped_path("face"))


@pytest.fixture(scope="module")
def model(shipped):
    return FaceModel(shipped)


def noise(frames, seed=0):
    return np.random.default_rng(seed).integers(20, 220, (frames, CROP_PX, CROP_PX), np.uint8)


def stripes(frames, is_upright, seed=0):
    bands = np.tile(np.arange(CROP_PX) // 6 % 2 * 150, (CROP_PX, 1)).astype(np.uint8)
    return noise(frames, seed) // 4 + (bands if is_upright else bands.T)


def test_the_shipped_model_is_under_ten_megabytes():
    assert modelfile.shipped_path("face").stat().st_size < 10_000_000


def test_each_stream_has_its_own_memory_until_it_is_reset(model):
    first = stripes(1, True)[0]
    second = noise(1)[0]
    scorer = model.start()
    scorer.score(first)
    alone = model.start().score(second)
    assert scorer.score(second) != alone
    scorer.reset()
    assert scorer.score(second) == alone


def test_a_track_is_scored_as_a_stream_is(model):
    crops = noise(3)
    scorer = model.start()
    assert model.score_track(crops).tolist() == [list(scorer.score(crop)) for crop in crops]
    assert model.score_track(crops[:0]).shape == (0, 2)


@pytest.mark.parametrize("level", [0, 255])
def test_a_flat_crop_has_a_value(model, level):
    values = model.start().score(np.full((CROP_PX, CROP_PX), level, np.uint8))
    assert np.all(np.abs(values) <= 1)


def test_folding_the_batch_norms_changes_no_answer(model):
    import torch

    from monitor.learn.neural import picture_nets

    network = model.network
    unfolded = picture_nets.restore(network.trunk, network.head, network.arrays)
    crops = noise(2)
    outputs, _ = unfolded(torch.tensor(crops)[None], unfolded.initial_state(1))
    assert not any(isinstance(module, torch.nn.BatchNorm2d) for module in network.net.modules())
    assert model.score_track(crops) == pytest.approx(outputs[0].detach().numpy(), abs=1e-4)


@pytest.mark.parametrize("head", HEADS)
def test_a_head_gives_the_same_in_steps_as_at_once(head):
    import torch

    from monitor.learn.neural.convlstm import RecurrentNet

    torch.manual_seed(0)
    net = RecurrentNet(torch.nn.Identity(), (4, 5, 5), head, 2)
    maps = torch.randn(2, 7, 4, 5, 5)
    whole, _ = net.run_head(maps, net.initial_state(2))
    start, state = net.run_head(maps[:, :3], net.initial_state(2))
    end, _ = net.run_head(maps[:, 3:], state)
    assert torch.allclose(torch.cat([start, end], dim=1), whole, atol=1e-5)


def test_the_moving_average_is_of_the_last_second_or_of_what_there_is():
    import torch

    from monitor.learn.neural.convlstm import RecurrentNet

    net = RecurrentNet(torch.nn.Identity(), (1, 1, 1), "moving-average", 1)
    net.dense.load_state_dict({"weight": torch.tensor([[0.1]]), "bias": torch.zeros(1)})
    outputs, _ = net.run_head(torch.arange(1.0, 8).view(1, 7, 1, 1, 1), net.initial_state(1))
    assert (10 * outputs.atanh()).flatten().tolist() == pytest.approx([1, 1.5, 2, 2.5, 3, 4, 5])


def test_a_model_that_does_not_fit_is_refused(shipped):
    network = shipped.network[STAGE].machine
    lacking = {name: array for name, array in network.arrays.items() if name != "trunk.body.conv1.weight"}
    wrong_models = {
        "not a model of faces": replace(shipped, task="bore"),
        "Upgrade monitor": replace(shipped, features=[shipped.features[0] | {"revision": 2}]),
        "damaged": to_model(PictureNetwork(network.trunk, network.head, lacking), ""),
    }
    for message, wrong in wrong_models.items():
        with pytest.raises(MonitorError, match=message):
            FaceModel(wrong)


def test_augmentation_changes_the_frames_of_a_sequence_alike(monkeypatch):
    import torch

    from monitor.face.training.augmentation import augment_sequences

    monkeypatch.setattr("monitor.face.training.augmentation.NOISY", 0)
    torch.manual_seed(0)
    changed = augment_sequences(torch.tensor(noise(1)).expand(20, 2, -1, -1))
    assert torch.allclose(changed[:, 0], changed[:, 1], atol=0.01)
    assert not torch.allclose(changed[0], changed[1], atol=10)
    assert 0 <= changed.min() < changed.max() <= 255


def test_a_run_holds_a_label_and_stays_in_its_track():
    from monitor.face.training import fitting

    draw_run = fitting._run_drawer([3, 0, 100, 2], np.array([0, 3, 60, 104]), seed=0)
    for _ in range(100):
        run = draw_run()
        assert {0, 3, 60, 104} & set(run)
        assert len(set(np.digitize(run, [3, 103]))) == 1


def test_tracks_without_a_label_are_refused():
    from monitor.face.training import fitting

    with pytest.raises(MonitorError, match="No frame has both"):
        fitting.fit([fitting.Track(noise(2), np.full((2, 2), np.nan, np.float32))], fitting.Plan(), "")


def striped_tracks():
    """Upright stripes are pleasant, and lying ones are not. Half of the frames, and arousal, have no label."""
    from monitor.face.training import fitting

    tracks = []
    for pleasure in (0.7, -0.7):
        targets = np.full((6, 2), np.nan, np.float32)
        targets[::2, 0] = pleasure
        tracks.append(fitting.Track(stripes(6, pleasure > 0), targets))
    return tracks


def assert_tells_stripes_apart(model):
    assert model.score_track(stripes(2, True, seed=1))[-1, 0] > 0.2
    assert model.score_track(stripes(2, False, seed=1))[-1, 0] < -0.2


@pytest.mark.slow
@pytest.mark.parametrize("head", HEADS)
def test_each_head_learns_from_partly_labelled_tracks(head, monkeypatch):
    from monitor.face.training import fitting

    monkeypatch.setattr(fitting, "HEAD_BATCHES", (30, 30))
    monkeypatch.setattr(fitting, "HEAD_STREAMS", 2)
    monkeypatch.setattr(fitting, "HEAD_LEARNING_RATE", 0.03 if head == "moving-average" else 0.005)
    monkeypatch.setattr(fitting, "SHIPPED_HEAD_LEARNING_RATE", 0.005)
    monkeypatch.setattr(fitting, "WHOLE_STREAMS", 1)
    modelfile.save(fitting.fit(striped_tracks(), fitting.Plan(head, epochs=1), "Stripes."), Path("own.safetensors"))
    own = FaceModel(modelfile.load(Path("own.safetensors")))
    assert own.network.head == head
    assert_tells_stripes_apart(own)


@pytest.mark.slow
def test_vgg19_learns_from_weights_in_the_published_layout(monkeypatch):
    import safetensors.torch
    import torch

    from monitor.face.training import descent, fitting

    torch.manual_seed(0)
    weights = {"head.fc.bias": torch.zeros(1000)}
    for index, filters, channels in zip(VGG_INDICES, VGG_FILTERS, (3, *VGG_FILTERS), strict=False):
        weights[f"features.{index}.weight"] = torch.randn(filters, channels, 3, 3) * (2 / 9 / channels) ** 0.5
        weights[f"features.{index}.bias"] = torch.zeros(filters)
    safetensors.torch.save_file(weights, "model.safetensors")
    monkeypatch.setattr(fitting, "NECK_CROPS", 4)
    monkeypatch.setattr(fitting, "HEAD_BATCHES", (80, 80))
    monkeypatch.setattr(fitting, "HEAD_LEARNING_RATE", 0.03)
    monkeypatch.setattr(fitting, "WHOLE_STREAMS", 1)
    monkeypatch.setattr(descent, "STEPS", 2)
    tracks = [fitting.Track(track.crops[:2], track.targets[:2]) for track in striped_tracks()]
    own = FaceModel(fitting.fit(tracks, fitting.Plan("moving-average", "vgg19", epochs=1, weights=Path()), ""))
    grey_filters = weights["features.0.weight"].sum(dim=1, keepdim=True).numpy()
    assert own.network.arrays["trunk.body.features.0.weight"] == pytest.approx(grey_filters, abs=0.002)
    assert_tells_stripes_apart(own)


def test_a_folder_without_the_weights_is_explained():
    import safetensors.torch
    import torch

    from monitor.learn.neural import imagenet, trunks

    body = trunks.Trunk("resnet18").body
    with pytest.raises(MonitorError, match=r"There is no .*huggingface.co/timm/vgg19.tv_in1k.*--weights"):
        imagenet.load(body, "vgg19", Path())
    safetensors.torch.save_file({"other": torch.zeros(1)}, "model.safetensors")
    with pytest.raises(MonitorError, match="does not hold the weights of vgg19"):
        imagenet.load(body, "vgg19", Path())
