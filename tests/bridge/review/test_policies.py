from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner

import dpm
from bridge import Detector
from bridge.network import Perceptron, sigmoid
from bridge.review import POLICIES, Learning, Ranked, VoteCoverage
from bridge.review.clusters import vote_patches
from bridge.review.policies.base import BoxAnswer, ScoredImage
from bridge.review.policies.learning.features import PLACEMENTS, answer_features, place_boxes
from bridge.review.policies.learning.policy import LearningState
from bridge.review.policies.learning.regression import OnlineLogistic
from bridge.review.policies.learning.weights import PretrainedWeights, load_weights, log_odds
from bridge.review.simulation import Oracle, SimulatedReview, review_shortlists, simulate
from bridge.review.simulation import shortlists as shortlists_for
from dpm.boxes import iou
from recipes.review_policy import fit_weights, main
from tests.bridge.cli.rings import ring_model
from tests.dpm.random_models import noise, star_model

GRANULAR = [
    VoteCoverage(objective, granularity, zeta=0.5, max_distance=0.01)
    for objective in ("5.10", "5.12R")
    for granularity in ("window", "pixel")
]
BOX = np.array([[40.0, 20, 80, 80]])


def shortlists_of(policy, images):
    detector = Detector(star_model(), threads=1, max_detections=6)
    return [shortlists_for(detector, i, [(detector.method, policy)])[0] for i in images]


def questions(policy, shortlists, **options):
    coins = np.random.default_rng(0)
    review = review_shortlists(
        shortlists, lambda shortlist: shortlist, policy, "thing", budget=40, **options
    )
    while proposal := review.ask():
        review.tell(proposal, coins.random() < 0.3)
    return [(box.index, box.xyxy.tolist()) for box, _ in review.answers]


@pytest.mark.parametrize("policy", [Learning(), Ranked(), *GRANULAR], ids=str)
def test_lazy_and_plain_greedy_ask_the_same_questions(policy):
    shortlists = shortlists_of(policy, [noise(90, 120, seed) for seed in range(5)])
    lazy = questions(policy, shortlists)
    assert len(lazy) >= 10
    assert lazy == questions(policy, shortlists, lazy=False)


@pytest.mark.parametrize(("name", "lazy"), [("5.10", True), ("5.12R", True), ("5.13", False)])
def test_only_submodular_objectives_are_lazy(name, lazy):
    state = POLICIES[name].start(None, True)
    state.add(dict(enumerate(shortlists_of(POLICIES[name], [noise(90, 120)]))))
    assert state.new_greedy().lazy == lazy


@pytest.mark.parametrize("policy", GRANULAR, ids=str)
def test_every_quota_is_reached_whatever_the_answers(policy):
    shortlists = dict(enumerate(shortlists_of(policy, [noise(90, 120, seed) for seed in range(2)])))
    for quota in (0.5, 1.0):
        state = policy.start(quota, True)
        state.add(shortlists)
        greedy = state.new_greedy()
        greedy.run(lambda item: False)
        assert greedy.quota_reached
        assert quota == 1 or len(greedy.answers) < greedy.function.size


@pytest.mark.parametrize("granularity", ["window", "pixel"])
def test_a_no_discounts_the_same_votes_in_another_image_by_zeta(granularity):
    policy = VoteCoverage("5.10", granularity, zeta=0.25, max_distance=1e-6)
    shortlists = [shortlists_of(policy, [noise(90, 120)])[0]] * 2
    state = policy.start(None, True)
    state.add(dict(enumerate(shortlists)))
    function, twin = state.new_greedy().function, len(shortlists[0].xyxy)
    before, after = function.gains(twin)[False], function.gains(twin, {0: False})[False]
    assert after == pytest.approx(0.25 * before)
    assert before > 0


def test_patches_are_the_features_under_each_vote():
    (scene,) = dpm.Scanner(star_model(threshold=0.0)).scan(noise(90, 120), keep_responses=True)
    votes = scene.candidates.votes
    patches, kinds = (a.reshape(len(votes.filter), 3, -1) for a in vote_patches(scene))
    centres = (votes.xyxy[..., :2] + votes.xyxy[..., 2:]) / 2
    outside = ((centres < 0) | (centres > (120, 90))).any(axis=2)
    assert outside.any()
    assert not patches[outside].any()
    assert not set(kinds[outside].ravel()) & set(kinds[~outside].ravel())
    row = np.flatnonzero(~outside[:, 1])[0]  # a 3 x 3 filter, whose blocks are its cells
    cells = scene.responses.pyramid.patch(votes.level[row, 1], votes.cell[row, 1], (3, 3))
    assert patches[row, 1] == pytest.approx(cells[..., 18:27].ravel())


