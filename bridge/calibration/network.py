"""A small learned function, held as plain arrays."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from bridge.calibration.evidence import Features
from bridge.calibration.perceptron import perceptron
from dpm.products import small_product


class Network(NamedTuple):
    """`x @ direct + relu(x @ hidden + hidden_bias) @ output + bias`; units are optional."""

    direct: Features
    bias: Features
    hidden: Features
    hidden_bias: Features
    output: Features

    def __call__(self, x: Features) -> Features:
        layers = (self.hidden, self.hidden_bias), (self.output, self.bias)
        return perceptron(x, layers, small_product(x, self.direct))

    @classmethod
    def of(cls, *arrays: ArrayLike) -> "Network":
        """From any arrays, in the order of the fields."""
        return cls(*(np.ascontiguousarray(array, np.float32) for array in arrays))

    @classmethod
    def linear(cls, direct: ArrayLike, bias: ArrayLike) -> "Network":
        """`x @ direct + bias`."""
        inputs, outputs = np.shape(direct)
        return cls.of(direct, bias, np.empty((inputs, 0)), np.empty(0), np.empty((0, outputs)))

    @classmethod
    def blend(
        cls, networks: Sequence["Network"], weights: Sequence[float], bias: float = 0
    ) -> "Network":
        """The one network that gives the weighted sum of these, plus `bias`."""
        terms = list(zip(weights, networks, strict=True))
        return cls.of(
            sum(weight * each.direct for weight, each in terms),
            sum(weight * each.bias for weight, each in terms) + bias,
            np.hstack([each.hidden for each in networks]),
            np.hstack([each.hidden_bias for each in networks]),
            np.vstack([weight * each.output for weight, each in terms]),
        )

    def fits(self, inputs: int, outputs: int) -> bool:
        """Whether the arrays have the shapes of such a function."""
        units = self.hidden_bias.size
        shapes = (inputs, outputs), (outputs,), (inputs, units), (units,), (units, outputs)
        return tuple(array.shape for array in self) == shapes
