"""The siting benchmark's problems, and their textbook models for HiGHS."""

import numpy as np
from scipy import sparse
from scipy.optimize import milp
from scipy.sparse.csgraph import shortest_path


def read_pmed(path):
    """The distances and `k` of an OR-Library p-median file. Of a repeated edge the last counts."""
    (nodes, _, k), *edges = np.loadtxt(path, dtype=int).tolist()
    lengths = np.zeros((nodes, nodes))
    for first, second, length in edges:
        lengths[first - 1, second - 1] = lengths[second - 1, first - 1] = length
    return shortest_path(sparse.csr_array(lengths)), k


def read_fixed_charge(path):
    """Each client's whole cost at each site, and the opening costs, of an OR-Library file."""
    sites, clients, *numbers = map(float, path.read_text(encoding="ascii").split())
    of_sites, of_clients = np.split(np.array(numbers), [2 * int(sites)])
    return of_clients.reshape(int(clients), -1)[:, 1:].T, of_sites[1::2]


def town(count, seed, rural=0.3):
    """Homes in a square of 10 km, in twelve districts but for a `rural` share, and their people."""
    random = np.random.default_rng(seed)
    centres, spreads = random.random((12, 2)), random.uniform(0.03, 0.12, 12)
    district = random.integers(12, size=count)
    points = centres[district] + random.normal(size=(count, 2)) * spreads[district, None]
    scattered = random.random(count) < rural
    points[scattered] = random.random((scattered.sum(), 2))
    return 10_000 * points, np.ceil(random.lognormal(4, 1, count))


def _assignment_rows(sites, clients):
    """Each client has one site, which is open. The variables are the sites and then the pairs."""
    of_site = sparse.kron(sparse.eye_array(sites), np.ones((clients, 1)))
    of_client = sparse.kron(np.ones((1, sites)), sparse.eye_array(clients))
    return [
        (sparse.hstack([-of_site, sparse.eye_array(sites * clients)]), -np.inf, 0),
        (sparse.hstack([sparse.csr_array((clients, sites)), of_client]), 1, 1),
    ]


def highs_median(lengths, k, seconds):
    """ReVelle and Swain's model."""
    return _solve(lengths.ravel(), _assignment_rows(*lengths.shape), len(lengths), k, seconds)


def highs_fixed_charge(lengths, costs, seconds):
    """Balinski's model."""
    rows = _assignment_rows(*lengths.shape)
    return _solve(lengths.ravel(), rows, len(lengths), None, seconds, opening=costs)


def highs_whole(lengths, people, room, k):
    """The p-median with capacities, in which each client goes whole to one site."""
    loads = sparse.hstack([-np.diag(room), sparse.kron(sparse.eye_array(len(room)), people[None])])
    rows = [*_assignment_rows(*lengths.shape), (loads, -np.inf, 0)]
    return _solve((lengths * people).ravel(), rows, len(lengths), k, np.inf, whole=True)


def highs_covering(near, weights, k, seconds):
    """Church and ReVelle's model: a variable for each site, and then for each client."""
    rows = [(sparse.hstack([-near.T, sparse.eye_array(len(weights))]), -np.inf, 0)]
    value, proved = _solve(-weights, rows, near.shape[0], k, seconds)
    return value and -value, proved


def _solve(costs, rows, sites, k, seconds, opening=0, whole=False):
    """The least cost found, or None, and whether it is proved."""
    is_site = np.arange(sites + len(costs)) < sites
    found = milp(
        np.r_[np.zeros(sites) + opening, costs],
        constraints=[*rows, (1.0 * is_site[None], k or 0, k or sites)],
        integrality=is_site | whole,
        bounds=(0, 1),
        options={"mip_rel_gap": 0, "time_limit": seconds},
    )
    return found.fun, found.success
