"""Every form of input gives the same plan, and a doubtful one is refused."""

import itertools
import math
import pickle

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy.sparse import coo_array
from scipy.spatial.distance import cdist

import submod
from submod import InputError, Pairs, Points
from submod.applications.siting import distances, median

RANDOM = np.random.default_rng(0)
SITES = pd.DataFrame(100 * RANDOM.random((7, 2)), [f"s{at}" for at in range(7)], ["x", "y"])
CLIENTS = pd.DataFrame(100 * RANDOM.random((20, 2)), [f"c{at}" for at in range(20)], ["x", "y"])
MATRIX = pd.DataFrame(cdist(SITES, CLIENTS), SITES.index, CLIENTS.index)
PEOPLE = pd.Series(RANDOM.integers(1, 50, 20), CLIENTS.index)
RENT = pd.Series(RANDOM.random(7), SITES.index)
LONG = (
    MATRIX.stack()
    .rename_axis(["site", "client"])
    .reset_index(name="km")
    .sample(frac=1, random_state=0)
)
PROBLEMS = {
    "median": lambda d, **more: submod.p_median(d, 3, **more),
    "center": lambda d, **more: submod.p_center(d, 3, times=2, **more),
    "maximal": lambda d, **more: submod.maximal_covering_location(d, 2, radius=35, **more),
    "set": lambda d, **more: submod.set_covering_location(d, radius=65, costs=RENT, **more),
    "capacities": lambda d, **more: submod.p_median(d, 3, capacities=PEOPLE.sum() / 2.9, **more),
}


def geo(frame, crs):
    geopandas = pytest.importorskip("geopandas")
    shapes = geopandas.points_from_xy(frame.x, frame.y)
    return geopandas.GeoDataFrame(index=frame.index, geometry=shapes, crs=crs)


def streets():
    graph = nx.MultiDiGraph()
    for site, client, length in LONG.itertuples(index=False):
        graph.add_edge(site, client, length=length + 1, osmid=7)
        graph.add_edge(site, (site, client), length=0)
        graph.add_edge((site, client), client, length=length)
        graph.add_edge((site, client), client, length=2 * length)
    return graph, {"candidates": list(SITES.index), "clients": list(CLIENTS.index)}


def two_sided():
    graph = nx.from_pandas_edgelist(LONG, "site", "client", "km")
    nx.set_node_attributes(graph, {node: int(node[0] == "c") for node in graph}, "bipartite")
    return graph, {}


FORMS = {
    "shuffled": lambda: (MATRIX.iloc[::-1, np.r_[5:20, :5]], {}),
    "nullable": lambda: (MATRIX.astype("Float64"), {}),
    "long": lambda: (LONG[["km", "client", "site"]], {}),
    "pairs": lambda: (Pairs(LONG.set_axis(list("abc"), axis=1), "a", "b", "c"), {}),
    "repeats": lambda: (pd.concat([LONG.assign(km=LONG.km + 1), LONG]), {}),
    "points": lambda: (Points(SITES[["y", "x"]], CLIENTS), {}),
    "mapping": lambda: (Points(SITES, dict(CLIENTS.T.items())), {}),
    "geopandas": lambda: (Points(geo(SITES, 32610), geo(CLIENTS, 32610).geometry), {}),
    "streets": streets,
    "two-sided": two_sided,
}


@pytest.mark.parametrize("problem", PROBLEMS)
@pytest.mark.parametrize("form", FORMS)
def test_all_forms_agree(form, problem, monkeypatch):
    expected = PROBLEMS[problem](MATRIX, weights=PEOPLE, barred=["s0"])
    monkeypatch.setattr(distances, "BLOCK", 30)
    source, options = FORMS[form]()
    plan = PROBLEMS[problem](source, weights=PEOPLE[::-1], barred=["s0"], **options)
    assert (plan.value, plan.share) == pytest.approx((expected.value, expected.share))
    if set(plan.items) == set(expected.items):
        assert plan.assignment == expected.assignment
        assert plan.distances == pytest.approx(expected.distances, nan_ok=True)
    else:
        assert problem == "center"  # which has many optima


