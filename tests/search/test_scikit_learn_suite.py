import os
import re
import subprocess
import sys
from pathlib import Path


def test_the_search_tests_inside_scikit_learn_pass_with_our_class(tmp_path):
    command = [sys.executable, "-m", "pytest", "-q", "--disable-warnings", "--tb=short"]
    command += ["-p", "support.search_swap", "-p", "no:cacheprovider"]
    command += ["--pyargs", "sklearn.model_selection.tests.test_search"]
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[1])}
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-4000:]
    assert int(re.search(r"(\d+) passed", done.stdout)[1]) >= 90
