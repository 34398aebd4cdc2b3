import subprocess
import sys
from pathlib import Path

import pytest
from support.customers import QUICK, customers, write_customers


def test_json_is_the_only_thing_on_stdout(command):
    write_customers("customers.csv")
    result = command("train", "customers.csv", "--target", "spend", *QUICK, "--json").json
    assert (result["kind"], result["metric"]) == ("regression", "rmse")
    assert result["rows"] == {"read": 240, "rejected": 0, "train": 192, "test": 48}
    assert result["best"]["model"] == "linear"
    # The table's noise has a standard deviation of 5.
    assert 4 < result["best"]["cv"] < 6
    assert 3.5 < result["test"]["rmse"] < 6.5
    assert Path(result["artifacts"], "report.html").is_file()
    assert Path(result["model_uri"], "MLmodel").is_file()


def test_the_summary_names_the_kind_the_leak_the_report_and_a_command_that_works(command):
    table = customers()
    table.assign(tax=table["spend"] * 0.21).to_csv("customers.csv", index=False)
    outcome = command("train", "customers.csv", "--target", "spend", "--metric", "mae", *QUICK)
    assert "'spend' is regression" in outcome.err
    assert "Cross-validated mae" in outcome.out
    assert any("Warning" in line and "tax" in line for line in outcome.out.splitlines())
    lines = dict(line.split(":", 1) for line in outcome.out.splitlines() if ":" in line)
    assert Path(lines["Report"].strip()).is_file()
    assert command(*lines["Next"].replace("NEW_DATA", "customers.csv").split()[1:]).status == 0


@pytest.mark.parametrize(
    ("content", "arguments", "message"),
    [
        (None, [], "does not exist"),
        ("", [], "empty"),
        ("x,y\n", [], "empty"),
        ("x,why\n1,2\n3,4\n", [], "no column|'why'"),
        ("x,y\n" + "".join(f"{i},a\n" for i in range(30)), [], "only|one "),
        ("x,y\n1,2.5\n2,3.1\n4,7.3\n", [], "rows"),
        ("x,y\n1,2\n", ["--set", "split.foldz=3"], "Did you mean 'folds'"),
    ],
    ids=["no file", "no bytes", "no rows", "no target", "one class", "few rows", "mistyped key"],
)
def test_bad_input_gets_one_message(command, content, arguments, message):
    if content is not None:
        Path("table.csv").write_text(content)
    outcome = command("train", "table.csv", "--target", "y", *arguments)
    assert (outcome.status, outcome.out) == (1, "")
    assert "Traceback" not in outcome.err
    [error] = [line for line in outcome.err.splitlines() if line.startswith("Error: ")]
    assert any(words in error for words in message.split("|"))


def test_help_loads_nothing_heavy():
    script = (
        "import sys; from foldwise.cli import run; run(['--help']); run(['train', '--help']);"
        "print({'pandas', 'numpy', 'sklearn', 'prefect', 'mlflow', 'pydantic'} & set(sys.modules))"
    )
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    assert "--target" in done.stdout
    assert done.stdout.endswith("set()\n")