def test_degrees_are_great_circles_in_metres():
    table = pd.DataFrame({"lat": [0, 0, 60, 60], "lon": [179.5, -179.5, 0, 180], "n": [1, 9, 0, 0]})
    degree = math.radians(6_371_008.8)
    sources = [
        table,
        Points(table[["lat", "lon"]].to_numpy(), coordinates="latlon"),
        Points(table[["lon", "lat"]].to_numpy(), coordinates="lonlat"),
        geo(table.rename(columns={"lon": "x", "lat": "y"}), 4326),
    ]
    for source in sources:
        assert submod.p_median(source, 1, weights=table.n).value == pytest.approx(degree)
        for radius, value in (0.999 * degree, 1), (1.001 * degree, 2), (1e9, 4):
            assert submod.maximal_covering_location(source, 1, radius=radius).value == value
    assert submod.p_center(table[2:], 1).value == pytest.approx(60 * degree)


CITY = np.array([[37.77, -122.42], [37.71, -122.45], [37.80, -122.41]])


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Points(CITY), "degrees.*'xy' or coordinates='latlon'$"),
        (lambda: Points(CITY, coordinates="lonlat"), "latitude -122.42"),
        (lambda: Points([[1, np.nan]]), "missing"),
        (lambda: Points(np.ones((4, 3)), np.ones((5, 3))), "all 3 columns coordinates"),
        (lambda: Points(SITES, pd.DataFrame(CITY, columns=["lat", "lon"])), "same coordinate"),
        (lambda: Points(geo(SITES, 32610), geo(CLIENTS, 3857)), "same coordinate"),
        (lambda: geo(SITES, 32610).buffer(1), "centroid"),
        (lambda: Points(SITES.assign(lat=1, lon=2)), "which count"),
        (lambda: RANDOM.random((40, 2)), "Points"),
        (lambda: CLIENTS.reset_index(drop=True), "Points"),
        (lambda: MATRIX.reset_index(), r"set_index\('index'\)"),
        (lambda: LONG.assign(minutes=1), "distance='km' or distance='minutes'"),
        (lambda: LONG.assign(site=None), "'site' is empty"),
        (lambda: MATRIX - 50, "from 's0' to 'c.*negative"),
        (lambda: MATRIX.rename(index={"s1": "s0"}), "'s0' twice"),
        (lambda: [1, 2], "networkx graph"),
        (lambda: nx.Graph([(0, 1, {"km": 1, "minutes": 2})]), "distance='km' or"),
    ],
)
def test_doubtful_distances(make, message):
    with pytest.raises(InputError, match=message):
        submod.p_median(make(), 1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"weights": PEOPLE[1:]}, "no entry for 'c0'"),
        ({"weights": "people"}, "'people', that the clients lack"),
        ({"existing": ["s9"]}, "existing holds 's9'"),
        ({"existing": ["s1"], "barred": ["s1"]}, "both hold 's1'"),
        ({"candidates": RENT.to_numpy() > 0.5}, "not a mask"),
        ({"candidates": {"s1": 1, "s2": 0}}, "not a mask"),
        ({"clients": ["C1"]}, "'C1'.*not called so.*'c0'"),
        ({"costs": RENT}, "need a budget"),
        ({"capacities": -1}, "not negative"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(InputError, match=message):
        submod.p_median(MATRIX, 2, **options)


def test_columns_of_side_tables_and_of_pairs():
    sites = SITES.assign(rent=RENT, open=SITES.index == "s3", ward=list("nnnssss"))[::-1]
    by_name = {"costs": "rent", "existing": "open", "groups": "ward", "weights": "people"}
    by_value = {"costs": RENT, "existing": ["s3"], "groups": sites.ward, "weights": PEOPLE}
    limits = {"budget": 1.8, "quotas": {"n": (2, 2), "s": 2}}
    expected = submod.p_median(MATRIX, **by_value, **limits)
    clients = CLIENTS.assign(people=PEOPLE)
    joined = LONG.join(sites, "site").join(PEOPLE.rename("people"), "client")
    for plan in (
        submod.p_median(MATRIX, candidates=sites, clients=clients, **by_name, **limits),
        submod.p_median(Points(sites, clients), **by_name, **limits),
        submod.p_median(joined, **by_name, **limits),
    ):
        assert (set(plan.items), plan.cost) == (set(expected.items), pytest.approx(expected.cost))
    with pytest.raises(InputError, match="several values for"):
        submod.p_median(LONG, 2, weights="km")


def test_clients_that_are_in_no_pair_count_only_if_listed():
    short = LONG[LONG.client != "c3"]
    with pytest.raises(InputError, match="'c3', in no pair"):
        submod.maximal_covering_location(short, 7, radius=500, weights=PEOPLE)
    plan = submod.maximal_covering_location(
        short, 7, radius=500, weights=PEOPLE, clients=PEOPLE.index
    )
    assert (plan.uncovered, plan.assignment["c3"]) == (["c3"], None)
    assert plan.share == pytest.approx(1 - PEOPLE["c3"] / PEOPLE.sum())


@pytest.mark.parametrize(
    "source",
    [
        [[0, None], [3, 4]],
        [[0, np.inf], [3, 4]],
        np.ma.masked_equal([[0, 1], [3, 4]], 1),
        pd.DataFrame([[0, pd.NA], [3, 4]]),
        coo_array(([0, 3, 4], ([0, 1, 1], [0, 0, 1]))),
    ],
)
def test_a_missing_distance_is_no_route_and_zero_is_one(source):
    assert submod.p_median(source, 1).value == 7
    assert submod.p_median(source, 2).value == 4
    assert submod.maximal_covering_location(source, 1, radius=np.inf, barred=[1]).uncovered == [1]


@pytest.mark.parametrize("far", [1e6, 1e12, 1e18, 1e100])
@pytest.mark.parametrize("capacities", [None, 8])
def test_a_huge_distance_for_no_route_changes_nothing(far, capacities):
    expected = submod.p_median(MATRIX.where(MATRIX < 80), 3, capacities=capacities)
    plan = submod.p_median(MATRIX.where(MATRIX < 80, far), 3, capacities=capacities)
    assert plan.bound <= plan.value == pytest.approx(expected.value)
    assert plan.optimal or capacities


@pytest.mark.parametrize("problem", ["median", "center", "maximal"])
def test_a_constraint_may_name_a_node_attribute(problem):
    line = nx.path_graph(5)
    nx.set_node_attributes(line, {node: 9 * (node > 1) for node in line}, "staff")
    assert set(PROBLEMS[problem](line, constraints=[submod.Budget(1, "staff")]).items) <= {0, 1}


def test_a_distance_that_equals_the_radius_is_within_it():
    for source in np.float32([[0.1]]), Points([[0, 0.2]], [[0, 0.1 + 0.2]]):
        assert submod.set_covering_location(source, radius=0.1).assignment == {0: 0}


@pytest.mark.parametrize("problem", ["median", "center", "maximal"])
def test_no_clients_and_fewer_sites_than_k(problem):
    plan = PROBLEMS[problem](np.ones((2, 0)))
    assert (sorted(plan.items), plan.value, plan.optimal, plan.share) == ([0, 1], 0, True, 1)
    assert len(plan.to_frame()) == 0
    assert PROBLEMS[problem](nx.Graph()).items == []


def test_k_sites_are_chosen_even_if_fewer_would_do():
    for solve in PROBLEMS["median"], PROBLEMS["center"]:
        assert len(solve([[1, 1], [2, 2], [5, 5], [6, 6]], clients=[0, 1]).items) == 3


def test_too_many_pairs_are_refused(monkeypatch):
    monkeypatch.setattr(distances, "MAX_PAIRS", 50)
    for source in MATRIX, Points(SITES, CLIENTS), nx.path_graph(10):
        with pytest.raises(InputError, match="over 50 pairs"):
            submod.maximal_covering_location(source, 1, radius=500)


@pytest.mark.parametrize(("k", "kept"), list(itertools.product([2, 12, 30], [8, 30])))
def test_a_median_of_too_many_pairs_keeps_a_true_value_and_bound(k, kept, monkeypatch):
    points = np.random.default_rng(k).random((80, 2))
    optimum = submod.p_median(Points(points), k).value
    monkeypatch.setattr(median, "ALL_PAIRS", 0)
    monkeypatch.setattr(median, "KEPT_PAIRS", 80 * kept)
    plan = submod.p_median(Points(points), k)
    assert plan.value == pytest.approx(cdist(points[plan.items], points).min(axis=0).sum())
    assert plan.bound - 1e-9 <= optimum <= plan.value + 1e-9 < 1.25 * optimum
    assert plan.value == pytest.approx(optimum) or not plan.optimal
    assert plan.optimal or (k, kept) != (30, 30)


def test_a_plan_pickles():
    plan = submod.p_median(Points(SITES, CLIENTS), 2)
    assert pickle.loads(pickle.dumps(plan)).assignment == plan.assignment


TRIPS = pd.DataFrame({"i": [0, 0, 1, 1], "j": [0, 1, 0, 1], "d": [5.0, 6, 1, 2]})
STREET = nx.Graph([(0, 1, {"weight": 1, "length": 100})])


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        (TRIPS, {}, "'i' of distances hold ids"),
        (TRIPS.astype(int).rename(columns={"d": "km"}).iloc[[3, 0, 1]], {}, "hold ids"),
        (pd.DataFrame({"site": [101, 102], "a": [5, 1]}), {}, "'site' of distances hold ids"),
        (pd.DataFrame({"Unnamed: 0": [101, 102], "a": [5, 1]}), {}, "hold ids"),
        (SITES, {}, "are x and y coordinates"),
        (Pairs(TRIPS[::-1], "i", "j", "d"), {"weights": [1, 9]}, "in which order is weights"),
        (STREET, {}, "distance='length' or distance='weight'"),
        (nx.Graph([(0, 1, {"time": pd.Timedelta("1h")})]), {}, "distance='time'"),
        (nx.Graph([(0, 1, {"length": "9 km"})]), {}, "must be one number"),
    ],
)
def test_other_numbers_never_pass_for_distances(source, options, message):
    with pytest.raises(InputError, match=message):
        submod.p_median(source, 1, **options)


