import numpy as np
import pytest
from PIL import Image

from foldwise.features.files import TooLarge, Unreadable
from foldwise.features.image import ImageDecoder

RGB = ImageDecoder(size=2, color="rgb", histogram=0, max_pixels=10**6)
QUARTERS = np.array([[[255, 0, 0], [0, 255, 0]], [[0, 0, 255], [0, 0, 0]]], np.uint8)


def quarters(width=32, height=32):
    return Image.fromarray(QUARTERS).resize((width, height), Image.Resampling.NEAREST)


@pytest.mark.parametrize(
    ("name", "image"),
    [
        ("tiny.png", quarters(2, 2)),
        ("wide.bmp", quarters(300, 20)),
        ("palette.gif", quarters().quantize(4)),
        ("palette.png", quarters().quantize(4)),
        ("large.jpg", quarters(1024, 768)),
        ("cmyk.jpg", quarters(256, 256).convert("CMYK")),
        ("plain.tiff", quarters()),
    ],
)
def test_sizes_formats_and_palettes_give_the_same_pixels(name, image):
    image.save(name)
    assert RGB.decode(name) == pytest.approx(QUARTERS.ravel() / 255, abs=0.03)


@pytest.mark.parametrize("name", ["turned.jpg", "turned.png", "turned.tiff", "turned.webp"])
def test_exif_rotation_is_undone(name):
    exif = Image.Exif()
    exif[0x0112] = 6
    quarters(256, 128).transpose(Image.Transpose.ROTATE_90).save(name, exif=exif)
    assert RGB.decode(name) == pytest.approx(QUARTERS.ravel() / 255, abs=0.04)


def test_transparent_parts_are_white_whatever_colour_they_hide():
    Image.new("RGBA", (4, 4), (200, 0, 0, 0)).save("alpha.png")
    Image.new("LA", (4, 4), (30, 0)).save("grey.png")
    Image.new("P", (4, 4), 0).save("palette.png", transparency=0)
    for name in ("alpha.png", "grey.png", "palette.png"):
        assert (RGB.decode(name) == 1).all()


def test_sixteen_bit_grey_is_scaled_and_not_clipped():
    Image.fromarray(np.full((4, 4), 16384, np.uint16)).save("deep.png")
    assert RGB.decode("deep.png") == pytest.approx(0.25, abs=0.01)


def test_histograms_match_numpy():
    pixels = np.random.default_rng(0).integers(0, 256, (20, 30, 3), np.uint8)
    Image.fromarray(pixels).save("noise.png")
    decoder = ImageDecoder(0, "rgb", 8, 10**6)
    expected = [np.histogram(pixels[..., c], 8, (0, 256))[0] / 600 for c in range(3)]
    assert decoder.decode("noise.png") == pytest.approx(np.ravel(expected))
    assert len(decoder.names()) == 24


def test_grey_weighs_the_channels_as_the_eye_does():
    quarters().save("colours.png")
    grey = ImageDecoder(2, "grey", 0, 10**6).decode("colours.png")
    assert grey == pytest.approx([0.299, 0.587, 0.114, 0], abs=0.005)


def test_the_pixel_limit_needs_only_the_header(tmp_path):
    Image.new("1", (3000, 3000)).save("huge.png")
    (tmp_path / "header.png").write_bytes((tmp_path / "huge.png").read_bytes()[:100])
    with pytest.raises(TooLarge, match="3000 x 3000 pixels, over the limit of 1,000,000"):
        RGB.decode("header.png")


@pytest.mark.parametrize("kept", [0, 20, 400])
def test_a_cut_file_is_unreadable(tmp_path, kept):
    Image.effect_noise((64, 64), 50).save("whole.png")
    (tmp_path / "cut.png").write_bytes((tmp_path / "whole.png").read_bytes()[:kept])
    with pytest.raises(Unreadable):
        RGB.decode("cut.png")
