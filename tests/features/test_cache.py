import time
from pathlib import Path

import pytest
from PIL import Image
from support.features import dataset_of

from foldwise.features import cache, read_media
from foldwise.features.cache import Cache

DISK = Cache(durable=True)
FILE = Path(".foldwise/cache/features.db")
MEGABYTE = 2**20


@pytest.fixture
def wait_days(monkeypatch):
    """Moves the clock on, beside a cache that may hold 2.5 MB."""
    monkeypatch.setattr(cache, "_DISK_BYTES", 2.5 * MEGABYTE)

    def wait(days):
        now = time.time_ns
        monkeypatch.setattr(time, "time_ns", lambda: now() + days * 86_400 * 10**9)

    return wait


def megabyte_of(name):
    return {f"{name} {n}".encode(): bytes([n % 256]) * 2000 for n in range(500)}


def held(name):
    return len(DISK.get(megabyte_of(name)))


def test_the_entries_unused_for_longest_go_first(wait_days):
    for name in "abcd":
        DISK.put(megabyte_of(name))
        wait_days(3)
    assert DISK.get(megabyte_of("a")) == megabyte_of("a")
    wait_days(3)
    DISK.trim()
    assert FILE.stat().st_size <= 2.5 * MEGABYTE
    assert [held(name) for name in "abd"] == [500, 0, 500]


def test_what_was_used_in_the_last_day_stays_whatever_its_size(wait_days):
    for name in "abcd":
        DISK.put(megabyte_of(name))
    wait_days(1)
    DISK.trim()
    assert [held(name) for name in "abcd"] == [500] * 4


def test_training_trims_the_cache_and_a_served_model_does_not(wait_days):
    for name in "abcd":
        DISK.put(megabyte_of(name))
    wait_days(3)
    Cache().trim()
    assert FILE.stat().st_size > 3.5 * MEGABYTE
    for n in range(12):
        (folder := Path("photos", "ab"[n % 2])).mkdir(parents=True, exist_ok=True)
        Image.new("L", (4, 4), n).save(folder / f"{n}.png")
    read_media(*dataset_of(None, {"sources": "photos", "target": "label"}))
    assert FILE.stat().st_size <= 2.5 * MEGABYTE