@pytest.mark.parametrize(
    "xy",
    [
        [(-74.0, 40.7), (-118.2, 34.1)],
        [(-0.1, 51.5), (-6.2, 57.9)],
        [(-0.2, 5.6), (3.4, 6.5)],
        [(-9.1, 38.7), (37.6, 55.8)],
        [(151.2, -33.9), (-122.4, 37.8), (0, 0)],
        [(202.1, 21.3), (174.8, -36.8)],
    ],
)
def test_whatever_could_be_degrees_is_no_plane_unless_said(xy):
    for points in xy, np.fliplr(xy), pd.DataFrame(xy, columns=["x", "y"]):
        with pytest.raises(InputError, match="degrees"):
            Points(points)
        plan = submod.p_center(Points(points, coordinates="xy"), 1)
        assert plan.value == pytest.approx(cdist(xy, xy).max(axis=1).min())


@pytest.mark.parametrize("rows", [3, 4, 29])
@pytest.mark.parametrize("kind", [np.array, np.ndarray.tolist, pd.DataFrame])
def test_rows_of_two_numbers_are_distances_only_if_two_clients_are_named(rows, kind):
    table = np.random.default_rng(rows).random((rows, 2))
    for options in {}, {"weights": np.ones(rows)}, {"weights": 2}:
        with pytest.raises(InputError, match=r"only 2 clients.*Points"):
            submod.p_median(kind(table), 1, **options)
    for options in {"clients": [0, 1]}, {"weights": [1, 1]}:
        assert submod.p_median(kind(table), 1, **options).items == [table.sum(axis=1).argmin()]


