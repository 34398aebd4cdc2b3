"""Times decoding and embedding beside the plain library loop, on a first run and a second."""

import argparse
import shutil
import tempfile
import time
from collections.abc import Callable
from contextlib import chdir
from functools import partial

import av
import kaldi_native_fbank as kaldi
import numpy as np
import onnxruntime
import soundfile
import tokenizers
from PIL import Image, ImageOps
from scipy import signal
from sklearn.datasets import load_sample_image
from timing import best_seconds, print_header, print_row

from foldwise.features import embedding
from foldwise.features.cache import Cache
from foldwise.features.files import FileReader
from foldwise.features.variants import variants
from foldwise.schemas.loading import load_recipe

MODEL = "Xenova/all-MiniLM-L6-v2"
PHOTO = Image.fromarray(load_sample_image("china.jpg"))
WORDS = "my new card has not arrived and the bank transfer was declined again today"
SECONDS_TO_SETTLE = 2.1  # files newer than this are always hashed again

random = np.random.default_rng(0)


def make_picture(suffix: str, size: tuple[int, int], number: int) -> str:
    PHOTO.rotate(number / 7).resize(size).save(path := f"{number}.{suffix}", compress_level=1)
    return path


def make_sound(number: int) -> str:
    soundfile.write(path := f"{number}.wav", random.normal(0, 0.1, (441_000, 2)), 44_100)
    return path


def make_clip(number: int) -> str:
    scene = np.asarray(PHOTO.rotate(number).resize((1000, 360)))
    with av.open(path := f"{number}.mp4", "w") as container:
        options = {"preset": "veryfast", "g": "50"}
        stream = container.add_stream("libx264", 25, options, width=640, height=360)
        for left in range(250):
            frame = av.VideoFrame.from_ndarray(scene[:, left : left + 640].copy())
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def make_sentence(number: int) -> str:
    return " ".join([*random.choice(WORDS.split(), int(random.lognormal(2.3, 0.5))), str(number)])


def plain_pictures(paths: list[str]) -> None:
    for path in paths:
        with Image.open(path) as file:
            image = ImageOps.exif_transpose(file).convert("RGB")
            np.asarray(image.resize((16, 16))), image.histogram()


def plain_mfccs(path: str) -> np.ndarray:
    samples, rate = soundfile.read(path, dtype="float32", always_2d=True)
    options = kaldi.MfccOptions()
    options.frame_opts.samp_freq = new_rate = min(rate, 16_000)
    online = kaldi.OnlineMfcc(options)
    online.accept_waveform(new_rate, signal.resample_poly(samples.mean(axis=1), new_rate, rate))
    frames = np.array([online.get_frame(n) for n in range(online.num_frames_ready)])
    return np.concatenate([frames.mean(axis=0), frames.std(axis=0)])


def plain_sounds(paths: list[str]) -> None:
    for path in paths:
        plain_mfccs(path)


def plain_clips(paths: list[str]) -> None:
    for path in paths:
        with av.open(path) as container:
            wanted = np.linspace(0, container.streams.video[0].frames - 1, 8).round()
            for number, frame in enumerate(container.decode(video=0)):
                if number in wanted:
                    frame.to_image().resize((64, 64))


def plain_sentences(texts: list[str]) -> None:
    model = embedding.find_model(MODEL)
    session = onnxruntime.InferenceSession(model.weights)
    tokenizer = tokenizers.Tokenizer.from_file(model.folder / "tokenizer.json").compile()
    for start in range(0, len(texts), 32):
        batch = tokenizer.encode_batch(texts[start : start + 32], padding=tokenizers.Padding())
        ids, mask = np.array([e.ids for e in batch]), np.array([e.attention_mask for e in batch])
        feed = {"input_ids": ids, "attention_mask": mask, "token_type_ids": 0 * ids}
        (session.run(None, feed)[0] * mask[:, :, None]).sum(axis=1)


def ours(kind: str, items: list[str]) -> None:
    if kind == "text":
        embedding._runner.cache_clear()  # the plain loop loads its model too
        embedding.find_model(MODEL, durable=True).embed(items, Cache(durable=True))
    else:
        [(_, encoder)] = variants("file", kind, load_recipe("table.csv", target="y"))
        assert not FileReader(encoder.decoder, Cache(durable=True)).read(items).failures


def first_run(kind: str, items: list[str]) -> None:
    shutil.rmtree(".foldwise", ignore_errors=True)
    ours(kind, items)


CASES: list[tuple[str, str, int, Callable[[int], str], Callable[[list[str]], None]]] = [
    ("JPEG, 1600 x 1200", "image", 300, partial(make_picture, "jpg", (1600, 1200)), plain_pictures),
    ("PNG, 640 x 480", "image", 300, partial(make_picture, "png", (640, 480)), plain_pictures),
    ("PNG, 8 x 8", "image", 2000, partial(make_picture, "png", (8, 8)), plain_pictures),
    ("WAV, 10 s, 44.1 kHz stereo", "audio", 100, make_sound, plain_sounds),
    ("H.264, 10 s, 640 x 360", "video", 30, make_clip, plain_clips),
    ("sentences, all-MiniLM-L6-v2", "text", 2000, make_sentence, plain_sentences),
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    share = 0.15 if parser.parse_args().quick else 1
    print_header(
        "Input", "Count", "Plain loop (s)", "First run (s)", "Gain", "Second run (s)", "Gain"
    )
    for name, kind, count, make, plain in CASES:
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            items = [make(number) for number in range(int(count * share))]
            time.sleep(SECONDS_TO_SETTLE)
            peer = best_seconds(partial(plain, items))
            runs = [best_seconds(partial(run, kind, items)) for run in (first_run, ours)]
            cells = [cell for took in runs for cell in (f"{took:.3f}", f"{peer / took:.1f}x")]
            print_row([name, len(items), f"{peer:.2f}", *cells])


if __name__ == "__main__":
    main()
