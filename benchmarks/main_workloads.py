"""What `--against` compares. Each takes the folder of outside data, and returns the work."""

import atexit
import shutil
import tempfile
from functools import partial
from pathlib import Path

import networkx as nx
import numpy as np
from scipy.spatial.distance import cdist

import bridge
import dpm
import submod
from benchmarks import inputs
from benchmarks import optimizer_workloads as matrices
from benchmarks.siting_problems import read_pmed, town


def greedy(function, matrix, k):
    return lambda: submod.maximize(function(matrix), k=k)


def dense(order):
    matrix = np.asarray(matrices.similarity(matrices.clustered(6000, 32)), order=order)
    return greedy(submod.FacilityLocation, matrix, 500)


def edge_list(count):
    folder = tempfile.mkdtemp()
    atexit.register(shutil.rmtree, folder)
    return partial(submod.read_network, inputs.write_edges(Path(folder, "edges.csv"), count))


def set_cover(data):
    network = submod.read_network(data / "coverage/orlib/scp41.txt")
    return partial(submod.cover, network.function(), network.costs, time_limit=20)


def medians(data):
    problems = [read_pmed(data / f"coverage/pmed/pmed{number}.txt") for number in range(1, 40, 6)]
    return lambda: [submod.p_median(lengths, k, time_limit=20) for lengths, k in problems]


def covering(_):
    points, people = town(1000, 3)
    solve = submod.maximal_covering_location
    return partial(solve, submod.Points(points), 50, radius=600, weights=people, time_limit=20)


def center(_):
    points = town(300, 5)[0]
    return partial(submod.p_center, cdist(points, points), 10, time_limit=20)


def rerank(_):
    scores = np.random.default_rng(0).random(1000)
    return partial(submod.rerank, scores, inputs.clustered_rows(1000, 768), 10)


def network(solve, **options):
    return partial(solve, nx.barabasi_albert_graph(20_000, 5, seed=0), 20, **options)


def adaptive(_):
    reach = matrices.random_edges(30_000, 60_000, 600_000).sign()
    function = submod.StochasticCoverage(reach, 0.5)
    return lambda: submod.AdaptiveGreedy(function, 1000).run(lambda item: item % 2 == 0)


def detect(data, model, method):
    detector, paths = bridge.Detector(model, method, threads=1), inputs.photos(data)[:8]
    return lambda: [detector.detect(path) for path in paths]


def published(data, method):
    return detect(data, data / "models/release3/VOC2008/person_final.mat", method)


def evaluate(data):
    dataset = dpm.load_dataset(data / "VOC2007", "test")
    found = [dpm.Detections(*inputs.piles(100, 20), "person")] * len(dataset)
    return partial(dpm.evaluate, dataset, found, "person")


WORKLOADS = {
    "maximize, 50 items": lambda _: greedy(
        submod.FacilityLocation, matrices.random_edges(50, 50, 500), 10
    ),
    "maximize, dense": lambda _: dense("C"),
    "maximize, dense and column-major": lambda _: dense("F"),
    "maximize, sparse": lambda _: greedy(
        submod.SetCover, matrices.random_edges(100_000, 200_000, 3_000_000).sign(), 1000
    ),
    "maximize, features": lambda _: greedy(
        submod.ConcaveFeatures, np.random.default_rng(0).exponential(size=(30_000, 200)), 200
    ),
    "AdaptiveGreedy": adaptive,
    "read_network, 1,000 lines": lambda _: edge_list(1000),
    "read_network, 500,000 lines": lambda _: edge_list(500_000),
    "cover, to the proof": set_cover,
    "p_median, seven proofs": medians,
    "maximal_covering_location, to the proof": covering,
    "p_center, to the proof": center,
    "SubsetSelector": lambda _: partial(
        submod.SubsetSelector(300).fit, inputs.clustered_rows(50_000, 128)
    ),
    "rerank": rerank,
    "maximum_coverage": lambda _: network(submod.maximum_coverage),
    "influence_seeds": lambda _: network(submod.influence_seeds, probability=0.03),
    "group_closeness": lambda _: network(submod.group_closeness),
    "Detector, bundled person": lambda data: detect(data, "person", "coverage"),
    "Detector, published DPM": lambda data: published(data, "coverage"),
    "Detector, the thesis's greedy": lambda data: published(data, "greedy"),
    "nms, 20,000 boxes": lambda _: partial(dpm.nms, *inputs.piles(20_000, 50), 0.5),
    "suppress, 200 boxes": lambda _: partial(bridge.suppress, *inputs.piles(200, 50)),
    "suppress, 20,000 boxes": lambda _: partial(bridge.suppress, *inputs.piles(20_000, 50)),
    "load_dataset": lambda data: partial(dpm.load_dataset, data / "VOC2007", "test"),
    "evaluate": evaluate,
}
