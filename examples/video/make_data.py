"""Draws clips of a disc that differ only in how it moves: all else is random."""

from pathlib import Path

import av
import numpy as np

MOTIONS = {"left": (0, -1), "right": (0, 1), "up": (-1, 0), "down": (1, 0), "still": (0, 0)}
SIDE, FRAMES = 96, 20

random = np.random.default_rng(0)


def draw(path: Path, direction: tuple[int, int]) -> None:
    scenery = np.kron(random.integers(0, 130, (6, 6, 3), np.uint8), np.ones((16, 16, 1), np.uint8))
    colour, radius = random.integers(140, 256, 3), random.uniform(5, 11)
    middle, velocity = (
        random.uniform(30, SIDE - 30, 2),
        random.uniform(1, 2.5) * np.array(direction),
    )
    with av.open(path, "w") as container:
        stream = container.add_stream("mpeg4", rate=10, width=SIDE, height=SIDE)
        for moment in np.arange(FRAMES) - FRAMES / 2:
            offsets = np.indices((SIDE, SIDE)) - (middle + moment * velocity)[:, None, None]
            frame = scenery.copy()
            frame[np.hypot(*offsets) < radius] = colour
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame)))
        container.mux(stream.encode())


for motion, direction in MOTIONS.items():
    (folder := Path(__file__).parent / "data" / motion).mkdir(parents=True, exist_ok=True)
    for number in range(30):
        draw(folder / f"{number}.mp4", direction)
