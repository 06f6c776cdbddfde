"""Choosing rows of a data set, as a scikit-learn estimator."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags, _safe_indexing, check_consistent_length, indexable
from sklearn.utils.validation import check_is_fitted, validate_data

from submod.errors import InputError
from submod.functions.base import Function, check_function
from submod.functions.medoids.function import facility_location
from submod.inputs.metrics import Points
from submod.inputs.points import as_points, as_targets
from submod.inputs.values import as_count
from submod.maximizers.maximize import maximize


class SubsetSelector(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Pick the rows that best represent a data set.

    `fit_resample` returns those rows. `transform` keeps every row, as scikit-learn requires,
    and gives its distances to the chosen ones.

    Args:
        n_exemplars: How many rows to pick, if there are that many.
        metric: Any metric of `pairwise_distances`, "precomputed" included.
        neighbors: Let only this many nearest rows represent a row. By default all of them.
        function: Makes a set function of `X`, as `ConcaveFeatures` does. By default
            `FacilityLocation.from_points` with `metric` and `neighbors`.
        improve: Spend a little more time on a better answer.

    Attributes:
        indices_: The numbers of the chosen rows, in the order picked.
        gains_: What each one added.
        value_: The function's value for all of them.
        exemplars_: The rows themselves.

    >>> SubsetSelector(2).fit([[0], [1], [2], [9], [10], [11], [1]]).exemplars_.tolist()
    [[2.0], [10.0]]
    """

    def __init__(
        self,
        n_exemplars: int = 10,
        *,
        metric: str = "euclidean",
        neighbors: int | None = None,
        function: Callable[[Any], Function] | None = None,
        improve: bool = False,
    ) -> None:
        self.n_exemplars = n_exemplars
        self.metric = metric
        self.neighbors = neighbors
        self.function = function
        self.improve = improve

    def fit(self, X: Any, y: Any = None) -> Self:
        """Choose the rows. `y` plays no part."""
        count = as_count(self.n_exemplars, "n_exemplars")
        if count == 0:
            raise InputError("n_exemplars must be 1 or more")
        points = self._points(X, reset=True)
        X, self._metric_parameters = points.table, points.parameters
        result = maximize(self._objective(points), count, improve=self.improve)
        self.indices_, self.gains_, self.value_ = result.indices, result.gains, result.value
        self.exemplars_ = X[self.indices_]
        self._n_features_out = len(self.indices_)
        return self

    def fit_resample(self, X: Any, y: Any = None) -> Any:
        """The chosen rows of `X`, in its own type; or with `y`, those of both as a pair."""
        check_consistent_length(X, y)
        self.fit(X)
        rows, labels = indexable(X, y)
        rows = _safe_indexing(rows, self.indices_)
        return rows if y is None else (rows, _safe_indexing(labels, self.indices_))

    def transform(self, X: Any) -> np.ndarray:
        """The distance from each row to each chosen row."""
        check_is_fitted(self)
        points = self._points(X, reset=False)
        if self.metric == "precomputed":
            return points.table[:, self.indices_]
        distances = points.distances(slice(None), as_targets(self.exemplars_, points, "X"))
        return distances.astype(points.table.dtype, copy=False)

    def _points(self, X: Any, reset: bool) -> Points:
        table = validate_data(
            self,
            X,
            reset=reset,
            accept_sparse=self.metric != "precomputed" and "csr",
            dtype=[np.float64, np.float32],
            ensure_all_finite=self.metric == "precomputed",
            ensure_non_negative=self.metric == "precomputed",
        )
        parameters = None if reset else self._metric_parameters
        return as_points(table, self.metric, "X", parameters, getattr(X, "columns", None))

    def _objective(self, points: Points) -> Function:
        X = points.table
        if self.function is None:
            return facility_location(points, self.neighbors)
        if not callable(self.function) or self.neighbors is not None:
            raise InputError("function must be callable, and cannot be given with neighbors")
        function = check_function(self.function(X))
        if function.size != X.shape[0]:
            raise InputError(f"function has {function.size} items, but X has {X.shape[0]} rows")
        return function

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = tags.input_tags.positive_only = self.metric == "precomputed"
        tags.input_tags.sparse = self.metric != "precomputed"
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
