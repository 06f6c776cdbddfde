"""Models flattened into the arrays that the kernels evaluate.

Each filter, rule and choice becomes a node, listed after the nodes that it reads. Each part of a
rule, and each rule of a choice, becomes a link.
"""

import math
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dpm.features import Cells
from dpm.kernels import kernels
from dpm.model.structure import Choice, Model, Part, Rule, most_votes
from dpm.scoring.candidates import VOTE, Trace
from dpm.scoring.spectra import make_bank

FILTER, SUM, CHOICE = range(3)


class _Node(NamedTuple):
    kind: int
    first_link: int
    links: int
    filter: int
    padding: tuple[int, int]
    size: tuple[int, ...]
    least_size: tuple[int, ...]
    limit: int
    bias: tuple[float, ...]


class _Link(NamedTuple):
    node: int
    finer: bool = False
    movable: bool = False
    anchor: tuple[int, int] = (0, 0)
    deformation: tuple[float, ...] = (0, 0, 0, 0)


def _struct(names: Sequence[str], formats: str) -> np.dtype[np.void]:
    return np.dtype({"names": names, "formats": formats.split()}, align=True)


_NODE = _struct(_Node._fields, "i i i i 2i 2i 2i i 3d")
_LINK = _struct(_Link._fields, "i i i 2i 4d")


@dataclass(frozen=True, eq=False)
class Nodes:
    """Where one model is among a plan's nodes."""

    filters: list[list[int]]  # a filter has a node for each padding that it is read with
    components: NDArray[np.intc]
    compete: bool
    votes: int

    def search(self, tables: kernels.Tables, threshold: float) -> Trace:
        return self.trace(tables, kernels.search(tables, self.components, threshold, self.compete))

    def trace(self, tables: kernels.Tables, places: NDArray[np.intc]) -> Trace:
        votes = np.zeros((len(places), self.votes), VOTE)
        return Trace(places, kernels.trace(tables, self.components, places, votes), votes)


class Plan:
    """Scores one or more models that have the same pyramid geometry."""

    def __init__(self, models: Sequence[Model]) -> None:
        self._nodes: list[_Node] = []
        self._links: list[_Link] = []
        self._weights: dict[int, Cells] = {}
        self.models = {model: self._add_model(model) for model in models}
        self._arrays = np.array(self._nodes, _NODE), np.array(self._links, _LINK)
        self._banks: dict[tuple[int, ...], list[kernels.Bank]] = {}
        self._schedules: dict[int, tuple[NDArray[np.uint8], list[list[kernels.Bank]]]] = {}
        self._lock = threading.Lock()

    def score(self, levels: Sequence[Cells], step: int, chains: int) -> kernels.Tables:
        """The tables of chain `step` of `chains`, given its levels."""
        with self._lock:
            if len(levels) not in self._schedules:
                live = self._live_nodes(len(levels))
                self._schedules[len(levels)] = live, list(map(self._banks_for, live))
        live, banks = self._schedules[len(levels)]
        return kernels.Tables(*self._arrays, live, banks, list(levels), step, chains)

    def _add_model(self, model: Model) -> Nodes:
        # The releases give all tables of a level the shape of its smallest filter's responses.
        # A root with a border reaches beyond its window, which then has more places than it.
        sizes = [c.size for c in model.components if _has_border(c)]
        least = tuple(np.min([*sizes, *(weights.shape[:2] for weights in model.filters)], axis=0))
        limit = -1 if model.max_displacement is None else model.max_displacement
        added: dict[tuple[Any, tuple[int, int]], int] = {}
        filters: list[list[int]] = [[] for _ in model.filters]

        def link(part: Part, padding: tuple[int, int]) -> _Link:
            node = add(part.content, (part.finer and model.part_padding) or padding)
            movable = part.deformation is not None
            return _Link(node, bool(part.finer), movable, part.anchor, part.deformation or (0,) * 4)

        def add(item: int | Choice | Rule, padding: tuple[int, int]) -> int:
            if (item, padding) in added:
                return added[item, padding]
            index, size, links = -1, least, []
            if isinstance(item, Rule):
                kind, bias, links = SUM, item.bias, [link(part, padding) for part in item.parts]
            elif isinstance(item, Choice):
                kind, bias = CHOICE, (-math.inf,) * 3
                links = [_Link(add(rule, padding)) for rule in item.rules]
            else:
                weights = self._weights[len(self._nodes)] = model.filters[item]
                kind, index, size = FILTER, item, weights.shape[:2]
                bias = (float(weights[..., -1].sum(dtype=np.float64)),) * 3
                filters[item].append(len(self._nodes))
            added[item, padding] = len(self._nodes)
            self._nodes.append(
                _Node(kind, len(self._links), len(links), index, padding, size, least, limit, bias)
            )
            self._links += links
            return added[item, padding]

        rows, columns = model.padding
        components = [add(component, (rows, columns)) for component in model.components]
        return Nodes(
            filters, np.array(components, np.intc), model.components_compete, most_votes(model)
        )

    def _children(self, index: int, octave: int) -> list[tuple[int, int]]:
        node = self._nodes[index]
        links = self._links[node.first_link : node.first_link + node.links]
        return [(link.node, octave - link.finer) for link in links]

    def _live_nodes(self, octaves: int) -> NDArray[np.uint8]:
        """For each octave, the nodes that can be finite there and that some component reads."""
        possible: set[tuple[int, int]] = set()
        # The octave past the end makes the last one read the same filters as the one before it.
        for octave in range(octaves + 1):
            for index, node in enumerate(self._nodes):
                children = [child in possible for child in self._children(index, octave)]
                allowed = node.bias[min(octave, 2)] > -math.inf
                if any(children) if node.kind == CHOICE else allowed and all(children):
                    possible.add((index, octave))
        live = np.zeros((octaves + 1, len(self._nodes)), np.uint8)
        roots = [int(node) for nodes in self.models.values() for node in nodes.components]
        wanted = [(node, octave) for node in roots for octave in range(octaves + 1)]
        while wanted:
            index, octave = place = wanted.pop()
            if place in possible and not live[octave, index]:
                live[octave, index] = 1
                wanted += self._children(index, octave)
        return live[:octaves]

    def _banks_for(self, live: NDArray[np.uint8]) -> list[kernels.Bank]:
        """The bank of an octave's `live` filters, if it has any."""
        nodes = tuple(node for node in self._weights if live[node])
        if nodes not in self._banks:
            filters = {node: self._weights[node] for node in nodes}
            self._banks[nodes] = [make_bank(filters)] if nodes else []
        return self._banks[nodes]


def _has_border(component: Rule) -> bool:
    return len(component.parts) == 1 and component.parts[0].anchor == (-1, -1)


@lru_cache(maxsize=16)
def plan_for(*models: Model) -> Plan:
    """The plan of these models. The latest are kept, since each takes milliseconds to make."""
    return Plan(models)