def test_labelled_points_and_a_bare_long_table_are_no_matrix():
    for source in pd.DataFrame(SITES.to_numpy(), SITES.index), TRIPS.to_numpy():
        with pytest.raises(InputError, match=r"Points.*Pairs"):
            submod.p_median(source, 1)


def test_stacked_distances_and_marks_go_by_label():
    turned = MATRIX.T.stack().rename_axis(["client", "site"]).to_frame("d")
    marks = pd.Series(SITES.index == "s3", SITES.index)[::-1]
    expected = submod.p_median(MATRIX, 2, existing=["s3"]).assignment
    for source, existing in (MATRIX.stack(), marks), (turned, marks.to_dict()):
        assert submod.p_median(source, 2, existing=existing).assignment == expected
    assert submod.p_median(STREET, 1, distance="weight").value == 1


BERLIN = pd.DataFrame({"x": [13.3, 13.4, 13.6, 13.35], "y": [52.5, 52.6, 52.45, 52.4]})
ON_EARTH = submod.p_median(Points(BERLIN[:2], BERLIN[2:], coordinates="lonlat"), 1).value


def test_a_projection_that_stretches_distances_is_a_doubt():
    sides = [geo(side, 4326) for side in (BERLIN[:2], BERLIN[2:])]
    mercator, utm = ([side.to_crs(crs) for side in sides] for crs in (3857, 32633))
    with pytest.raises(InputError, match=r"changes distances by 6\d%.*'lonlat'.*'xy'"):
        Points(*mercator)
    on_earth, on_map = (Points(*mercator, coordinates=each) for each in ("lonlat", "xy"))
    assert submod.p_median(on_earth, 1).value == pytest.approx(ON_EARTH)
    assert submod.p_median(on_map, 1).value > 1.6 * ON_EARTH
    assert submod.p_median(Points(*utm), 1).plot(*mercator).dataLim.x0 > 1e6
    assert submod.p_median(Points(*utm), 1).value == pytest.approx(ON_EARTH, rel=0.01)


