"""A sound as MFCCs and Fourier band energies, summarised over time."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft, sparse

from foldwise.features.files import TooLarge, Unreadable
from foldwise.schemas.errors import import_extra

# Framing and filters are those of the Kaldi speech toolkit.
_FRAME_MS, _STEP_MS = 25, 10
_PREEMPHASIS = 0.97
_MEL_FILTERS = 23
_LOWEST_HZ = 20

_FRAMES_AT_ONCE = 512
_SAMPLES_AT_ONCE = 2**20
_HIGHEST_RATE = 768_000
# Shares of the loudest energy. The floor hides the noise of codecs and resampling.
_FLOOR = 1e-6
_SILENCE = 1e-3


def check_duration(seconds: float, limit: float) -> None:
    if seconds > limit:
        raise TooLarge(
            f"lasts at least {seconds:.4g} seconds, over the limit of {limit:g}: "
            "cut it or raise max_seconds"
        )


@dataclass(frozen=True)
class AudioDecoder:
    mfcc: int
    bands: int
    segments: int
    sample_rate: int
    max_seconds: float

    pixel_count = 0

    def names(self) -> list[str]:
        tracks = [f"mfcc{n}" for n in range(self.mfcc)] + [f"band{n}" for n in range(self.bands)]
        summaries = ["mean", "std", "change", *(f"part {n + 1}" for n in range(self.segments))]
        return [f"{track} {summary}" for summary in summaries for track in tracks] + ["log seconds"]

    @contextmanager
    def open(self, path: str) -> Iterator[Any]:
        soundfile = import_extra("soundfile", "audio")
        try:
            with soundfile.SoundFile(path) as sound:
                check_duration(sound.frames / sound.samplerate, self.max_seconds)
                if sound.samplerate > _HIGHEST_RATE:
                    raise Unreadable(f"claims {sound.samplerate} samples a second")
                yield sound
        except (soundfile.SoundFileError, TypeError):  # TypeError: a raw file without a header
            raise Unreadable("is not a readable sound") from None

    def decode(self, path: str) -> np.ndarray:
        mel, bands = frame_energies(self._samples(path), self.sample_rate, self.bands)
        audible = _without_silent_ends(mel.sum(axis=1))
        tracks = np.hstack([cepstrum(_log(mel[audible]), self.mfcc), _log(bands[audible])])
        seconds = len(tracks) * _STEP_MS / 1000
        return np.append(_summarise(tracks, self.segments), np.log(seconds))

    def _samples(self, path: str) -> np.ndarray:
        """One channel, at the common rate."""
        blocks = []
        with self.open(path) as sound:
            rate, size = sound.samplerate, _SAMPLES_AT_ONCE // sound.channels
            while len(block := sound.read(min(size, sound.frames), "float32", always_2d=True)):
                blocks.append(sum(block.T) / sound.channels)
        if not blocks:
            raise Unreadable("holds no sound")
        samples = np.concatenate(blocks)
        if not np.isfinite(samples).all():
            raise Unreadable("holds samples that are not numbers")
        return samples if rate == self.sample_rate else _resample(samples, rate, self.sample_rate)


def _resample(samples: np.ndarray, rate: int, new_rate: int) -> np.ndarray:
    """Fourier resampling, padded to whole steps of both rates."""
    common = np.gcd(rate, new_rate)
    down, up = rate // common, new_rate // common
    steps = fft.next_fast_len(-(-len(samples) // down), real=True)
    resampled = fft.irfft(fft.rfft(samples, steps * down), steps * up) * np.float32(up / down)
    return resampled[: len(samples) * up // down]


def frame_energies(samples: np.ndarray, rate: int, bands: int) -> tuple[np.ndarray, np.ndarray]:
    """Each frame's energy under the mel filters, and in bands of equal width."""
    length, step = rate * _FRAME_MS // 1000, rate * _STEP_MS // 1000
    padded = np.pad(samples, (0, max(0, length - len(samples))))
    frames = sliding_window_view(padded, length)[::step]
    size = 1 << (length - 1).bit_length()
    filters = _filters(rate, size, bands)
    starts = range(0, len(frames), _FRAMES_AT_ONCE)
    energies = np.hstack(
        [filters @ _power(frames[at : at + _FRAMES_AT_ONCE], size).T for at in starts]
    ).T
    return energies[:, :_MEL_FILTERS], energies[:, _MEL_FILTERS:]


def cepstrum(log_mel: np.ndarray, count: int) -> np.ndarray:
    return fft.dct(log_mel, norm="ortho")[:, :count]


def _power(frames: np.ndarray, size: int) -> np.ndarray:
    centred = frames - frames.mean(axis=1, keepdims=True)
    centred[:, 1:] -= _PREEMPHASIS * centred[:, :-1]
    centred *= _window(frames.shape[1])
    spectrum = fft.rfft(centred, size)[:, :-1]
    return spectrum.real**2 + spectrum.imag**2


@cache
def _window(length: int) -> np.ndarray:
    return (np.hanning(length) ** 0.85).astype(np.float32)


@cache
def _filters(rate: int, size: int, bands: int) -> sparse.csr_array:
    bins = np.arange(size // 2)
    centres, width = np.linspace(_mel(_LOWEST_HZ), _mel(rate / 2), _MEL_FILTERS + 2, retstep=True)
    triangles = (1 - np.abs(_mel(bins * rate / size) - centres[1:-1, None]) / width).clip(0)
    boxes = bins * bands // len(bins) == np.arange(bands)[:, None]
    return sparse.csr_array(np.vstack([triangles, boxes]), dtype=np.float32)


def _mel(hertz: Any) -> Any:
    return 1127 * np.log1p(hertz / 700)


def _log(energies: np.ndarray) -> np.ndarray:
    return np.log(energies + _FLOOR * energies.max(initial=1e-6))


def _without_silent_ends(loudness: np.ndarray) -> slice:
    audible = loudness >= _SILENCE * loudness.max()
    return slice(audible.argmax(), len(audible) - audible[::-1].argmax())


def _summarise(tracks: np.ndarray, segments: int) -> np.ndarray:
    change = np.abs(np.diff(tracks, axis=0, prepend=tracks[:1])).mean(axis=0)
    stretched = tracks if len(tracks) >= segments else np.repeat(tracks, segments, axis=0)
    parts = [part.mean(axis=0) for part in np.array_split(stretched, segments)]
    return np.concatenate([tracks.mean(axis=0), tracks.std(axis=0), change, *parts])
