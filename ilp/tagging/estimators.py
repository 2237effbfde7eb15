"""A scikit-learn classifier with `partial_fit`, as a tagger's classifier."""

from typing import Any

import numpy as np

from ilp.tagging.features import Hashes
from ilp.tagging.winnow import Classifier, Labels, State, Winnow
from prolog.errors import SortalError, check_choice
from prolog.interning import Floats
from prolog.support.extras import needing

BITS = 18
NETWORK_BITS = 12  # A network has a weight for each feature and hidden unit, in each class's copy.


def classifier_for(given: Any) -> Classifier:
    """A classifier from itself, from an estimator, or from the name of either."""
    if isinstance(given, str):
        return Winnow() if given.lower() == "winnow" else Estimators(_named(given)())
    if hasattr(given, "partial_fit"):
        return Estimators(given)
    if not hasattr(given, "log_odds"):
        cause = f"{type(given).__name__} cannot learn one document at a time"
        raise SortalError(cause, remedy="Use a classifier that has partial_fit.")
    classifier: Classifier = given
    return classifier


def _named(name: str) -> Any:
    """Only scikit-learn's own classes are ever found by a name, which may come from a file."""
    with needing("sklearn", f"a classifier other than winnow, such as {name},"):
        from sklearn import linear_model, naive_bayes, neural_network

    every = (
        getattr(module, own)
        for module in (linear_model, naive_bayes, neural_network)
        for own in module.__all__
        if own.endswith(("Classifier", "NB", "Perceptron"))
    )
    known = {kind.__name__: kind for kind in every if hasattr(kind, "partial_fit")}
    check_choice("incremental classifier", name, ["winnow", *known])
    return known[name]


class Estimators:
    """A copy of the estimator for each class, as `partial_fit` allows no new class later."""

    def __init__(self, estimator: Any, bits: int | None = None) -> None:
        self.estimator = estimator
        self.bits = bits or (NETWORK_BITS if hasattr(estimator, "hidden_layer_sizes") else BITS)
        self.fitted: dict[int, Any] = {}

    def log_odds(self, features: Hashes, classes: int) -> Floats:
        matrix, odds = self._matrix(features), np.full((len(features), classes), -np.inf)
        for number, estimator in self.fitted.items():
            if hasattr(estimator, "decision_function"):
                odds[:, number] = estimator.decision_function(matrix)
            else:
                against, chance = np.maximum(estimator.predict_proba(matrix), 1e-300).T
                odds[:, number] = np.log(chance / against)
        return odds

    def learn(self, features: Hashes, labels: Labels) -> int:
        matrix = self._matrix(features)
        for number in np.flatnonzero(labels.any(axis=0)).tolist():
            known = labels[:, number] != 0
            self._partial_fit(
                number, matrix if known.all() else matrix[known], labels[known, number]
            )
        return len(features)

    def untrained(self) -> "Estimators":
        return Estimators(self.estimator, self.bits)

    def state(self) -> State:
        """Of each estimator, the attributes that are plain data."""
        settings = self.estimator.get_params(deep=False)
        if odd := [name for name, value in settings.items() if not _is_plain(value)]:
            cause = f"the classifier cannot be saved, as its {odd[0]} is not plain data"
            raise SortalError(cause, remedy="Give it a number or a name.")
        fitted = {
            str(number): {name: value for name, value in vars(each).items() if _is_plain(value)}
            for number, each in self.fitted.items()
        }
        return {"settings": settings, "bits": self.bits, "fitted": fitted}

    def restore(self, state: State) -> None:
        """Fit each estimator on dummy data to create its internals, then set its attributes."""
        self.estimator = type(self.estimator)(**state["settings"])
        self.bits, self.fitted = state["bits"], {}
        dummy = self._matrix(np.array([[1 << 31], [1 << 30]], np.uint32))
        for number, attributes in state["fitted"].items():
            self._partial_fit(int(number), dummy, np.array([-1, 1], np.int8))
            vars(self.fitted[int(number)]).update(attributes)

    def _partial_fit(self, number: int, matrix: Any, labels: Labels) -> None:
        from sklearn.base import clone

        estimator = self.fitted.get(number) or clone(self.estimator)
        if getattr(estimator, "random_state", 0) is None:
            estimator.random_state = 0
        try:
            self.fitted[number] = estimator.partial_fit(matrix, labels, classes=[-1, 1])
        except (TypeError, ValueError) as error:
            cause = f"{type(estimator).__name__} cannot learn from sparse features: {error}"
            raise SortalError(cause, remedy="Use another, such as SGDClassifier.") from error

    def _matrix(self, features: Hashes) -> Any:
        from scipy.sparse import csr_matrix

        columns = (features[features != 0] >> (32 - self.bits)).astype(np.int32)
        rows = np.append(0, np.count_nonzero(features, axis=1).cumsum())
        shape = len(features), 1 << self.bits
        return csr_matrix((np.ones(len(columns)), columns, rows), shape=shape)


def _is_plain(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return all(map(_is_plain, value))
    if isinstance(value, dict):
        return all(isinstance(key, str) and _is_plain(each) for key, each in value.items())
    if isinstance(value, np.ndarray | np.generic):
        return value.dtype.kind in "biuf"
    return value is None or isinstance(value, str | int | float)