def blocks(seed):
    return noise(16, 22, seed).repeat(8, 0).repeat(8, 1)


def cue_shortlist(pixels, probability, box=BOX):
    found = dpm.Candidates(label="a", image_size=(176, 128), xyxy=box, score=np.ones(1))
    return place_boxes(ScoredImage(pixels, dpm.Scene(found, 0), dpm.Detections(box, [probability])))


def started(weights, shortlists):
    state = LearningState()
    state.add({image: replace(each, pretrained=weights) for image, each in enumerate(shortlists)})
    return state


def learning(shortlists):
    """Its networks repeat each pick's probability, and halve the odds of other placements."""
    shortlists = list(shortlists)
    layer = np.zeros((answer_features(shortlists[0], []).shape[1] + 1, 1), np.float32)
    layer[0], layer[shortlists[0].features.shape[1] - len(PLACEMENTS)], layer[-1] = 3, 0.7, -0.7
    typical = np.mean([shortlist.appearance[0] for shortlist in shortlists], axis=0)
    network = Perceptron([(layer[:-1], layer[-1])])
    return started(PretrainedWeights(network, network, typical, 0 * typical), shortlists)


def test_a_rejected_lamp_post_lowers_its_look_alikes_everywhere():
    post, other = blocks(0), blocks(1)
    darker = np.roll((0.9 * post).astype(np.uint8), 1, axis=1)
    state = learning(
        [cue_shortlist(post, 0.8), cue_shortlist(darker, 0.8), cue_shortlist(other, 0.6)]
    )
    rows = [state.rows[image].start for image in (1, 2)]
    before = state.probabilities()[rows]
    state.tell(BoxAnswer(0, BOX[0], False))
    after = state.probabilities()[rows]
    assert before[0] > before[1]
    assert after[0] < after[1] / 2


def test_answers_teach_colours_across_different_shapes():
    def tinted(seed):
        tint = [1, 0.6, 0.4] if seed % 2 else [0.4, 0.6, 1]
        return cue_shortlist((blocks(seed)[..., :1] * tint).astype(np.uint8), 0.5)

    state = learning([tinted(seed) for seed in range(32)])
    for image in range(30):
        state.tell(BoxAnswer(image, BOX[0], bool(image % 2)))
    blue, red = (state.probabilities()[state.rows[image].start] for image in (30, 31))
    assert red > 0.7 > 0.3 > blue


def test_a_no_leads_to_another_placement_and_a_yes_does_not():
    state = learning([cue_shortlist(noise(128, 176), 0.8)])
    assert state.choose().xyxy.tolist() == BOX[0].tolist()
    state.tell(BoxAnswer(0, BOX[0], False))
    assert 0.1 < iou(state.choose().xyxy[None], BOX).item() < 0.8
    state.withdraw()
    state.tell(BoxAnswer(0, BOX[0], True))
    assert state.choose() is None


def test_answers_count_the_same_before_and_after_their_image_arrives():
    shortlists = dict(enumerate(cue_shortlist(noise(128, 176, seed), 0.6) for seed in range(4)))
    early, late = Learning().start(None, True), Learning().start(None, True)
    late.add(shortlists)
    for state in (early, late):
        state.tell(BoxAnswer(0, BOX[0], False))
        state.tell(BoxAnswer(2, BOX[0], True))
    for image, shortlist in shortlists.items():
        early.add({image: shortlist})
    assert early.probabilities() == pytest.approx(late.probabilities(), abs=1e-5)


