"""Choosing rows of a data set, as a scikit-learn estimator."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags, _safe_indexing, indexable
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from submod import Function, InputError
from submod.applications.rows.arguments import as_chosen, as_size, by_label, matched_targets
from submod.applications.rows.coreset import BALANCES, Batch, Coreset, Request, Stream
from submod.applications.rows.medoids.function import facility_location
from submod.applications.rows.medoids.search import ALL_PAIRS_UP_TO
from submod.functions import check_function
from submod.inputs import MetricPoints, as_points, as_targets, as_vector, require_square


def _fitted(name: str) -> Any:
    def get(selector: "SubsetSelector") -> Any:
        value = getattr(selector._coreset(), name)
        if value is None:
            raise AttributeError(f"partial_fit keeps no {name}_; use predict on each batch")
        return value

    return property(get)


class SubsetSelector(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Pick the rows that best represent a data set: those with the least sum of distances to it.

    `fit_resample` returns those rows. `transform` keeps every row, as scikit-learn requires,
    and gives its distances to the chosen ones. Up to 10,000 rows the picks are greedy's. Above
    that, the search runs on samples in near linear time. The same input gives the same picks.

    Args:
        n_exemplars: How many rows to pick, if there are that many. A float is a share of the rows.
            Unless that is all of them, exact copies are left out, with a `ResultWarning`.
        metric: Any metric of `pairwise_distances`, `"precomputed"` included.
        neighbors: Let only this many nearest rows represent a row. By default any row may.
        function: Makes a set function of `X`, as `ConcaveFeatures` does. By default
            `FacilityLocation.from_points` with `metric` and `neighbors`.
        improve: Spend more time on a better answer.
        balance: Share the picks among the classes in `y`: `"equal"`, or `"proportional"` to their
            sizes. A row is then represented only within its class.

    Attributes:
        indices_: The numbers of the chosen rows, in the order picked.
        exemplars_: The rows themselves.
        labels_: For each row, the place in `indices_` of its representative: the nearest pick.
            It is -1 if a row that was already chosen is nearer, or its class has no pick.
        weights_: The number, or total `sample_weight`, of the rows that each pick represents.
        gains_: What each pick added to the function.
        value_: The function's value for all of them.

    Example:
        >>> selector = SubsetSelector(2).fit([[0], [1], [2], [9], [10], [11], [1]])
        >>> selector.exemplars_.tolist(), selector.weights_.tolist()
        ([[2.0], [10.0]], [4.0, 3.0])
    """

    indices_, exemplars_, labels_ = _fitted("indices"), _fitted("exemplars"), _fitted("labels")
    weights_, gains_, value_ = _fitted("weights"), _fitted("gains"), _fitted("value")

    def __init__(
        self,
        n_exemplars: int | float = 10,
        *,
        metric: str = "euclidean",
        neighbors: int | None = None,
        function: Callable[[Any], Function] | None = None,
        improve: bool = False,
        balance: str | None = None,
    ) -> None:
        self.n_exemplars = n_exemplars
        self.metric = metric
        self.neighbors = neighbors
        self.function = function
        self.improve = improve
        self.balance = balance

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None, chosen: Any = None) -> Self:
        """Choose the rows.

        Args:
            X: The rows: dense, sparse or a data frame. An array, memory-mapped or not, is read
                in place.
            y: The class of each row, which only `balance` uses.
            sample_weight: How much each row counts. A row of weight 0 is left out.
            chosen: Rows that you have already, which the picks add to and do not include: their
                numbers in `X`, a mask, or a matrix of rows from anywhere.

        Returns:
            The selector.

        Raises:
            ValueError: If an argument cannot be used.
        """
        points = self._points(X, reset=True)
        require_square(points)
        count = as_size(self.n_exemplars, len(points), "n_exemplars")
        self._class_numbers: dict[Any, int] = {}
        weights, classes = self._weights_and_classes(X, len(points), y, sample_weight)
        rows, outside = as_chosen(chosen, X, points)
        if outside is not None and self.balance:
            raise InputError("with balance, chosen must be row numbers of X, which have classes")
        request = Request(
            points, count, weights, classes, self.balance, self.improve, rows, outside
        )
        plain = sample_weight is None and chosen is None and not self.balance
        if self.function is not None:
            found = request.by_function(self._own_function(points, sample_weight), copies=True)
        elif self.neighbors is not None or (plain and len(points) <= ALL_PAIRS_UP_TO):
            counts = None if sample_weight is None else weights
            function = facility_location(points, self.neighbors, weights=counts)
            found = request.by_function(function, copies=self.neighbors is not None)
        else:
            found = request.by_medoids()
        self._found: Coreset | Stream = found
        return self

    def _takes_batches(self) -> bool:
        if self.function is not None or self.neighbors is not None or self.metric == "precomputed":
            raise AttributeError("function, neighbors and precomputed distances need all the rows")
        return True

    @available_if(_takes_batches)
    def partial_fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Take one more batch of rows. Memory does not grow with their number.

        `indices_` then counts through all the batches. From 40,000 rows on (or 40 for each pick)
        only a weighted sample is kept, so `weights_`, `gains_` and `value_` are estimates.

        Args:
            X: The batch.
            y: The class of each row, which only `balance` uses.
            sample_weight: How much each row counts.

        Returns:
            The selector.

        Raises:
            ValueError: If an argument cannot be used, or `n_exemplars` is a share.
        """
        found = getattr(self, "_found", None)
        count = as_size(self.n_exemplars, None, "n_exemplars")
        # A batch may be too small to learn a metric from, so it is only checked here.
        points = self._points(X, reset=found is None, parameters={})
        if found is None:
            self._class_numbers = {}
        weights, classes = self._weights_and_classes(X, len(points), y, sample_weight)
        if not isinstance(found, Stream):
            stream = Stream(count, self.metric, self.balance, self.improve)
            if found is not None and found.labels is not None:
                earlier = Batch(found.exemplars, found.indices, found.weights, found.classes)
                stream.add(earlier, len(found.labels))
            found = self._found = stream
        found.add(Batch(points.table, np.arange(len(points)), weights, classes), len(points))
        return self

    def fit_resample(
        self, X: Any, y: Any = None, sample_weight: Any = None, chosen: Any = None
    ) -> Any:
        """Choose the rows, and give them back.

        Args:
            X: The rows.
            y: Anything with an entry for each row.
            sample_weight: As in `fit`.
            chosen: As in `fit`.

        Returns:
            The chosen rows of `X`, in its own type; or with `y`, those of both as a pair.
        """
        rows, labels = indexable(X, matched_targets(y, X))
        self.fit(X, y, sample_weight, chosen)
        rows = _safe_indexing(rows, self.indices_)
        return rows if y is None else (rows, _safe_indexing(labels, self.indices_))

    def transform(self, X: Any) -> np.ndarray:
        """The distance from each row to each chosen row.

        Args:
            X: Any rows. For `"precomputed"`, their distances to all the fitted rows.
        """
        points = self._points(X, reset=False, parameters=self._coreset().metric_parameters)
        if self.metric == "precomputed":
            return points.table[:, self.indices_]
        targets = as_targets(self.exemplars_, points, "X")
        kind = np.float32 if points.table.dtype == np.float32 else np.float64
        distances = np.empty((len(points), targets.shape[0]), kind)
        for part, block in points.blocks(None, targets.shape[0]):
            distances[part] = points.distances(block, targets)
        return distances

    def predict(self, X: Any) -> np.ndarray:
        """For each row, the place in `indices_` of the nearest pick, whatever its class.

        Args:
            X: Any rows, as for `transform`.
        """
        if self.metric == "precomputed":
            return self.transform(X).argmin(axis=1)
        points = self._points(X, reset=False, parameters=self._coreset().metric_parameters)
        return points.nearest(None, as_targets(self.exemplars_, points, "X")).owner

    def _coreset(self) -> Coreset:
        check_is_fitted(self)
        return self._found.coreset() if isinstance(self._found, Stream) else self._found

    @property
    def _n_features_out(self) -> int:
        return len(self.indices_)

    def _points(self, X: Any, reset: bool, parameters: Any = None) -> MetricPoints:
        precomputed = self.metric == "precomputed"
        table = validate_data(
            self,
            X,
            reset=reset,
            accept_sparse=not precomputed and "csr",
            dtype=[np.float64, np.float32, np.float16, np.uint8, np.int8],
            ensure_all_finite=precomputed,
            ensure_non_negative=precomputed,
        )
        return as_points(table, self.metric, "X", parameters, getattr(X, "columns", None))

    def _weights_and_classes(
        self, X: Any, count: int, y: Any, sample_weight: Any
    ) -> tuple[np.ndarray, np.ndarray]:
        weights = np.ones(count)
        if sample_weight is not None:
            given = by_label(sample_weight, X, "sample_weight")
            weights = as_vector(given, range(count), "sample_weight")
            if not weights.any():
                raise InputError("sample_weight is zero for every row")
        if self.balance is None:
            return weights, np.zeros(count, dtype=np.intp)
        if self.balance not in BALANCES:
            raise InputError(f"balance must be None or one of {BALANCES}, not {self.balance!r}")
        if y is None:
            raise InputError("balance requires y to be passed, but the target y is None")
        labels = column_or_1d(matched_targets(y, X)).tolist()
        if len(labels) != count:
            raise InputError(f"y must hold {count} classes, not {len(labels)}")
        numbers = self._class_numbers
        for label in dict.fromkeys(labels):
            if str(label) in ("nan", "<NA>", "None") and not isinstance(label, str):
                raise InputError(f"y[{labels.index(label)}] is {label}; every row needs a class")
            if isinstance(label, float) and not label.is_integer():
                raise InputError(f"balance needs classes, but y holds {label}; cut it into bins")
            numbers.setdefault(label, len(numbers))
        return weights, np.fromiter(map(numbers.__getitem__, labels), np.intp, count)

    def _own_function(self, points: MetricPoints, sample_weight: Any) -> Function:
        if not callable(self.function) or self.neighbors is not None or sample_weight is not None:
            raise InputError("function must be callable, and takes no neighbors or sample_weight")
        function = check_function(self.function(points.table))
        if function.size != len(points):
            raise InputError(f"function has {function.size} items, but X has {len(points)} rows")
        return function

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_found")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = tags.input_tags.positive_only = self.metric == "precomputed"
        tags.input_tags.sparse = self.metric != "precomputed"
        tags.target_tags.required = self.balance is not None
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
