"""foldwise rerun"""

from foldwise.cli.output import print_json
from foldwise.cli.train import print_result


def rerun(run_id: str, /, *, json: bool = False) -> None:
    """Repeat a run from its stored recipe, and say whether data and result are the same.

    Parameters
    ----------
    run_id
        The MLflow run to repeat.
    json
        Print the result as one JSON object.
    """
    from foldwise.services.session import session

    with session("foldwise.flows.train"):
        from foldwise.flows.train import train_now
        from foldwise.tracking.repeating import compare, stored_recipe

        result = train_now(stored_recipe(run_id))
        sameness = compare(run_id, result)
    if json:
        print_json(result.summary() | vars(sameness))
    else:
        print_result(result)
        print(f"\n{sameness}")
