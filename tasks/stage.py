"""What makes a plain function a stage: a timed Prefect task."""

import time
from collections.abc import Callable, Iterable, Iterator
from functools import partial, wraps
from typing import Any, ParamSpec, TypeVar

from prefect import task
from prefect.cache_policies import NO_CACHE

from foldwise.schemas.errors import FoldwiseError
from foldwise.tasks.progress import progress

P = ParamSpec("P")
R = TypeVar("R")


class Sealed:
    """Hides a value from Prefect, which would walk through all of it in search of futures."""

    def __init__(self, value: Any) -> None:
        self.value = value


def stage(done: float) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """Make a task of a function. `done` is the share of its flow, in percent, that ends with it."""

    def decorate(function: Callable[P, R]) -> Callable[P, R]:
        name = function.__name__

        # Caching would hash, and persisting would write, every table that passes between stages.
        @task(name=name, task_run_name="{label}", cache_policy=NO_CACHE, persist_result=False)
        def run(label: str, work: Sealed) -> Sealed:
            return Sealed(_timed(name, work.value, done))

        @wraps(function)
        def call(*args: P.args, **kwargs: P.kwargs) -> R:
            results = progress().results
            label = f"{name} {args[0]}" if isinstance(args[0], str) else name
            # The stages whose results it takes become its parents in the UI's graph.
            parents = [results[id(each)] for each in _parts(args) if id(each) in results]
            work = Sealed(partial(function, *args, **kwargs))
            result = run(label, work, wait_for=parents)
            if result.value is not None:
                results[id(result.value)] = result
            return result.value

        return call

    return decorate


def _timed(name: str, work: Callable[[], R], done: float) -> R:
    current, start = progress(), time.perf_counter()
    try:
        result = work()
    except FoldwiseError as error:
        # Prefect logs the chain of causes, and a driver's message may quote a password.
        raise error from None
    current.seconds[name] = round(current.seconds.get(name, 0) + time.perf_counter() - start, 3)
    current.show(done)
    return result


def _parts(arguments: Iterable[Any]) -> Iterator[Any]:
    for argument in arguments:
        if isinstance(argument, dict):
            yield from argument.values()
        else:
            yield from argument if isinstance(argument, list) else [argument]
