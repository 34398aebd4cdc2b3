"""Makes small pictures, sounds and clips."""

import av
import numpy as np
import soundfile


def tone(path, hertz, rate=16_000, channels=1, seconds=0.5):
    times = np.arange(int(rate * seconds)) / rate
    wave = sum(np.sin(2 * np.pi * hertz * n * times) / (4 * n) for n in (1, 2, 3))
    wave *= np.minimum(1, 50 * np.minimum(times, seconds - times))  # no click at either end
    soundfile.write(path, np.tile(wave[:, None], channels), rate)
    return str(path)


def clip(path, frames, codec="mpeg4", keyframe_every=12, rotation=0):
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, rate=25)
        stream.codec_context.height, stream.codec_context.width = frames[0].shape[:2]
        stream.codec_context.gop_size = keyframe_every
        if rotation:
            stream.set_display_rotation(rotation)
        for frame in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, format="rgb24")))
        container.mux(stream.encode())
    return str(path)


def moving_square(random, right, down, count=16):
    """A square of any colour, size and speed that starts anywhere on a textured background."""
    background = random.integers(0, 120, (8, 8, 3), np.uint8).repeat(8, 0).repeat(8, 1)
    colour, side = random.integers(140, 256, 3), random.integers(6, 14)
    step = random.uniform(0.7, 2) * np.array([down, right])
    journey = step * count
    start = random.uniform(np.maximum(0, -journey), 64 - side - np.maximum(0, journey))
    frames = []
    for number in range(count):
        top, left = (start + number * step).astype(int)
        frame = background.copy()
        frame[top : top + side, left : left + side] = colour
        frames.append(frame)
    return frames
