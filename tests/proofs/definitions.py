"""The thesis's equations, written as printed. Rows are hypotheses and columns are elements."""

from itertools import chain, combinations, product

import numpy as np


def subsets(items):
    items = list(items)
    return chain.from_iterable(combinations(items, size) for size in range(len(items) + 1))


def answer_states(count):
    """Every dict of yes/no answers to some of `count` hypotheses."""
    for outcomes in product((None, True, False), repeat=count):
        yield {item: outcome for item, outcome in enumerate(outcomes) if outcome is not None}


def best_votes(W, picked):
    """M_v for every element."""
    return np.asarray(W, float)[list(picked)].max(axis=0, initial=0)


def scaled_cover(W, sigma, picked, targets):
    """For every edge, the largest sigma_a min(W[a, v], target) over the picked a."""
    covers = [sigma[a] * np.minimum(W[a], targets) for a in picked]
    return np.max([np.zeros(W.shape), *covers], axis=0)


def edge_cover(W, sigma, picked):
    """The terms of 4.19."""
    cover = scaled_cover(W, sigma, picked, W)
    cover[list(picked)] = W[list(picked)]
    return cover


def rejections(W, clusters, answers):
    """n_neg of 5.3, for every edge."""
    counts = np.zeros(W.shape)
    for item, outcome in answers.items():
        if not outcome:
            counts += np.isin(clusters, clusters[item][W[item] > 0])
    return counts


def active_terms(objective, W, clusters, answers, zeta=0.5, sigma=None, own=False):
    """What each edge adds to an objective of chapter 5."""
    W, clusters = np.asarray(W, float), np.asarray(clusters)
    sigma = np.ones(len(W)) if sigma is None else sigma
    accepted = [item for item, outcome in answers.items() if outcome]
    gamma = 1 - zeta ** rejections(W, clusters, answers)
    rho, M = (1 - gamma) * W, best_votes(W, accepted)
    match objective:
        case "5.6":
            terms = gamma
        case "5.7":
            terms = gamma * W
        case "5.8":
            terms = np.where(M > 0, 1, gamma)
        case "5.10":
            terms = np.minimum(M, rho) + gamma * W
        case "5.12":
            terms = gamma * W + scaled_cover(W, sigma, accepted, rho)
            terms[accepted] = W[accepted]
        case "5.12R":
            terms = np.minimum(W, edge_cover(W, sigma, accepted) + gamma * W)
        case "5.13":
            terms = np.minimum(best_votes(rho, accepted), rho)
        case "5.13+":
            terms = np.minimum(best_votes(rho, accepted), rho) + gamma * W
    if own:
        terms[list(answers)] = 1 if objective == "5.8" else W[list(answers)]
    return np.where(W > 0, terms, 0)


def sequential_total(W, order):
    """4.5 and 4.7: take each pick's gain, then discount the weights by what it covered."""
    residual, total = np.array(W, float), 0.0
    for pick in order:
        covered = np.minimum(residual, residual[pick])
        total += covered.sum()
        residual -= covered
    return total


def pixel_votes(boxes, scores, side):
    """4.14: each hypothesis spreads its score evenly over the pixels of its box."""
    votes = np.zeros((len(boxes), side, side))
    for plane, (x1, y1, x2, y2), score in zip(votes, boxes, scores, strict=True):
        plane[y1:y2, x1:x2] = score / ((x2 - x1) * (y2 - y1))
    return votes.reshape(len(boxes), -1)
