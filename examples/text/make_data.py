"""Exports docstrings of Python's standard library, each with the package that it belongs to.

The text is the Python Software Foundation's, under the PSF licence.
"""

import ast
import csv
import sysconfig
from collections.abc import Iterator
from pathlib import Path

PACKAGES = ["asyncio", "email", "importlib", "logging", "multiprocessing", "unittest", "xml"]


def summaries(package: str) -> Iterator[str]:
    for file in sorted(Path(sysconfig.get_path("stdlib"), package).rglob("*.py")):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.FunctionDef | ast.ClassDef) and (
                text := ast.get_docstring(node)
            ):
                yield " ".join(text.split("\n\n")[0].split())


(folder := Path(__file__).parent / "data").mkdir(exist_ok=True)
with (folder / "docstrings.csv").open("w", newline="", encoding="utf-8") as output:
    rows = {text: package for package in PACKAGES for text in summaries(package)}
    csv.writer(output).writerows([("docstring", "package"), *rows.items()])
