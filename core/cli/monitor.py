"""foldwise monitor"""

from foldwise.cli.options import Overrides
from foldwise.cli.output import print_json, print_table

_COLUMNS_SHOWN = 15


def monitor(
    model: str, data: str | None = None, /, *, overrides: Overrides = (), json: bool = False
) -> None:
    """Compare new rows with the training data and, given labels, measure performance.

    Parameters
    ----------
    model
        A run id, a recipe's name or file (its champion), or an MLflow URI.
    data
        The new rows: a file, folder, glob or URL. Default: the recipe's monitor.source.
    overrides
        A recipe setting, such as sources.data.sheet=2 for the new rows. May be repeated.
    json
        Print the result as one JSON object.
    """
    from foldwise.services import batch

    run_id, findings = batch.monitor(model, data, overrides)
    if json:
        print_json({"run_id": run_id, **findings.summary()})
        return
    print(f"\n{findings.rows:,} rows. The largest changes:")
    shown = findings.drift.drop(columns="p_value").head(_COLUMNS_SHOWN).round(3)
    print_table(list(shown), shown.to_numpy())
    if findings.performance:
        print(f"\nOn {findings.labelled_rows:,} labelled rows:")
        print_table(["metric", "value"], findings.performance.items())
    print("\n" + ("\n".join(f"Alert: {alert}" for alert in findings.alerts) or "No drift found."))
    print(f"Run: {run_id}")
