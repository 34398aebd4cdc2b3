import pandas as pd
import pytest
from PIL import Image
from support.features import dataset_of

from foldwise.features import read_media, requirements
from foldwise.features.image import ImageDecoder
from foldwise.schemas.errors import FoldwiseError


@pytest.fixture
def shop(tmp_path):
    """A table in a subfolder that lists ten photos, and a private picture beside it."""
    (tmp_path / "shop/photos").mkdir(parents=True)
    for number in range(10):
        Image.new("L", (8, 8), number).save(f"shop/photos/{number}.png")
    Image.new("L", (8, 8), 99).save("shop/private.png")
    table = {"photo": [f"photos/{n}.png" for n in range(10)], "price": [n + 0.5 for n in range(10)]}
    pd.DataFrame(table).to_csv("shop/table.csv", index=False)
    return tmp_path / "shop"


def read(**photo):
    settings = {"sources": "shop/table.csv", "target": "price", "columns": {"photo": photo}}
    return read_media(*dataset_of(None, settings))


def opened(media, cells, confined=True):
    frame, problem = media.open(pd.DataFrame({"photo": cells}, dtype="str"), confined=confined)
    assert (frame["photo"].notna() == problem.isna())[pd.notna(cells)].all()
    return frame["photo"].notna().tolist()


def test_missing_and_corrupt_files_are_counted_by_name_and_keep_their_rows(shop):
    (shop / "photos/3.png").unlink()
    (shop / "photos/7.png").write_text("words")
    dataset, _ = read()
    assert dataset.frame["photo"].isna().tolist() == [n in (3, 7) for n in range(10)]
    [notice] = [notice.en for notice in dataset.notices if notice.serious]
    assert all(part in notice for part in ("2 of 10", "3.png", "7.png"))


def test_most_files_missing_is_an_error(shop):
    for number in range(6):
        (shop / f"photos/{number}.png").unlink()
    with pytest.raises(FoldwiseError, match=r"6 of the 10 files in 'photo'.*0\.png is missing"):
        read()


def test_a_limit_stops_training_but_only_its_own_row_in_scoring(shop):
    with pytest.raises(FoldwiseError, match="over the limit of 63"):
        read(image={"max_pixels": 63})
    Image.new("L", (9, 9)).save(shop / "photos/large.png")
    assert opened(read(image={"max_pixels": 64})[1], ["large.png", "1.png"]) == [False, True]


@pytest.mark.parametrize("declared", [{}, {"media_folder": "shop/photos"}])
def test_a_served_model_opens_nothing_outside_the_media_folder(shop, monkeypatch, declared):
    _, media = read(**declared)
    (shop / "photos/link.png").symlink_to(shop / "private.png")
    (shop / "photos-private").mkdir()
    Image.new("L", (8, 8), 98).save(shop / "photos-private/0.png")
    inside = ["0.png", "photos/1.png", str(shop / "photos/2.png")]
    outside = ["private.png", "../private.png", str(shop / "private.png"), "link.png"]
    outside += [str(shop / "photos-private/0.png"), "photos/../private.png"]
    with monkeypatch.context() as patch:
        patch.setattr(ImageDecoder, "open", None)
        assert not any(opened(media, [*outside, "0.png\0", None]))
    assert all(opened(media, inside))
    assert all(opened(media, outside, confined=False))


def test_a_refusal_does_not_tell_whether_the_file_exists(shop):
    cells = pd.DataFrame({"photo": ["../private.png", "../nothing.png"]})
    first, second = read()[1].open(cells, confined=True)[1]
    assert first.replace("private", "nothing") == second


def test_the_server_can_name_another_folder(shop, monkeypatch):
    _, media = read()
    (shop / "photos").rename(shop / "moved")
    monkeypatch.setenv("FOLDWISE_MEDIA_FOLDER", str(shop / "moved"))
    assert opened(media, ["0.png", "../private.png"]) == [True, False]


def test_a_home_folder_is_never_assumed(shop, monkeypatch):
    monkeypatch.setenv("HOME", str(shop / "photos"))
    assert opened(read()[1], [str(shop / "photos/0.png")]) == [False]


def test_requirements_follow_the_columns(shop):
    settings = {"sources": "shop/table.csv", "target": "price"}
    dataset, recipe = dataset_of(None, settings)
    assert requirements(dataset.types | {"note": "text"}, recipe) == ["pillow"]
