"""What the calls on rows and networks do alike."""

from functools import partial

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import submod
from submod import InputError, SubsetSelector

STARS = nx.disjoint_union_all([nx.star_graph(4), nx.star_graph(2)])  # The hubs are 0 and 5.
ROWS = np.random.default_rng(0).normal(size=(8, 6))
CALLS = {
    "maximum_coverage": partial(submod.maximum_coverage, STARS, 3),
    "dominating_set": partial(submod.dominating_set, STARS),
    "group_closeness": partial(submod.group_closeness, STARS, 3),
    "influence_seeds": partial(submod.influence_seeds, STARS, 3, probability=0.5),
    "outbreak_sensors": partial(submod.outbreak_sensors, STARS, 3, probability=0.5),
    "rerank": partial(submod.rerank, ROWS[:, 0], ROWS, 3),
    "similar_rows": partial(submod.similar_rows, ROWS, ROWS[0], 3),
    "farthest_points": partial(submod.farthest_points, ROWS, 3),
}


@pytest.mark.parametrize("name", CALLS)
@pytest.mark.parametrize("time_limit", [None, 1])
def test_limits_are_taken_alike_and_answers_look_alike(name, time_limit):
    apart = submod.Quotas([0, 1, 2, 3, 4, 5, 6, 6], 1)
    best = CALLS[name]().items[0]
    barred = [best] if best != 6 else [0]
    limits = {"existing": iter([6]), "barred": barred, "constraints": [apart]}
    result = CALLS[name](**limits, time_limit=time_limit)
    assert isinstance(result, submod.Result)
    assert 6 in result.items
    assert {7, *barred}.isdisjoint(result.items)
    assert list(result.to_frame().index) == result.items
    assert 0 <= result.gap <= 1
    assert np.isfinite(result.bound)


@pytest.mark.parametrize("name", [*CALLS, "from_points"])
def test_an_unknown_argument_is_refused_in_the_name_of_the_call(name):
    call = CALLS.get(name, partial(submod.FacilityLocation.from_points, ROWS))
    with pytest.raises(TypeError, match=rf"{name}\(\) got an unexpected keyword argument 'radii'"):
        call(radii=2)


@pytest.mark.parametrize("radius", [None, 1])
def test_weights_say_which_nodes_to_dominate_first(radius):
    weights = {node: 10 if node >= 5 else 1 for node in STARS}
    assert submod.dominating_set(STARS, weights=weights, fraction=0.8, radius=radius).items == [5]


TABLE = pd.DataFrame({"x": [0.0, 1, 2, 10, 11, 12], "y": [1, 1, 1, 2, 2, 2]})
SHUFFLED = TABLE.iloc[[3, 0, 4, 1, 5, 2]]
PAIRINGS = {
    "y": lambda X, values: SubsetSelector(2).fit_resample(X, values),
    "balance": lambda X, values: SubsetSelector(2, balance="equal").fit(X, values),
    "sample_weight": lambda X, values: SubsetSelector(2).fit(X, sample_weight=values),
    "chosen": lambda X, values: submod.farthest_points(X, 1, chosen=values > 1),
    "relevance": lambda X, values: submod.rerank(values, X, 2),
    "from_points": lambda X, values: submod.FacilityLocation.from_points(X, weights=values),
    "costs": lambda X, values: submod.maximize(submod.SetCover(X), budget=2, costs=values),
}


@pytest.mark.parametrize("use", PAIRINGS.values(), ids=PAIRINGS)
def test_a_series_is_refused_if_only_one_side_has_been_renumbered(use):
    X, values = SHUFFLED[["x"]], SHUFFLED.y
    use(X, values)
    for pair in (X.reset_index(drop=True), values), (X, values.reset_index(drop=True)):
        with pytest.raises(InputError, match="by position or by its index"):
            use(*pair)


def test_targets_go_by_position_only_if_one_side_has_no_labels():
    named = TABLE.set_axis(list("abcdef"))
    rows, y = SubsetSelector(2).fit_resample(TABLE[["x"]], named.y)
    assert ((rows.x > 5).to_numpy() == (y == 2).to_numpy()).all()
    with pytest.raises(InputError, match="y has no entry for 'f'"):
        SubsetSelector(2).fit_resample(named[["x"]], named.y.set_axis(list("edcbaz")))
