import subprocess
import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_every_package_goes_into_the_wheel():
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]
    present = {
        ".".join([name, *module.parent.relative_to(ROOT / folder).parts])
        for name, folder in settings["package-dir"].items()
        for module in (ROOT / folder).rglob("*.py")
    }
    assert set(settings["packages"]) == present


def test_importing_the_package_and_its_command_loads_nothing_heavy():
    code = "import sys, foldwise, foldwise.cli; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "pandas", "sklearn", "prefect", "mlflow"} & set(loaded)
