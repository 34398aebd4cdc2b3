"""How text, media and time series become columns."""

from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from foldwise.schemas.section import Many, Section

MEDIA_SUFFIXES = {
    "image": (".png", ".jpg", ".jpeg", ".gif", ".bmp", ".tif", ".tiff", ".webp", ".ppm", ".pgm"),
    "audio": (".wav", ".flac", ".ogg", ".opus", ".mp3", ".aif", ".aiff"),
    "video": (".mp4", ".mov", ".m4v", ".mkv", ".webm", ".avi", ".mpg", ".mpeg"),
}

TextMethod = Literal["tfidf", "counts", "word2vec", "embedding"]
Statistic = Literal["mean", "std", "min", "max", "median"]
Components = Literal["auto", "none"] | PositiveInt


class Searchable(Section):
    """Settings in which a list means "search these"."""

    @model_validator(mode="after")
    def _refuse_empty_lists(self) -> Self:
        for name, value in self:
            if value == []:
                raise ValueError(f"{name} is empty. Give a value, or leave the key out.")
        return self


class TextSpec(Searchable):
    method: Many[TextMethod] = ["tfidf"]
    word_ngrams: Many[Annotated[int, Field(ge=0, le=5)]] = [2]
    """The longest run of words that counts as a term; 0 for no words."""
    char_ngrams: Many[Literal["auto"] | Annotated[int, Field(ge=0, le=8)]] = ["auto"]
    """The longest run of characters in a word that is a term. `auto`: 5 in short texts, else 0."""
    max_terms: Many[PositiveInt] = [50_000]
    """The most word terms kept, and the most character terms."""
    dimensions: Many[Annotated[int, Field(ge=1, le=1000)]] = [100]
    """The length of word vectors trained in the fold."""
    vectors: str | None = None
    """A word2vec or GloVe file to use instead of training word vectors."""
    model: Many[str] = ["sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"]
    """A sentence model with ONNX weights: its name on Hugging Face, or a folder."""
    pca: Many[Components] = ["auto"]
    """How many components to keep. `auto` reduces for tree models only."""

    @model_validator(mode="after")
    def _settle_method(self) -> Self:
        implied: dict[str, TextMethod] = {"vectors": "word2vec", "model": "embedding"}
        methods = [method for key, method in implied.items() if key in self.model_fields_set]
        if methods and "method" not in self.model_fields_set:
            self.method = methods
        if {*self.word_ngrams, *self.char_ngrams} == {0}:
            raise ValueError("word_ngrams and char_ngrams are both 0, which leaves no terms.")
        return self


class PixelSpec(Searchable):
    size: Many[Annotated[int, Field(ge=0, le=256)]] = [16]
    """Pictures are scaled to this many pixels a side; 0 for no pixels."""
    color: Many[Literal["rgb", "grey"]] = ["rgb"]
    histogram: Many[Annotated[int, Field(ge=0, le=256)]] = [8]
    """Histogram bins for each channel; 0 for none."""
    pca: Many[Components] = ["auto"]
    """How many components to keep. `auto` reduces for tree models only."""
    max_pixels: PositiveInt = 64_000_000
    """A larger picture is refused."""


class ImageSpec(PixelSpec):
    @model_validator(mode="after")
    def _check_something_is_left(self) -> Self:
        if 0 in self.size and 0 in self.histogram:
            raise ValueError("size and histogram are both 0, which leaves no features.")
        return self


class AudioSpec(Searchable):
    mfcc: Many[Annotated[int, Field(ge=0, le=23)]] = [13]
    """How many cepstral coefficients; 0 for none."""
    bands: Many[Annotated[int, Field(ge=0, le=64)]] = [8]
    """How many Fourier bands of equal width; 0 for none."""
    segments: Many[Annotated[int, Field(ge=1, le=32)]] = [3]
    """Means are also taken over this many consecutive parts of the sound."""
    sample_rate: Many[Annotated[int, Field(ge=4000, le=192_000)]] = [16_000]
    """Every sound is resampled to this rate."""
    pca: Many[Components] = ["auto"]
    """How many components to keep. `auto` reduces for tree models only."""
    max_seconds: PositiveFloat = 600
    """A longer sound is refused."""

    @model_validator(mode="after")
    def _check_something_is_left(self) -> Self:
        if 0 in self.mfcc and 0 in self.bands:
            raise ValueError("mfcc and bands are both 0, which leaves no features.")
        return self


class VideoSpec(PixelSpec):
    size: Many[Annotated[int, Field(ge=0, le=64)]] = [4]
    """Frames are scaled to this many pixels a side; 0 for no pixels."""
    frames: Many[Annotated[int, Field(ge=3, le=64)]] = [8]
    """How many frames are taken, evenly spaced."""
    max_pixels: PositiveInt = 9_000_000
    """A clip with larger frames is refused."""
    max_seconds: PositiveFloat = 600
    """A longer clip is refused."""


class ColumnFeatures(Section):
    """Per-column settings for text, media and lags."""

    text: TextSpec | None = None
    image: ImageSpec | None = None
    audio: AudioSpec | None = None
    video: VideoSpec | None = None
    media_folder: str | None = None
    """The only folder in which a served model opens this column's files."""
    lags: Many[NonNegativeInt] = []
    """Adds the value this many periods earlier."""
    rolling: Many[Annotated[int, Field(ge=2)]] = []
    """Adds statistics over this many of the latest known periods."""
    statistics: Many[Statistic] = ["mean", "std"]
    """What `rolling` computes."""


class ForecastSpec(Searchable):
    """How rows form time series."""

    horizon: PositiveInt | None = None
    """How many periods ahead each row is predicted."""
    by: Many[str] | None = None
    """The columns that tell one series from another. Default: `split.group`."""
    period: PositiveFloat | str | None = None
    """Such as `1h`, `7 days`, `month` or `business day`. Default: the usual step between rows."""
    change: Many[bool] = [False, True]
    """Whether models predict the change from the last known value."""
