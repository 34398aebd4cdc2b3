"""Synthesises five vowels in many voices, at mixed sample rates and channel counts."""

import csv
from pathlib import Path

import numpy as np
import soundfile

# Rough positions of each vowel's first two resonances, in hertz.
RESONANCES = {
    "a": (750, 1300),
    "e": (480, 1900),
    "i": (300, 2300),
    "o": (500, 950),
    "u": (320, 750),
}

random = np.random.default_rng(0)


def voice(vowel: str, rate: int) -> np.ndarray:
    times = np.arange(int(rate * random.uniform(0.3, 0.8))) / rate
    pitch = random.uniform(90, 240)
    harmonics = np.arange(pitch, 3800, pitch)
    peaks = np.array(RESONANCES[vowel]) * random.uniform(0.9, 1.1)
    strengths = (1 / (1 + ((harmonics[:, None] - peaks) / 100) ** 2)).sum(axis=1)
    wave = strengths @ np.sin(2 * np.pi * harmonics[:, None] * times) * np.hanning(len(times))
    return random.uniform(0.2, 0.8) * wave / np.abs(wave).max() + random.normal(
        0, 0.005, len(times)
    )


(folder := Path(__file__).parent / "data" / "sounds").mkdir(parents=True, exist_ok=True)
rows = [("file", "vowel")]
for number, vowel in enumerate(list(RESONANCES) * 40):
    rate, channels = random.choice([8000, 22_050, 44_100]), random.integers(1, 3)
    soundfile.write(folder / f"{number}.flac", np.tile(voice(vowel, rate)[:, None], channels), rate)
    rows.append((f"sounds/{number}.flac", vowel))
with (folder.parent / "vowels.csv").open("w", newline="") as output:
    csv.writer(output).writerows(rows)
