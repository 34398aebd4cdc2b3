"""From a column's settings to the encoders that the search tries."""

import re
from collections.abc import Mapping
from dataclasses import fields
from itertools import product
from typing import Any

from foldwise.features.audio import AudioDecoder
from foldwise.features.encoders import MediaEncoder, SentenceEncoder, TermEncoder, WordVectorEncoder
from foldwise.features.image import ImageDecoder
from foldwise.features.video import VideoDecoder
from foldwise.schemas.errors import FoldwiseError
from foldwise.schemas.features import AudioSpec, ImageSpec, Searchable, TextSpec, VideoSpec
from foldwise.schemas.recipe import Recipe
from foldwise.schemas.sources import ColumnType

Variant = tuple[dict[str, Any], Any]  # the searched settings, and an unfitted encoder

SPECS: dict[ColumnType, type[Searchable]] = {
    "text": TextSpec,
    "image": ImageSpec,
    "audio": AudioSpec,
    "video": VideoSpec,
}
DECODERS = {"image": ImageDecoder, "audio": AudioDecoder, "video": VideoDecoder}

# Trees split on one feature at a time, and are slow and weak on thousands of faint ones.
_TREE_COMPONENTS = {"text": 64, "image": 32}
_DISTRIBUTIONS = {
    "image": ["pillow"],
    "audio": ["soundfile"],
    "video": ["av", "pillow"],
    "embedding": ["huggingface-hub", "onnxruntime", "tokenizers"],
}


def variants(
    column: str, kind: ColumnType, recipe: Recipe, *, for_trees: bool = False
) -> list[Variant]:
    spec = _spec(column, kind, recipe)
    found = []
    for searched, chosen in _combinations(spec, ["pca"]):
        automatic = _TREE_COMPONENTS.get(kind) if for_trees else None
        components = {"auto": automatic, "none": None}.get(chosen["pca"], chosen["pca"])
        if isinstance(spec, TextSpec):
            encoders = _text_variants(spec, components, recipe)
        else:
            encoders = _media_variants(spec, kind, components)
        found += [(settings | searched, encoder) for settings, encoder in encoders]
    return found


def choices(kind: ColumnType, column: str, style: str, recipe: Recipe) -> list[Variant]:
    """What the preparation's registry asks for."""
    found = variants(column, kind, recipe, for_trees=style in ("forest", "boosting"))
    return [({f"{column}.{key}": v for key, v in settings.items()}, e) for settings, e in found]


def requirements(types: Mapping[str, ColumnType], recipe: Recipe) -> list[str]:
    """The optional distributions that a model with these columns needs."""
    needs: set[str] = set(types.values())
    for column in (name for name, kind in types.items() if kind == "text"):
        needs.update(_spec(column, "text", recipe).method)
    return sorted({name for need in needs for name in _DISTRIBUTIONS.get(need, ())})


def _spec(column: str, kind: ColumnType, recipe: Recipe) -> Any:
    """A column's settings, which its lags share."""
    own = recipe.columns.get(column) or recipe.columns.get(re.sub(r"_lag\d+$", "", column))
    return getattr(own, kind, None) or SPECS[kind]()


def _media_variants(spec: Searchable, kind: ColumnType, components: int | None) -> list[Variant]:
    decoder = DECODERS[kind]
    return [
        (searched, MediaEncoder(decoder(**chosen), components))
        for searched, chosen in _combinations(spec, [field.name for field in fields(decoder)])
    ]


def _text_variants(spec: TextSpec, components: int | None, recipe: Recipe) -> list[Variant]:
    found = []
    for named, choice in _combinations(spec, ["method"]):
        method = choice["method"]
        for searched, chosen in _combinations(spec, _settings_of(method, spec)):
            if chosen.get("word_ngrams") != 0 or chosen.get("char_ngrams") != 0:
                encoder = _text_encoder(method, chosen | {"components": components}, recipe)
                found.append((named | searched, encoder))
    return found


def _settings_of(method: str, spec: TextSpec) -> list[str]:
    if method == "embedding":
        return ["model"]
    if method == "word2vec":
        return ["vectors" if spec.vectors else "dimensions", "max_terms"]
    return ["word_ngrams", "char_ngrams", "max_terms"]


def _text_encoder(method: str, settings: dict[str, Any], recipe: Recipe) -> Any:
    if method == "embedding":
        return SentenceEncoder(_model_place(settings["model"], recipe), settings["components"])
    if method != "word2vec":
        return TermEncoder(tfidf=method == "tfidf", **settings)
    if "vectors" in settings:
        settings = settings | {"vectors": str(recipe.folder / settings["vectors"])}
    return WordVectorEncoder(**settings)


def _model_place(name: str, recipe: Recipe) -> str:
    """An absolute folder, or a name on Hugging Face."""
    if (folder := recipe.folder / name).is_dir():
        return str(folder.resolve())
    if name.startswith((".", "/")):
        raise FoldwiseError(f"The sentence model's folder {folder} does not exist.")
    return name


def _combinations(spec: Searchable, names: list[str]) -> list[tuple[dict, dict]]:
    """For each combination: the settings that have several values, and all of them."""
    values = {name: getattr(spec, name) for name in names}
    lists = {n: list(dict.fromkeys(v)) if isinstance(v, list) else [v] for n, v in values.items()}
    combinations = [dict(zip(lists, chosen, strict=True)) for chosen in product(*lists.values())]
    return [({n: v for n, v in each.items() if len(lists[n]) > 1}, each) for each in combinations]
