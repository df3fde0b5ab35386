"""Finding and following faces: drawn ones, and the real ones where the data is there."""

import sys
import types

import numpy as np
import pytest

cv2 = pytest.importorskip("cv2")

from monitor.core.errors import MonitorError  # noqa: E402
from monitor.face.finding import search  # noqa: E402
from monitor.face.finding.pair import SideTracker  # noqa: E402
from monitor.face.tracking import FaceTracker  # noqa: E402
from tests.face.drawn import blank, draw, talking  # noqa: E402

CROP_PX = 48


def follow(pictures):
    tracker = FaceTracker(CROP_PX)
    return [tracker.follow(picture) for picture in pictures]


def story(pictures):
    """A letter for each picture: N for a new face, s for the same one, and - for none."""
    letters = {True: "N", False: "s"}
    return "".join(letters[face.is_new] if face else "-" for face in follow(pictures))


def correlation(one, other):
    """Of the crops' middles, which hold no background."""
    return np.corrcoef(one[8:-8, 10:-10].ravel(), other[8:-8, 10:-10].ravel())[0, 1]


def crop_of(picture):
    [face] = follow([picture])
    assert face
    return face.crop


def blotches(seed, height=120, width=160, cell_px=10):
    coarse = np.random.default_rng(seed).integers(0, 256, (height // cell_px, width // cell_px), np.uint8)
    return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)


def two_faces(left_px, right_px):
    """The left one is far darker, which tells their crops apart."""
    picture = draw(blank(160, 280), x=70, size=left_px) // 3
    return draw(picture, x=200, size=right_px, person=3)


def is_left(face):
    return face.crop.mean() < 80


@pytest.mark.parametrize("tilt_deg", [-45, -25, 12, 25, 35])
def test_a_tilted_head_is_found_in_the_first_picture_and_turned_upright(tilt_deg):
    assert correlation(crop_of(draw(tilt_deg=tilt_deg)), crop_of(draw())) > 0.8


def test_a_head_is_kept_as_it_tilts_and_comes_nearer():
    pictures = [draw(blank(160, 200), tilt_deg=7 * step, size=55 + 3 * step) for step in range(9)]
    assert story(pictures) == "Nssssssss"
    assert correlation(follow(pictures)[-1].crop, crop_of(draw())) > 0.7


def test_a_face_is_found_in_dim_light_and_against_a_window_and_its_crop_is_not_equalised():
    dim = draw() // 14
    is_wall = draw(np.zeros_like(dim)) == 0
    against_window = np.where(is_wall, 255, dim).astype(np.uint8)
    for picture in (dim, against_window):
        crop = crop_of(picture)
        assert np.median(crop) < 16
        assert correlation(crop, crop_of(draw())) > 0.7


@pytest.mark.parametrize(("height", "width", "size"), [(48, 48, 48), (96, 96, 96), (1080, 1920, 60), (901, 507, 400)])
def test_faces_of_any_size_are_framed_alike(height, width, size):
    picture = draw(blank(height, width), size=size, y=height * 0.52)
    face = next(filter(None, follow([picture] * 3)))
    assert face.crop.shape == (CROP_PX, CROP_PX)
    assert face.crop.dtype == np.uint8
    assert correlation(face.crop, crop_of(draw())) > 0.75


def test_crops_are_steady_in_noise_and_movement():
    random = np.random.default_rng(0)
    noisy = [np.clip(picture + random.normal(0, 3, picture.shape), 0, 255).astype(np.uint8) for picture in talking(12)]
    crops = [face.crop for face in follow(noisy)]
    assert min(map(correlation, crops, crops[1:])) > 0.97


def test_a_face_that_is_hidden_gives_nothing_and_is_new_only_after_a_long_absence():
    assert story(talking(3) + [blank()] * 4 + talking(2)) == "Nss----ss"
    assert story(talking(2) + [blank()] * 12 + talking(2)) == "Ns" + "-" * 12 + "Ns"


@pytest.mark.parametrize("seed", range(4))
def test_a_face_that_has_left_is_not_followed_on_a_busy_wall(seed):
    wall = blotches(seed, cell_px=5)
    assert story([draw(wall)] * 2 + [wall] * 3) == "Ns---"


def test_a_cut_to_someone_else_is_a_new_face_at_once():
    stranger = draw(person=4)
    for x in (69, 91):
        cv2.circle(stranger, (x, 53), 9, 40, 2)  # glasses
    cv2.ellipse(stranger, (80, 79), (13, 9), 0, 0, 360, 70, 4)  # a beard
    assert story([draw()] * 5 + [stranger] * 2) == "NssssNs"
    wide = blank(120, 280)
    assert story([draw(wide, x=60)] * 3 + [draw(wide, x=210, person=4) // 2] * 2) == "NssNs"


def test_the_largest_face_is_followed_and_like_sizes_do_not_flick():
    assert [is_left(face) for face in follow([two_faces(80, 55)])] == [True]
    assert [is_left(face) for face in follow([two_faces(55, 80)])] == [False]
    faces = follow([two_faces(64 + swing, 64 - swing) for swing in (3, -3) * 5])
    assert len(set(map(is_left, faces))) == 1
    assert sum(face.is_new for face in faces) == 1


def test_a_larger_face_takes_over():
    alone = draw(blank(160, 280), x=70, size=50) // 3
    faces = follow([alone] * 3 + [two_faces(50, 85)] * 4)
    assert is_left(faces[2])
    assert not is_left(faces[-1])
    assert sum(face.is_new for face in faces) == 2


def test_a_bystander_is_not_followed_while_the_face_is_briefly_hidden():
    both = two_faces(80, 60)
    hidden = both.copy()
    hidden[:, :130] = 40
    assert story([both] * 2 + [hidden] * 2 + [both] + [hidden] * 5) == "Ns--s---Ns"


@pytest.mark.parametrize("side", ["left", "right"])
def test_each_of_two_people_can_be_followed_though_both_are_in_one_half(side):
    tracker = SideTracker(CROP_PX, side)
    picture = np.hstack([two_faces(60, 80), np.full((160, 280), 50, np.uint8)])
    faces = [tracker.follow(picture) for _ in range(3)]
    assert [is_left(face) for face in faces] == [side == "left"] * 3
    assert [face.is_new for face in faces] == [True, False, False]


def test_scenes_without_a_face_give_none():
    text = blank()
    for line in range(6):
        cv2.putText(text, "o_o 0.0 monitor", (2, 18 + 19 * line), cv2.FONT_HERSHEY_SIMPLEX, 0.6, 0, 2)
    scenes = [blotches(seed, cell_px=cell_px) for seed, cell_px in enumerate((1, 4, 6, 10))]
    shapes = [(1, 1), (2, 500), (24, 24), (500, 30), (120, 160)]
    for scene in [text, *scenes, *(np.zeros(shape, np.uint8) for shape in shapes)]:
        assert story([scene]) == "-"


def test_reset_and_a_new_shape_start_afresh():
    tracker = FaceTracker(CROP_PX)
    first = tracker.follow(draw())
    tracker.follow(draw(x=84))
    tracker.reset()
    again = tracker.follow(draw())
    assert again.is_new
    assert np.array_equal(again.crop, first.crop)
    assert tracker.follow(draw(blank(200, 100))).is_new


def test_the_search_scans_a_bounded_area_and_rests_on_a_still_scene(monkeypatch):
    scanned_px = []

    def count(name, tile, smallest_px, largest_px):
        scanned_px.append(tile.size)
        return np.zeros((0, 3))

    monkeypatch.setattr(search, "scan", count)
    large = [blotches(seed, 1080, 1920, 60) for seed in range(2)]
    tracker = FaceTracker(CROP_PX)
    tracker.follow(large[1])
    scanned_px.clear()
    for picture in large * 5:
        tracker.follow(picture)
    assert 0 < sum(scanned_px) / 10 < 0.05 * 1080 * 1920

    for _ in range(20):
        scanned_px.clear()
        tracker.follow(blank(60, 80))
    assert scanned_px == []
    tracker.follow(blotches(0, 60, 80))
    assert scanned_px


def test_a_missing_opencv_and_one_without_cascades_each_name_their_remedy(monkeypatch):
    monkeypatch.setitem(sys.modules, "cv2", None)
    with pytest.raises(MonitorError, match=r"\.\[video\]"):
        FaceTracker(CROP_PX)
    monkeypatch.setitem(sys.modules, "cv2", types.SimpleNamespace(__version__="5.0.0", __spec__=None))
    with pytest.raises(MonitorError, match=r"5\.0\.0.*opencv-python-headless<5"):
        FaceTracker(CROP_PX)


def test_real_faces_are_found_in_dim_light_with_the_head_tilted(data):
    paths = sorted((data / "faces" / "london").glob("*.jpg"))[::29]
    assert paths
    turning = cv2.getRotationMatrix2D((112, 112), 28, 1)
    for path in paths:
        dim = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE) // 10
        assert story([cv2.warpAffine(dim, turning, (224, 224))]) == "N", path
