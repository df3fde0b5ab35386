import tracemalloc

import numpy as np
import pytest
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.utils.estimator_checks import check_estimator

from monitor.emotion.norms import WORD_PAD
from monitor.estimators import (
    LSSVM,
    BackPropagationNet,
    FuzzyCognitiveMap,
    GraPcaLssvm,
    GreyRelationalSelector,
    PadSVM,
    VoiceModel,
)
from monitor.learn.cognitive_map import evolve
from monitor.learn.grey import grey_grades
from monitor.learn.metrics import concordance, mean_recall

X = np.random.default_rng(0).normal(size=(400, 10))
CURVE = np.sin(X[:, 0]) + 0.5 * X[:, 1]
CLASSES = np.array(["angry", "happy", "sad"])[np.argmax(X[:, :3], axis=1)]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "estimator",
    [
        LSSVM(),
        GreyRelationalSelector(),
        GraPcaLssvm(),
        PadSVM(),
        BackPropagationNet(),
        FuzzyCognitiveMap(generations=40),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_scikit_learns_own_checks(estimator):
    reason = "centres are drawn by weight, so weighting a row is not quite repeating it"
    check_estimator(estimator, expected_failed_checks={"check_sample_weight_equivalence_on_dense_data": reason})


def test_the_lssvm_solves_the_papers_system():
    standardised = (X - X[:100].mean(axis=0)) / X[:100].std(axis=0)
    train = standardised[:100]
    test = standardised[100:]
    system = np.ones((101, 101))
    system[0, 0] = 0
    system[1:, 1:] = rbf_kernel(train, gamma=0.1) + np.eye(100) / 5
    bias, *alphas = np.linalg.solve(system, [0, *CURVE[:100]])
    predicted = LSSVM(C=5, gamma=1).fit(X[:100], CURVE[:100]).predict(X[100:])
    np.testing.assert_allclose(predicted, rbf_kernel(test, train, gamma=0.1) @ alphas + bias, atol=1e-3)


def test_held_out_predictions_cannot_see_a_groups_own_labels():
    groups = np.arange(400) // 10
    features = X[groups] + 0.01 * X
    target = np.random.default_rng(1).normal(size=40)[groups]
    assert np.corrcoef(LSSVM().fit(features, target).held_out_, target)[0, 1] > 0.9
    assert np.corrcoef(LSSVM().fit(features, target, groups=groups).held_out_, target)[0, 1] < 0.3


def test_the_lssvm_never_holds_a_kernel_of_all_rows():
    features = np.random.default_rng(1).normal(size=(50_000, 10))
    tracemalloc.start()
    model = LSSVM(n_centres=400).fit(features, np.sin(features[:, 0]))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50_000 * 400 * 4
    assert model.score(X, np.sin(X[:, 0])) > 0.9


def test_grey_grades_by_hand():
    grades = grey_grades(np.array([[2, 1], [4, 1], [6, 1]]), np.array([1, 2, 3]), scaling="first")
    assert grades == pytest.approx([1, (1 + 1 / 2 + 1 / 3) / 3])


def test_the_selector_keeps_what_follows_the_target_in_any_row_order():
    features = np.column_stack([X[:, 2:], CURVE + 0.2 * X[:, 5], CURVE + 0.2 * X[:, 6]])
    for rows in (slice(None), slice(None, None, -1)):
        kept = GreyRelationalSelector().fit(features[rows], CURVE[rows]).get_support(indices=True)
        assert {8, 9} <= set(kept)
    assert GreyRelationalSelector(2).fit_transform(features, CURVE).shape == (400, 2)


def test_pca_drops_only_what_is_redundant():
    tripled = np.tile(X, 3)
    targets = np.column_stack([CURVE, X[:, 4]])
    model = GraPcaLssvm(gra=False).fit(tripled[:300], targets[:300])
    assert [reduction.shape for reduction in model.reductions_] == [(30, 10)] * 2
    assert model.score(tripled[300:], targets[300:]) > 0.9


@pytest.mark.parametrize(
    "model", [PadSVM(), BackPropagationNet(), FuzzyCognitiveMap(WORD_PAD)], ids=["svm", "net", "map"]
)
def test_classifiers_learn(model):
    assert model.fit(X[:300], CLASSES[:300]).score(X[300:], CLASSES[300:]) > 0.85


def test_an_svm_on_pad_knows_only_what_pad_tells():
    def accuracy(source, pad):
        model = PadSVM(source, GraPcaLssvm(gra=False))
        model.fit(X[:300], CLASSES[:300], pad[:300])
        return model.score(X[300:], CLASSES[300:])

    assert accuracy("pad", X[:, :3]) > 0.8
    assert accuracy("both", X[:, 5:8]) > 0.8
    assert accuracy("pad", X[:, 5:8]) < 0.55


def test_class_links_fall_with_distance_and_the_map_settles():
    model = FuzzyCognitiveMap(WORD_PAD, generations=5).fit(X, CLASSES)
    angry, happy, sad = range(3)
    links = model.map_.links
    assert links[angry, sad] > links[angry, happy] > links[happy, sad] > 0
    nodes = model.scaling_(X).clip(-1, 1)
    drive = nodes @ model.map_.weights + model.map_.bias
    states = model.class_scores(X)
    np.testing.assert_allclose(states, np.tanh(drive + states @ links), atol=1e-4)


def test_the_genetic_algorithm_finds_a_known_optimum():
    goal = np.linspace(-0.9, 0.9, 20)
    best, _ = evolve(lambda pool: -np.abs(pool - goal).sum(axis=1), 20, 60, 200, np.random.default_rng(0))
    np.testing.assert_allclose(best, goal, atol=0.03)


def test_metrics_by_hand():
    truth = np.array([-1.0, 1.0])
    assert concordance(truth, truth) == pytest.approx(1)
    assert concordance(truth, -truth) == pytest.approx(-1)
    assert concordance(truth, truth / 2) == pytest.approx(0.8)
    assert concordance(truth, truth + 1) == pytest.approx(2 / 3)
    assert mean_recall(list("aaab"), list("aaaa")) == 0.5


@pytest.mark.filterwarnings("error")
def test_mean_recall_counts_only_the_classes_that_are_true():
    assert mean_recall(list("aabb"), list("azbb")) == 0.75


def test_the_voice_model_learns_classes_and_pad_together():
    model = VoiceModel().fit(X[:300], CLASSES[:300], X[:300, :3] / 3, groups=np.arange(300) // 20)
    assert np.mean(model.predict(X[300:]) == CLASSES[300:]) > 0.85
    assert concordance(X[300:, 1] / 3, model.predict_pad(X[300:])[:, 1]) > 0.95
