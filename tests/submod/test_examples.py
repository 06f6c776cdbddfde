import re
import runpy
from pathlib import Path

import numpy as np
import pytest

DOCS = Path(__file__).parents[2] / "docs"


def lines_are_found(names):
    found = sorted(names["found"].items)
    assert len(found) == len(names["TRUE_LINES"])
    for (angle, offset), (true_angle, true_offset) in zip(found, names["TRUE_LINES"], strict=True):
        assert abs(angle - true_angle) <= 1
        assert abs(offset - true_offset) <= 0.02


def sites_are_optimal(names):
    assert names["sites"].cost <= 100
    assert names["sites"].value == names["sites"].upper_bound()


def seeds_start_with_the_hero(names):
    assert names["seeds"].items[0] in ("Valjean", "Marius")


def subset_beats_chance(names):
    accuracy = names["accuracy"]
    assert accuracy(names["chosen"]) > max(map(accuracy, names["draws"]))


def suite_is_nearly_quickest(names):
    assert names["quick"].value == len(names["suite"]) - len(names["seconds"])
    assert names["quick"].cost <= 1.1 * names["quick"].lower_bound()
    assert 1 < len(names["quick"].items) < len(names["seconds"])


def sensors_map_the_terrain(names):
    K, sensors, error = names["K"], names["sensors"], names["error"]
    rest = np.setdiff1d(range(len(K)), sensors.items)
    entropies = [np.linalg.slogdet(K[np.ix_(A, A)])[1] for A in (sensors.items, rest)]
    assert sensors.value == pytest.approx(sum(entropies) - np.linalg.slogdet(K)[1])
    assert error(sensors.items) < 0.9 * np.mean([error(chosen) for chosen in names["draws"]])


def sensors_beat_the_best_connected(names):
    assert names["sensors"].detected > names["hubs"].detected + 0.03


def group_beats_the_most_central(names):
    assert names["group"].value > names["loners"].value
    assert not names["tellers"].uncovered


def prompt_fits_and_repeats_nothing(names):
    passages, picks, top = names["passages"], names["prompt"].items, names["top"]
    assert 0.9 * names["BUDGET"] <= names["words"][picks].sum() <= names["BUDGET"]
    assert len({passages[at] for at in picks}) == len(picks) > len({passages[at] for at in top})
    assert sum("finally" in passages[at] for at in picks) >= 5


CHECKS = {
    "token_budget.py": prompt_fits_and_repeats_nothing,
    "outbreak_sensors.py": sensors_beat_the_best_connected,
    "survey_points.py": sensors_map_the_terrain,
    "central_group.py": group_beats_the_most_central,
    "hough_lines.py": lines_are_found,
    "clinic_sites.py": sites_are_optimal,
    "influence_seeds.py": seeds_start_with_the_hero,
    "training_subset.py": subset_beats_chance,
    "fastest_tests.py": suite_is_nearly_quickest,
}


@pytest.mark.parametrize("name", CHECKS)
def test_example_does_what_it_says(name):
    CHECKS[name](runpy.run_path(str(DOCS / "examples" / name)))


def test_the_guide_links_to_each_example():
    guide = (DOCS / "coverage-guide.md").read_text()
    assert set(re.findall(r"\(examples/(\w+\.py)\)", guide)) == set(CHECKS)
