"""Copying URLs and object stores to local files, through fsspec."""

import glob
import tempfile
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import fsspec

from foldwise.schemas.errors import FoldwiseError, import_extra
from foldwise.sources.reading.files import File, is_table
from foldwise.sources.reading.retry import PassingFault
from foldwise.sources.secrets import redact

_PASSING_STATUSES = (408, 429, 500, 502, 503, 504)
_PATIENCE_SECONDS = 60


def downloaded(url: str, options: dict[str, Any], scratch: Path) -> list[File]:
    web = url.startswith(("http://", "https://"))
    faults: tuple[type[Exception], ...] = (OSError,)
    if web:
        aiohttp = import_extra("aiohttp", "remote")
        faults += (aiohttp.ClientError,)
        # The default limit is on the whole transfer, which a large file would pass.
        timeout = aiohttp.ClientTimeout(sock_connect=_PATIENCE_SECONDS, sock_read=_PATIENCE_SECONDS)
        options = {"client_kwargs": {"timeout": timeout}, **options}

    try:
        system, path = fsspec.core.url_to_fs(url, **options)
        name = unquote(urlsplit(url).path).rpartition("/")[2]
        found = {path: name} if web else _listed(system, path)
        return [File(_copy(system, remote, scratch), name) for remote, name in found.items()]
    except (ImportError, ValueError, TypeError) as error:
        raise FoldwiseError(f"it cannot be opened: {error}") from None
    except faults as error:
        raise _classified(error) from None


def _listed(system: Any, path: str) -> dict[str, str]:
    if glob.has_magic(path):
        paths = [found for found in system.glob(path) if system.isfile(found)]
    elif system.isdir(path):
        paths = [found for found in system.find(path) if is_table(found[len(path) :].strip("/"))]
    else:
        return {path: path.rpartition("/")[2]}
    if not paths:
        raise FileNotFoundError(path)
    return {found: found.lstrip("/") for found in sorted(paths)}


def _copy(system: Any, remote: str, scratch: Path) -> Path:
    path = Path(tempfile.mkdtemp(dir=scratch)) / "download"
    system.get_file(remote, str(path))
    return path


def _classified(error: Exception) -> Exception:
    status = getattr(error, "status", None)
    if isinstance(error, FileNotFoundError):
        return FoldwiseError("nothing was found there.")
    if isinstance(error, PermissionError) or status in (401, 403):
        return FoldwiseError("access was refused. Check the credentials.")
    if status is not None and status not in _PASSING_STATUSES:
        return FoldwiseError(f"the server answered with status {status}.")
    return PassingFault(
        f"status {status}" if status else redact(str(error) or type(error).__name__)
    )
