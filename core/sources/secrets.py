"""Filling credentials in, and keeping them out of everything that is shown or stored."""

import os
import re
from collections.abc import Callable
from typing import Any
from urllib.parse import quote, unquote

from foldwise.schemas.errors import FoldwiseError
from foldwise.schemas.recipe import Recipe

SecretReader = Callable[[str], str]

HIDDEN = "***"
_PLACEHOLDER = re.compile(r"\$\{(secret:)?([\w-]+)\}")
_SECRET_NAME = r"pass|pwd|secret|token|credential|signature|auth|cookie|key|\bsig\b"
# The last @ ends the password, which people type with @, / and # unescaped.
_URL_PASSWORD = re.compile(r"(://(?:\$\{[^}\s]*\}|[^\s:/$])*+:)(?!\d{1,5}/)(\S+)(?=@)")
_URL_TOKEN = re.compile(r"(https?://)([^\s:/@]+)(?=@)")
_URL_PARAMETER = re.compile(
    rf"([?&;](?:[\w.-]{{0,30}}(?:{_SECRET_NAME})[\w.-]{{0,30}})=)([^&;\s]+)", re.I
)
_IN_URLS = (_URL_PASSWORD, _URL_TOKEN, _URL_PARAMETER)
_SHORTEST_SECRET = 4

# Libraries quote what they were given, so every secret that this process has met is remembered.
_met: set[str] = set()


def expand(value: Any, secret: SecretReader | None = None) -> Any:
    """Text, or a mapping of it, with `${VARIABLE}` and `${secret:block}` filled in."""
    if isinstance(value, dict):
        filled = {key: expand(item, secret) for key, item in value.items()}
        for key, item in filled.items():
            if isinstance(item, str) and re.search(_SECRET_NAME, key, re.I):
                _remember(item)
        return filled
    if not isinstance(value, str):
        return value

    def fill(match: re.Match[str]) -> str:
        found = _look_up(match[2], secret if match[1] else None, bool(match[1]))
        is_password = bool(re.search(r"://[^/@]*:$", value[: match.start()]))
        is_password &= value[match.end() :].startswith("@")
        if match[1] or is_password or re.search(_SECRET_NAME, match[2], re.I):
            _remember(found)
        return quote(found, safe="") if is_password else found

    text = _PLACEHOLDER.sub(fill, value)
    for pattern in _IN_URLS:
        for match in pattern.finditer(text):
            _remember(match[2])
    return text


def _look_up(name: str, secret: SecretReader | None, is_block: bool) -> str:
    if secret is not None:
        return secret(name)
    if is_block:
        raise FoldwiseError(f"the secret block '{name}' can only be read within a Prefect flow.")
    if name not in os.environ:
        raise FoldwiseError(f"the environment variable {name} is not set.")
    return os.environ[name]


def _remember(value: str) -> None:
    if len(value) >= _SHORTEST_SECRET:
        _met.update((value, unquote(value), quote(value, safe="")))


def redact(text: str) -> str:
    """The text without passwords or tokens."""
    text = _hide_in_urls(text, HIDDEN)
    for known in sorted(_met, key=len, reverse=True):
        text = text.replace(known, HIDDEN)
    return text


def _hide_in_urls(text: str, stand_in: str) -> str:
    def hide(match: re.Match[str]) -> str:
        return match[0] if _PLACEHOLDER.fullmatch(match[2]) else match[1] + stand_in

    for pattern in _IN_URLS:
        text = pattern.sub(hide, text)
    return text


def redacted_recipe(recipe: Recipe) -> dict[str, Any]:
    """What the recipe sets. A typed secret gives way to a variable that can supply it again."""
    settings = recipe.model_dump(mode="json", exclude_unset=True, by_alias=True, fallback=repr)
    sources = {name: _hidden(spec, name) for name, spec in settings["sources"].items()}
    return _hidden(settings, "") | {"sources": sources}


def _hidden(value: Any, owner: str, key: str = "", by_key: bool = False) -> Any:
    if isinstance(value, dict):
        by_key = by_key or key in ("storage", "client")
        return {name: _hidden(item, owner, name, by_key) for name, item in value.items()}
    if isinstance(value, list):
        return [_hidden(item, owner, key, by_key) for item in value]
    if not isinstance(value, str):
        return value
    if by_key and re.search(_SECRET_NAME, key, re.I) and not _PLACEHOLDER.search(value):
        return _variable(owner, key)
    return _hide_in_urls(value, _variable(owner, "password")) if "://" in value else value


def _variable(*words: str) -> str:
    return "${" + re.sub(r"\W+", "_", " ".join(("foldwise", *words)), flags=re.A).upper() + "}"
