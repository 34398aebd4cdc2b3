from dataclasses import replace

import numpy as np
import pytest
from support.media import clip, moving_square, tone

from foldwise.features.files import TooLarge, Unreadable
from foldwise.features.video import VideoDecoder

DECODER = VideoDecoder(size=4, color="rgb", histogram=8, frames=8, max_pixels=10**6, max_seconds=10)


def numbered(count):
    """Frame n has its first n of 64 cells lit."""
    cells = [(np.arange(64) < n).reshape(8, 8, 1) * np.uint8(255) for n in range(count)]
    return [grid.repeat(8, 0).repeat(8, 1).repeat(3, 2) for grid in cells]


@pytest.mark.parametrize(
    ("name", "codec", "keyframe_every"),
    [
        ("a.mp4", "mpeg4", 3),
        ("a.mp4", "libx264", 5),
        ("a.mp4", "libx264", 250),
        ("a.mkv", "libx264", 5),
        ("a.webm", "libvpx", 5),
        ("a.avi", "mpeg4", 5),
        ("a.avi", "libx264", 5),
        ("a.mpg", "mpeg2video", 5),
    ],
)
def test_frames_are_evenly_spaced_from_first_to_last(name, codec, keyframe_every):
    frames = DECODER.sample(clip(name, numbered(57), codec, keyframe_every))
    assert (frames.mean(axis=(1, 2, 3)) / 255 * 64).round().tolist() == list(range(0, 57, 8))


@pytest.mark.parametrize(("right", "down"), [(1, 0), (-1, 0), (0, 1), (0, -1), (0, 0)])
def test_the_direction_of_movement_is_measured(right, down):
    path = clip("a.mp4", moving_square(np.random.default_rng(1), right, down))
    movement = replace(DECODER, size=0, histogram=0)
    features = dict(zip(movement.names(), movement.decode(path), strict=True))
    found = np.array([features["rightward mean"], features["downward mean"]])
    assert (np.sign(found) * (np.abs(found) > 0.05)).tolist() == [right, down]


def test_a_clip_filmed_sideways_is_turned_upright():
    upright = numbered(17)
    sideways = [np.rot90(frame, -1).copy() for frame in upright]
    last = DECODER.sample(clip("a.mp4", sideways, rotation=90))[-1]
    assert np.abs(last.astype(int) - upright[-1]).mean() < 5


def test_a_single_frame_has_no_movement():
    vector = DECODER.decode(clip("a.mp4", numbered(9)[-1:]))
    assert not any(v for n, v in zip(DECODER.names(), vector, strict=True) if "change" in n)


def test_limits_on_pixels_and_duration():
    path = clip("a.mp4", numbered(50))
    with pytest.raises(TooLarge, match="64 x 64 pixels"):
        replace(DECODER, max_pixels=1000).decode(path)
    with pytest.raises(TooLarge, match="2 seconds, over the limit of 1"):
        replace(DECODER, max_seconds=1).decode(path)


def test_a_playlist_does_not_lead_to_other_files(tmp_path):
    clip("other.mp4", numbered(9))
    (tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile other.mp4\n")
    with pytest.raises(Unreadable):
        DECODER.decode("list.mp4")


def test_sounds_and_cut_files_are_unreadable(tmp_path):
    clip("whole.mp4", numbered(9))
    (tmp_path / "cut.mp4").write_bytes((tmp_path / "whole.mp4").read_bytes()[:300])
    for name in ("cut.mp4", tone("sound.ogg", 440)):
        with pytest.raises(Unreadable):
            DECODER.decode(name)