def test_online_regression_finds_the_weights_and_forgets_exactly():
    random, truth = np.random.default_rng(0), np.array([1.5, -1.0, 0.0])
    features = random.normal(size=(1500, 3))
    outcomes = random.random(1500) < sigmoid(features @ truth - 1)
    regression = OnlineLogistic(np.ones(3))
    taught = [regression.learn(x, -1, y) for x, y in zip(features, outcomes, strict=True)]
    assert regression.weights == pytest.approx(truth, abs=0.25)
    for likelihood in taught:
        regression.forget(likelihood)
    assert regression.weights == pytest.approx(0, abs=1e-6)


def test_fitting_learns_where_objects_lie_around_a_pick():
    shortlist = cue_shortlist(noise(128, 176), 0.5)
    small = dpm.AnnotatedImage.of("a", 1, (176, 128), [dpm.Annotation("a", [48, 20, 72, 40])])
    network = fit_weights([(shortlist, small)] * 200, rounds=2).now
    best = shortlist.xyxy[log_odds(network, answer_features(shortlist, [])).argmax()]
    assert iou(best[None], small.xyxy).item() >= 0.5


def test_fitting_for_one_class_learns_its_colours_and_a_review_starts_from_them():
    def case(seed):
        tint = [1, 0.6, 0.4] if seed % 2 else [0.4, 0.6, 1]
        shortlist = cue_shortlist((blocks(seed)[..., :1] * tint).astype(np.uint8), 0.5)
        objects = [dpm.Annotation("a", BOX[0])] * (seed % 2)
        return shortlist, dpm.AnnotatedImage.of("a", 1, (176, 128), objects)

    cases = [case(seed) for seed in range(40)]
    state = started(fit_weights(cases, rounds=1, one_class=True), [case(50)[0], case(51)[0]])
    blue, red = (state.probabilities()[state.rows[image].start] for image in (0, 1))
    assert red > 2 * blue
    assert not fit_weights(cases, rounds=1).appearance_weights.any()


def test_the_fitting_command_writes_what_a_review_reads(rings):
    dpm.write_dataset(rings, "rings")
    dpm.save_model(ring_model("Ring"), "capital.npz")
    arguments = ["rings", "train", "capital.npz", "ring.npz", "--out", "learned.npz"]
    assert CliRunner().invoke(main, arguments, catch_exceptions=False).exit_code == 0
    state = started(load_weights("learned.npz"), [cue_shortlist(blocks(0), 0.5)])
    assert 0 < state.choose().probability < 1


def test_only_the_bundled_person_has_networks_of_its_own():
    def weights_of(model):
        detector = Detector(model, threads=1)
        plans = [(detector.method, Learning())]
        return shortlists_for(detector, noise(90, 120), plans)[0].pretrained

    assert weights_of("person") is not weights_of("car") is weights_of(ring_model("person"))
    assert weights_of("person").appearance_weights.any()
    assert not weights_of("car").appearance_weights.any()


def test_the_oracle_confirms_each_object_once_and_does_not_count_difficult_ones():
    objects = [dpm.Annotation("a", [0, 0, 4, 4]), dpm.Annotation("a", [9, 9, 12, 12], True)]
    oracle = Oracle([dpm.AnnotatedImage.of("a", 1, (20, 20), objects)])
    boxes = np.array([[0, 0, 4, 1.9], [0, 0, 4, 2], [0, 0, 4, 4], [9, 9, 12, 12]])
    assert [oracle.answer(0, box) for box in boxes] == [False, True, False, True]
    assert (oracle.found, oracle.objects) == (1, 1)
    run = SimulatedReview(np.array([0, 1, 1, 2, 3]), 5)
    assert [run.questions_for(share) for share in (0.2, 0.21, 0.6, 0.61)] == [1, 3, 4, None]


@pytest.mark.parametrize("option", [{"zeta": 2}, {"objective": "5.11"}, {"granularity": "cell"}])
def test_bad_options(option):
    with pytest.raises(dpm.InputError, match=next(iter(option))):
        replace(VoteCoverage(), **option)


def test_feedback_finds_more_people_than_the_lists(data):
    people = dpm.load_dataset(data / "VOC2007", "trainval")[:120]
    detector = Detector(data / "models/release3/VOC2008/person_final.mat", threads=1)
    policies = {name: POLICIES[name] for name in ("learning", "list")}
    runs = simulate(detector, people, policies, budget=400)
    found = {name: run.found[-1] for name, run in runs.items()}
    assert found["learning"] > max(found["list"], found["nms list"])