@pytest.mark.parametrize(
    "names",
    [
        ("lon", "lat"),
        ("shop_lng", "shop_lat"),
        ("INTPTLON", "INTPTLAT"),
        ("Lon deg", "Lat (deg)"),
    ],
)
def test_clients_with_coordinates_of_their_own_are_not_the_sites_of_the_same_numbers(names):
    table = BERLIN.set_axis(names, axis=1).iloc[:, ::-1]
    sites, clients = table[:2], table[2:].reset_index(drop=True)
    assert submod.p_median(sites, 1, clients=clients).value == pytest.approx(ON_EARTH)
    assert submod.p_median(clients, 1, candidates=sites).value == pytest.approx(ON_EARTH)


def test_a_radius_in_kilometres_between_degrees_is_noticed():
    with pytest.warns(submod.ResultWarning, match="in metres"):
        submod.maximal_covering_location(BERLIN, 1, radius=20, coordinates="lonlat")
    with pytest.warns(submod.ResultWarning, match="in metres"):
        submod.set_covering_location(BERLIN, radius=20, coordinates="lonlat")


def test_a_column_of_pairs_is_the_distance_only_by_its_name_or_if_said():
    for name in "time", "population", "score":
        table = LONG.rename(columns={"km": name})
        with pytest.raises(InputError, match=f"Give distance='{name}'$"):
            submod.p_median(table, 2)
        assert submod.p_median(table, 2, distance=name).items == submod.p_median(LONG, 2).items


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        (MATRIX.T, {"weights": PEOPLE}, "other way round"),
        (MATRIX.to_numpy().T, {"weights": PEOPLE.to_numpy()}, "other way round"),
        (MATRIX, {"demand": PEOPLE}, "does not take demand; is weights meant"),
        (MATRIX, {"existing": "s1"}, r"give \['s1'\]"),
        (MATRIX.to_dict(), {}, "is a mapping"),
        (nx.path_graph(3), {"coordinates": "xy"}, "bare points"),
        ((np.ones((4, 2)), np.ones((4, 2))), {}, "Pairs or Points, not tuple"),
        (SITES.set_axis(["east", "north"], axis=1), {}, "only 2 clients"),
    ],
)
def test_a_likely_slip_is_named(source, options, message):
    with pytest.raises(InputError, match=message):
        submod.p_median(source, 1, **options)


TOWNS = pd.DataFrame([[np.nan, 4, 9], [4, np.nan, 5], [9, 5, np.nan]], list("abc"), list("abc"))


def test_a_place_is_no_distance_from_itself():
    long = TOWNS.stack().dropna()
    for source in TOWNS, TOWNS.iloc[::-1], long, TOWNS.mask(np.diag([True, False, False]), 0):
        assert submod.p_median(source, 2).value == submod.p_center(source, 2).value == 4
    assert TOWNS.isna().sum().sum() == 3
    everyone = {"candidates": list("abcd"), "clients": list("abcd")}
    assert submod.set_covering_location(long, radius=5, **everyone).assignment["d"] == "d"
    assert submod.p_median(TOWNS, 2, same_places=False).value == 13
    assert submod.p_median(TOWNS.fillna(np.inf), 2).value == 13


def test_numbers_on_both_sides_are_one_place_only_if_said():
    as_read_from_csv = TOWNS.set_axis([11, 12, 13]).set_axis(["11", "12", "13"], axis=1)
    for source in TOWNS.to_numpy(), coo_array(TOWNS.fillna(0)), as_read_from_csv:
        with pytest.raises(InputError, match="same_places=True or same_places=False"):
            submod.p_median(source, 2)
        assert submod.p_median(source, 2, same_places=True).value == 4
    assert (
        submod.p_median(coo_array([[0, 3, 3], [0, 0, 5], [0, 0, 0]]), 1, clients=[1, 2]).value == 6
    )


def test_places_that_are_listed_one_way_are_not_taken_for_one_way_routes():
    lengths = pd.DataFrame(cdist(SITES, SITES), SITES.index, SITES.index)
    above, below = (lengths.where(np.tri(7, k=k) == k % 2) for k in (0, -1))
    for source in above, below, above.stack().dropna(), below.mask(np.eye(7, dtype=bool), 0):
        with pytest.raises(InputError, match="one way only"):
            submod.p_median(source, 2)
    assert submod.p_median(above, 1, same_places=True).items == ["s0"]


