"""Sentences as vectors, from a pretrained ONNX model."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from foldwise.features.cache import Cache, key_of
from foldwise.features.files import file_digest
from foldwise.features.parallel import map_batches
from foldwise.schemas.errors import FoldwiseError, import_extra

_WEIGHTS = ("onnx/model.onnx", "model.onnx")
_TOKENIZER = "tokenizer.json"
_POOLING = "1_Pooling/config.json"
_SETTINGS = "sentence_bert_config.json"
MOST_TOKENS = 256
_CHARACTERS_PER_TOKEN = 20  # a generous bound, so that a long text is not tokenised whole
_FIELDS = {"input_ids": "ids", "attention_mask": "attention_mask", "token_type_ids": "type_ids"}


@dataclass(frozen=True)
class SentenceModel:
    weights: Path
    folder: Path
    digest: bytes  # of the weights, the tokenizer and the pooling
    most_tokens: int

    def embed(
        self, texts: Iterable[str], cache: Cache, workers: int | None = None
    ) -> dict[str, np.ndarray]:
        """A vector of length one for each distinct text."""
        keys = {text: key_of(self.digest, self.most_tokens, text) for text in texts}
        known = cache.get(keys.values())
        unknown = [text for text, key in keys.items() if key not in known]
        if unknown:
            runner = _runner(self)
            unknown.sort(key=runner.length)  # like lengths in a batch need no padding
            for vectors in map_batches(runner.run, unknown, doing="Embedding", workers=workers):
                entries = {keys[text]: vector.tobytes() for text, vector in vectors.items()}
                cache.put(entries)
                known |= entries
        return {text: np.frombuffer(known[key], np.float32) for text, key in keys.items()}


def find_model(name: str, *, durable: bool = False) -> SentenceModel:
    """The model in a folder, or with this name on Hugging Face."""
    folder = Path(name) if Path(name).is_absolute() else _download(name)
    weights = _weights_in(folder)
    if weights is None:
        raise FoldwiseError(
            f"The sentence model '{name}' needs {_TOKENIZER} and {' or '.join(_WEIGHTS)}. "
            "Choose one that has ONNX weights, such as Xenova/all-MiniLM-L6-v2."
        )
    files = [path for path in (weights, folder / _TOKENIZER, folder / _POOLING) if path.is_file()]
    digests = [file_digest(str(file), Cache(durable)) for file in files]
    return SentenceModel(weights, folder, key_of(digests), _most_tokens(folder))


def _most_tokens(folder: Path) -> int:
    """A model gives poorer vectors for texts longer than those that it was trained on."""
    return min(_setting(folder / _SETTINGS, "max_seq_length") or MOST_TOKENS, MOST_TOKENS)


def _setting(file: Path, name: str) -> Any:
    try:
        return json.loads(file.read_bytes()).get(name) if file.is_file() else None
    except ValueError as error:
        raise FoldwiseError(f"{file} is not JSON ({error}). Fetch it again.") from error


def _weights_in(folder: Path) -> Path | None:
    present = (folder / name for name in _WEIGHTS if (folder / name).is_file())
    return next(present, None) if (folder / _TOKENIZER).is_file() else None


@lru_cache
def _download(name: str) -> Path:
    hub = import_extra("huggingface_hub", "embeddings")
    try:
        held = hub.try_to_load_from_cache(name, _TOKENIZER)
        if isinstance(held, str) and _weights_in(Path(held).parent):
            return Path(held).parent
        weights = [f"{file}{data}" for file in _WEIGHTS for data in ("", "_data")]
        files = [_TOKENIZER, _POOLING, _SETTINGS, *weights]
        return Path(hub.snapshot_download(name, allow_patterns=files))
    except (OSError, ValueError) as error:
        raise FoldwiseError(
            f"The sentence model '{name}' is not a folder and could not be fetched from Hugging "
            f"Face ({type(error).__name__}). Check the name and the connection, or give a folder."
        ) from error


class _Runner:
    def __init__(self, model: SentenceModel) -> None:
        self._model = model
        self._most_characters = _CHARACTERS_PER_TOKEN * model.most_tokens
        self._pools_first_token = _setting(model.folder / _POOLING, "pooling_mode_cls_token")
        self._tokenizer, self._session = self._load_tokenizer(), self._load_session()

    def length(self, text: str) -> int:
        return len(self._tokenizer.encode(text[: self._most_characters]))

    def run(self, texts: Sequence[str]) -> dict[str, np.ndarray]:
        encoded = self._tokenizer.encode_batch([text[: self._most_characters] for text in texts])
        fields = {
            k: np.array([getattr(e, f) for e in encoded], np.int64) for k, f in _FIELDS.items()
        }
        feed = {given.name: fields[given.name] for given in self._session.get_inputs()}
        vectors = self._session.run(None, feed)[0].astype(np.float32)
        if vectors.ndim == 3:  # one vector for each token
            real = fields["attention_mask"][:, :, None].astype(bool)
            vectors = vectors[:, 0] if self._pools_first_token else vectors.sum(axis=1, where=real)
        return dict(zip(texts, vectors / np.linalg.norm(vectors, axis=1)[:, None], strict=True))

    def _load_tokenizer(self) -> Any:
        tokenizers = import_extra("tokenizers", "embeddings")
        path = self._model.folder / _TOKENIZER
        try:
            tokenizer = tokenizers.Tokenizer.from_file(path)
            tokenizer.truncation = tokenizers.Truncation(self._model.most_tokens)
            tokenizer.padding = tokenizers.Padding()
            return tokenizer.compile()
        except ValueError as error:
            raise FoldwiseError(f"{path} is not a tokenizer ({error}). Fetch it again.") from error

    def _load_session(self) -> Any:
        runtime = import_extra("onnxruntime", "embeddings")
        runtime.disable_telemetry_events()
        options = runtime.SessionOptions()
        options.intra_op_num_threads = 1  # batches run side by side
        errors, path = runtime.capi.onnxruntime_pybind11_state, self._model.weights
        try:
            session = runtime.InferenceSession(path, options, ["CPUExecutionProvider"])
        except (errors.Fail, errors.InvalidProtobuf, errors.InvalidArgument) as error:
            raise FoldwiseError(f"{path} is not a usable ONNX model. Fetch it again.") from error
        if odd := [given.name for given in session.get_inputs() if given.name not in _FIELDS]:
            raise FoldwiseError(f"{path} is not a sentence model: it asks for '{odd[0]}'.")
        return session


_runner = lru_cache(maxsize=2)(_Runner)
