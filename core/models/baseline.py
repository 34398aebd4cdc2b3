"""The constant that every model is compared with."""

from sklearn.dummy import DummyClassifier, DummyRegressor

from foldwise.models.family import EVERY_KIND, Family, Params, Parts, Problem, register


def _build(problem: Problem, params: Params) -> Parts:
    return (), DummyClassifier() if problem.target.n_classes else DummyRegressor()


register(Family("baseline", EVERY_KIND, None, _build, flexibility=-1))
