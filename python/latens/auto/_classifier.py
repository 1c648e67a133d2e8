"""A classifier that chooses, tunes and combines its own models."""

from collections.abc import Mapping
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_array, validate_data

from latens._checks import generator, one_of, thread_count, whole_number
from latens._extras import optional
from latens._persistent import Persistent
from latens._types import Floats, Seed
from latens.auto._predictors import scores
from latens.auto._search import Budget, Leaderboard, Row
from latens.auto._stacking import threshold_for
from latens.auto._tuning import Tuner
from latens.auto._views import Sources, View, apply_view
from latens.metrics._input import labels_of

MOST_CLASSES = 1000
NUMBERS = {"accept_sparse": "csr", "dtype": np.float64, "ensure_all_finite": "allow-nan"}


class Classifier(Persistent, ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Searches scikit-learn's classifiers with Optuna, and combines the best into one.

    It takes any numeric matrix, dense or sparse. NaN in a dense one is a missing value.

    Parameters
    ----------
    time_budget : float or None
        Seconds for the whole fit. With None it runs 30 trials on one thread, and a seed gives the
        same model.
    scoring : {"accuracy", "balanced_accuracy", "f1"}
        What `predict` aims for. "f1" is of the later of two labels, and needs two classes.
    random_state, n_jobs, progress
        As for `latens.topics.LDA`.

    Attributes
    ----------
    classes_ : array
    leaderboard_ : Leaderboard
        The ensemble and then each trial, by log loss out of fold. `weight` marks the members.
    threshold_ : float or None
        With two classes, the probability from which the later is predicted.
    """

    _state: ClassVar[Mapping[str, Any]] = {
        "_classes": list,
        "_views": dict,
        "_members": list,
        "_biases": "C",
        "_class_shares": "C",
        "_trials": list,
        "threshold_": float | None,
    }
    _optional_state: ClassVar[tuple[str, ...]] = ("n_features_in_", "feature_names_in_")

    _classes: list[Any]
    _views: dict[str, View]
    _members: list[dict[str, Any]]
    _biases: Floats
    _class_shares: Floats
    _trials: list[Row]
    threshold_: float | None

    def __init__(
        self,
        time_budget: float | None = 60,
        random_state: Seed = None,
        *,
        scoring: Literal["accuracy", "balanced_accuracy", "f1"] = "accuracy",
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> None:
        self.time_budget = time_budget
        self.random_state = random_state
        self.scoring = scoring
        self.n_jobs = n_jobs
        self.progress = progress

    def fit(self, X: Any, y: Any) -> Self:
        """Search, and fit the chosen models to all of `X`."""
        budget = Budget(self.time_budget)
        numbers = _as_numbers(check_array(X, **NUMBERS))
        kinds = [
            "logistic regression",
            "extra trees",
            "boosted trees",
            "random forest",
            "neural network",
        ]
        choices = [(kind, "numbers") for kind in kinds]
        if not isinstance(numbers, np.ndarray):
            kinds = ["naive Bayes"] * bool(numbers.min() >= 0) + [
                "linear SVM",
                "logistic regression",
            ]
            choices = [(kind, view) for view in ("numbers", "columns") for kind in kinds]
        found = self._search({"numbers": numbers}, y, choices, budget)
        validate_data(self, X, skip_check_array=True)
        self.__dict__.update(found)
        return self

    def predict_proba(self, X: Any) -> Floats:
        """Calibrated probabilities, with a column for each of `classes_`."""
        self._require_fit()
        sources = self._sources(X)
        is_empty = not next(iter(sources.values())).shape[0]
        return np.empty((0, len(self._classes))) if is_empty else self._probabilities(sources)

    def predict(self, X: Any) -> NDArray[Any]:
        """The class of each row."""
        chosen = self.decide(self.predict_proba(X))
        return self.classes_[chosen]

    def decide(self, chances: Floats) -> NDArray[np.intp]:
        """The positions in `classes_` that `predict` gives for these probabilities."""
        if self.threshold_ is not None:
            return (chances[:, 1] >= self.threshold_).astype(np.intp)
        is_balanced = self.scoring == "balanced_accuracy"
        return np.asarray((chances / self._class_shares if is_balanced else chances).argmax(axis=1))

    @property
    def classes_(self) -> NDArray[Any]:
        return np.array(self._classes)

    @property
    def leaderboard_(self) -> Leaderboard:
        return Leaderboard(self._trials)

    def _sources(self, X: Any) -> Sources:
        return {"numbers": _as_numbers(validate_data(self, X, reset=False, **NUMBERS))}

    def _probabilities(self, sources: Sources) -> Floats:
        features = {name: apply_view(view, sources) for name, view in self._views.items()}
        parts = (m["weight"] * scores(m["predictor"], features[m["view"]]) for m in self._members)
        return np.asarray(softmax(sum(parts) + self._biases, axis=1))

    def _search(
        self, sources: Sources, y: Any, choices: list[tuple[str, str]], budget: Budget
    ) -> dict[str, Any]:
        """The fitted attributes, so that a fit that fails leaves the previous one whole."""
        optional("optuna", "latens[auto]")
        scoring = one_of("scoring", self.scoring, ("accuracy", "balanced_accuracy", "f1"))
        labels, rows = labels_of("y", y), next(iter(sources.values())).shape[0]
        if labels.shape != (rows,):
            raise ValueError(
                f"y has the shape {labels.shape}. Give one label for each of {rows} rows."
            )
        if labels.dtype.kind not in "biufUO":
            raise TypeError(f"y has the type {labels.dtype}. Give numbers or strings.")
        classes, numbered, sizes = np.unique(labels, return_inverse=True, return_counts=True)
        if len(classes) > MOST_CLASSES or (scoring == "f1" and len(classes) > 2):
            most = 2 if scoring == "f1" else MOST_CLASSES
            raise ValueError(
                f"y has {len(classes):,} classes, and scoring={scoring!r} takes {most:,}."
            )
        tuner = Tuner(
            sources, numbered, budget, generator(self.random_state), thread_count(self.n_jobs)
        )
        outcome, threshold = tuner.run(choices, self.progress), None
        if len(classes) == 2:
            threshold = threshold_for(
                scoring, numbered[outcome.is_scored], softmax(outcome.scores, axis=1)[:, 1]
            )
        return {
            "_classes": classes.tolist(),
            "_views": outcome.views,
            "_members": outcome.members,
            "_biases": outcome.biases,
            "_class_shares": sizes / rows,
            "_trials": list(outcome.leaderboard),
            "threshold_": threshold,
        }

    def _probe(self) -> Sources:
        return {
            "numbers": np.zeros((1, whole_number("n_features_in_", self.n_features_in_, 1, 2**31)))
        }

    def _check_state(self) -> None:
        super()._check_state()
        chances = self._probabilities(self._probe())
        if chances.shape != (1, len(self._classes)) or not np.isfinite(chances).all():
            raise ValueError("its members do not give a probability for each class")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = True
        return tags


def _as_numbers(X: Any) -> Any:
    if isinstance(X, np.ndarray):
        return X
    if np.isnan(X.data).any():
        raise ValueError("X is sparse and has NaN. Make it dense, or fill in what is missing.")
    # liblinear takes only 32-bit indices, which this constructor chooses where it can.
    return sparse.csr_matrix((X.data, X.indices, X.indptr), X.shape)
