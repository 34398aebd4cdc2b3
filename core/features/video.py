"""A clip as the image features of evenly spaced frames, and the change between them."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy import fft

from foldwise.features.audio import check_duration
from foldwise.features.files import Unreadable
from foldwise.features.image import SMALLEST_SIDE_DECODED, ImageDecoder
from foldwise.schemas.errors import import_extra

# Listed, because FFmpeg would follow a playlist to other files and to the network.
_CONTAINERS = {"format_whitelist": "mov,matroska,avi,mpeg,mpegvideo,mpegts,ogg,flv,asf,gif"}
_SIDE = SMALLEST_SIDE_DECODED
_MOVEMENT = ("change", "rightward", "downward", "horizontal speed", "vertical speed")


@dataclass(frozen=True)
class VideoDecoder:
    size: int
    color: str
    histogram: int
    frames: int
    max_pixels: int
    max_seconds: float

    @property
    def _image(self) -> ImageDecoder:
        return ImageDecoder(self.size, self.color, self.histogram, self.max_pixels)

    @property
    def pixel_count(self) -> int:
        return 3 * self._image.pixel_count

    def names(self) -> list[str]:
        looks = [f"{n} {s}" for n in self._image.names() for s in ("mean", "change", "trend")]
        steps = [*(f"step {n + 1}" for n in range(self.frames - 2)), "mean"]
        return looks + [f"{name} {step}" for step in steps for name in _MOVEMENT]

    @contextmanager
    def open(self, path: str) -> Iterator[Any]:
        av = import_extra("av", "video")
        try:
            with av.open(f"file:{Path(path)}", container_options=_CONTAINERS) as container:
                if not container.streams.video or not container.streams.video[0].codec_context:
                    raise Unreadable("holds no video that can be decoded")
                stream = container.streams.video[0]
                self._image.check_size(stream.codec_context.width, stream.codec_context.height)
                check_duration((container.duration or 0) / av.time_base, self.max_seconds)
                stream.codec_context.thread_count = 1  # clips are decoded side by side
                yield stream
        except (av.FFmpegError, UnicodeError):
            raise Unreadable("is not a readable video") from None

    def decode(self, path: str) -> np.ndarray:
        pillow = import_extra("PIL.Image", "video")
        frames = self.sample(path)
        looks = np.array([self._image.describe(pillow.fromarray(frame)) for frame in frames])
        change = np.abs(np.diff(looks, axis=0)).mean(axis=0)
        appearance = np.column_stack([looks.mean(axis=0), change, looks[-1] - looks[0]])
        movement = _movement(frames.astype(np.float32) / 255)
        return np.concatenate([appearance.ravel(), movement.ravel(), movement.mean(axis=0)])

    def sample(self, path: str) -> np.ndarray:
        """Evenly spaced frames from the first to the last: small, upright and RGB."""
        with ExitStack() as opened:
            stream = opened.enter_context(self.open(path))
            times, keyframes = self._index(stream)
            if _has_exact_times(stream):
                stream.container.seek(times[0], stream=stream)
            else:
                stream = opened.enter_context(self.open(path))
            frames = _spaced_frames(stream, self.frames, times, keyframes)
            return np.array([self._thumbnail(frame) for frame in frames])

    def _index(self, stream: Any) -> tuple[list[int], list[int]]:
        """The times of all frames and of the keyframes, without decoding: headers can be wrong."""
        times, keyframes = [], []
        for packet in stream.container.demux(stream):
            time = packet.dts if packet.pts is None else packet.pts
            if time is None or not packet.size or packet.is_discard:
                continue
            times.append(time)
            if packet.is_keyframe:
                keyframes.append(time)
                check_duration(float((time - times[0]) * stream.time_base), self.max_seconds)
        if not times:
            raise Unreadable("holds no frames")
        check_duration(float((max(times) - min(times)) * stream.time_base), self.max_seconds)
        return sorted(times), sorted(keyframes)

    def _thumbnail(self, frame: Any) -> np.ndarray:
        self._image.check_size(frame.width, frame.height)
        small = frame.to_ndarray(width=_SIDE, height=_SIDE, format="rgb24", interpolation="AREA")
        return np.rot90(small, round(frame.rotation / 90))


def _has_exact_times(stream: Any) -> bool:
    """Other containers guess a frame's time, so their frames are counted from the start."""
    return stream.container.format.name.startswith(("mov", "matroska"))


def _spaced_frames(
    stream: Any, count: int, times: list[int], keyframes: list[int]
) -> Iterator[Any]:
    """Frames at even steps, skipping ahead wherever a keyframe allows it."""
    exact = _has_exact_times(stream)
    positions = np.linspace(0, len(times) - 1, count).round().astype(int)
    needed = {times[position] for position in positions} if exact else None
    frames, frame, reached = _decode(stream, needed), None, -1
    for wanted in positions:
        nearest = bisect_right(keyframes, times[wanted]) - 1
        if exact and nearest > 0 and bisect_left(times, keyframes[nearest]) > reached + 1:
            stream.container.seek(keyframes[nearest], stream=stream)
            frames = _decode(stream, needed)
        while reached < wanted and (following := next(frames, None)) is not None:
            frame = following
            timed = exact and frame.pts is not None
            reached = bisect_left(times, frame.pts) if timed else reached + 1
        if frame is None:
            raise Unreadable("holds no frames")
        yield frame


def _decode(stream: Any, needed: set[int] | None) -> Iterator[Any]:
    """Frames in order, without those that are neither needed nor built on by others."""
    for packet in stream.container.demux(stream):
        spare = needed is not None and packet.pts is not None and packet.pts not in needed
        stream.codec_context.skip_frame = "NONREF" if spare else "DEFAULT"
        yield from packet.decode()


def _movement(frames: np.ndarray) -> np.ndarray:
    """For each three frames in a row: how much changed, and which way it moved.

    A still background cancels in the difference of two frames. What moves steadily leaves the
    same pattern in the next difference, shifted: the peak of their correlation finds the shift,
    whatever the thing looks like and wherever it is.
    """
    differences = np.diff(frames, axis=0)
    span = 2 * _SIDE
    spectra = fft.rfft2(differences.transpose(0, 3, 1, 2), s=(span, span))
    cross = (spectra[1:] * spectra[:-1].conj()).sum(axis=1)
    correlation = fft.irfft2(cross).reshape(len(cross), -1)
    energy = (differences**2).sum(axis=(1, 2, 3))
    likeness = correlation.max(axis=1) / (np.maximum(energy[1:], energy[:-1]) + 1)
    shifts = fft.fftfreq(span, 1 / span)[np.array(np.divmod(correlation.argmax(axis=1), span))]
    down, right = np.arcsinh(shifts) * likeness**2  # one leap must not drown many small steps
    change = np.abs(differences).mean(axis=(1, 2, 3))
    return np.column_stack([change[1:] + change[:-1], right, down, np.abs(right), np.abs(down)])
