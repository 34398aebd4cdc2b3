import os
import shutil
from dataclasses import replace

import pytest
from PIL import Image

from foldwise.features import files
from foldwise.features.cache import Cache
from foldwise.features.files import FileReader
from foldwise.features.image import ImageDecoder
from foldwise.schemas.errors import FoldwiseError

DECODER = ImageDecoder(size=1, color="grey", histogram=0, max_pixels=100)
READER = FileReader(DECODER, Cache(durable=True))


def grey(name, level, side=4):
    Image.new("L", (side, side), level).save(name)
    return name


def test_each_content_is_decoded_once_whatever_its_name():
    paths = [grey(f"{n}.bmp", n % 20) for n in range(60)]
    first = READER.read(paths)
    assert first.fresh == 20
    assert [round(first.vectors[path][0] * 255) for path in paths] == [n % 20 for n in range(60)]
    assert READER.read([*paths, shutil.copy(paths[0], "moved.bmp")]).fresh == 0


def test_other_settings_decode_again():
    READER.read([grey("a.bmp", 9)])
    assert replace(READER, decoder=replace(DECODER, size=2)).read(["a.bmp"]).fresh == 1


@pytest.mark.parametrize("settled_ns", [0, files._SETTLED_NS])
def test_a_rewritten_file_is_read_again_though_its_size_and_date_are_kept(monkeypatch, settled_ns):
    monkeypatch.setattr(files, "_SETTLED_NS", settled_ns)
    READER.read([grey("a.bmp", 0)])
    before = os.stat("a.bmp")  # noqa: PTH116
    while True:
        os.utime(grey("a.bmp", 255), ns=(before.st_atime_ns, before.st_mtime_ns))
        if settled_ns or os.stat("a.bmp").st_ctime_ns != before.st_ctime_ns:  # noqa: PTH116
            break
    assert READER.read(["a.bmp"]).vectors["a.bmp"] == [1]


def test_each_failure_has_its_reason(tmp_path):
    for name in ("bad.png", "same.png"):
        (tmp_path / name).write_text("words")
    os.mkfifo("pipe.png")
    failures = READER.read(
        ["gone.png", "bad.png", "same.png", "pipe.png", grey("ok.png", 1)]
    ).failures
    assert {path: str(reason) for path, reason in failures.items()} == {
        "gone.png": "is missing",
        "bad.png": "is not a readable picture",
        "same.png": "is not a readable picture",
        "pipe.png": "is not a file",
    }


def test_a_file_past_a_limit_can_stop_the_whole_read():
    paths = [grey("small.png", 1), grey("large.png", 1, side=11)]
    with pytest.raises(FoldwiseError, match=r"large.png is 11 x 11 pixels.*raise max_pixels"):
        replace(READER, refuse_large=True).read(paths)


def test_a_damaged_cache_costs_only_time(tmp_path, caplog):
    READER.read([grey("a.png", 255)])
    (tmp_path / ".foldwise/cache/features.db").write_bytes(b"damaged" * 100)
    assert READER.read(["a.png"]).vectors["a.png"] == [1]
    assert "safe to delete" in caplog.text


def test_a_cache_that_is_not_durable_writes_nothing(tmp_path):
    reader = FileReader(DECODER)
    assert [reader.read([grey("a.png", 77, side=7)]).fresh for _ in range(2)] == [1, 0]
    assert not (tmp_path / ".foldwise").exists()