@pytest.mark.parametrize("kind", [int, float, bool, np.int8, "Int64"])
@pytest.mark.parametrize("labels", [list("abcd"), range(4)])
def test_ones_and_zeros_mark_sites(kind, labels):
    km = pd.DataFrame(np.arange(16.0).reshape(4, 4), labels)
    marks = pd.Series([0, 0, 1], labels[:3]).astype(kind)
    for given in marks, marks.to_dict(), marks.to_frame(), [False, False, True, False]:
        assert submod.p_median(km, 1, barred=given).items == [labels[0]]
        assert submod.p_median(km, 1, existing=given).items == [labels[2]]
    assert submod.p_median(km, 1, existing=pd.Series([labels[1]])).items == [labels[1]]
    with pytest.raises(InputError, match="True or False"):
        submod.p_median(km, 1, barred={labels[0]: "no"})


@pytest.mark.parametrize(
    "kind",
    [np.array, list, coo_array, pd.DataFrame, lambda m: pd.DataFrame(m, dtype="boolean").stack()],
)
def test_true_and_false_are_no_distances(kind):
    covers = [[True, True, True, False], [False, False, False, True]]
    with pytest.raises(InputError, match="True and False"):
        submod.maximal_covering_location(kind(covers), 1, radius=0.5)


@pytest.mark.parametrize("radius", [0.5, 1])
def test_ones_that_may_mean_covered_are_noticed(radius):
    with pytest.warns(submod.ResultWarning, match="all 0 or 1"):
        submod.maximal_covering_location([[1, 1, 1, 0], [0, 0, 0, 1]], 1, radius=radius)


def test_degrees_beside_projected_points():
    utm = geo(BERLIN[2:], 4326).to_crs(25833)
    for sites in geo(BERLIN[:2], None), BERLIN[:2], BERLIN[:2].to_numpy():
        for clients in utm, utm.get_coordinates():
            with pytest.raises(InputError, match="degrees"):
                Points(sites, clients)
        plan = submod.p_median(Points(sites, utm, coordinates="lonlat"), 1)
        assert plan.value == pytest.approx(ON_EARTH)
    with pytest.raises(InputError, match="degrees"):
        Points(geo(BERLIN[:2], 25833), utm)
    assert submod.p_median(Points(utm.get_coordinates(), utm), 2).value == 0


@pytest.mark.parametrize(
    ("call", "arguments", "name"),
    [
        (submod.p_median, {"k": 1}, "times"),
        (submod.p_median, {"k": 1}, "radius"),
        (submod.p_center, {"k": 1}, "method"),
        (submod.maximal_covering_location, {"radius": 1}, "fraction"),
        (submod.set_covering_location, {"radius": 1}, "budget"),
        (submod.set_covering_location, {"radius": 1}, "k"),
        (submod.set_covering_location, {"radius": 1}, "seed"),
        (submod.fixed_charge_location, {"costs": 1}, "times"),
        (submod.p_dispersion, {"k": 2}, "weights"),
        (submod.p_dispersion, {"k": 2}, "clients"),
    ],
)
def test_an_argument_is_refused_in_the_name_of_the_call(call, arguments, name):
    with pytest.raises(InputError, match=f"^{call.__name__} does not take {name}"):
        call(TOWNS, **arguments, **{name: 1})


def test_the_tables_keep_the_geometry():
    sites, clients = geo(SITES, 32610), geo(CLIENTS, 32610)
    areas = clients.set_geometry(clients.buffer(1))[::-1]
    for source, shapes in (Points(sites, clients), clients), (MATRIX, areas):
        plan = submod.p_median(source, 2, candidates=sites, clients=shapes)
        assert plan.to_frame().geometry.geom_equals(shapes.geometry).all()
        assert plan.to_frame("site").geometry.tolist() == sites.geometry[plan.items].tolist()


def test_dispersion_takes_each_pair_once():
    pairs = TOWNS.where(np.triu(np.ones((3, 3), bool)))
    for source in pairs, pairs.stack().dropna(), Points([[0, 0], [4, 0], [9, 0]]):
        assert submod.p_dispersion(source, 2).value == 9
    for source in MATRIX, Points(SITES, SITES + 1, coordinates="xy"):
        with pytest.raises(InputError, match="same sites"):
            submod.p_dispersion(source, 2)
