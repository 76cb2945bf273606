import numpy as np
import pytest
import reference as ref
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import model_selection
from sklearn.linear_model import Ridge

from kmesn import Accumulative, KFold, SingleSplit, WalkForward, cross_validate


def drawn(scheme, n):
    """Each fold as text: t trains, V validates, and a dot is unused."""
    steps = np.arange(n)
    return [
        "".join(np.select([np.isin(steps, a), np.isin(steps, b)], ["t", "V"], "."))
        for a, b in scheme.split(steps[:, None])
    ]


@pytest.mark.parametrize(
    ("scheme", "picture"),
    [
        (SingleSplit(validation_size=0.25), "tttttttttVVV"),
        (SingleSplit(validation_size=2, gap=1), "ttttttttt.VV"),
        (KFold(3), "VVVVtttttttt ttttVVVVtttt ttttttttVVVV"),
        (KFold(3, gap=1), "VVVV.ttttttt ttt.VVVV.ttt ttttttt.VVVV"),
        (KFold(3, validation_size=6), "VVVVVVtttttt tttVVVVVVttt ttttttVVVVVV"),
        (Accumulative(3), "ttttttVV.... ttttttttVV.. ttttttttttVV"),
        (Accumulative(2, validation_size=5, min_train=4, gap=1), "tttt.VVVVV.. tttttt.VVVVV"),
        (WalkForward(3), "ttttttVV.... ..ttttttVV.. ....ttttttVV"),
        (WalkForward(2, validation_size=5, train_size=4, gap=1), "tttt.VVVVV.. ..tttt.VVVVV"),
    ],
    ids=repr,
)
def test_schemes_look_as_defined(scheme, picture):
    assert drawn(scheme, 12) == picture.split()


@settings(max_examples=200, deadline=None, derandomize=True, database=None)
@given(
    kind=st.sampled_from([KFold, Accumulative, WalkForward]),
    n=st.integers(60, 200),
    k=st.integers(3, 9),
    size=st.none() | st.integers(1, 15),
    gap=st.integers(0, 5),
)
def test_folds_keep_their_gap_and_their_direction(kind, n, k, size, gap):
    folds = list(kind(k, validation_size=size, gap=gap).split(np.zeros((n, 1))))
    assert len({block[0] for _, block in folds}) == k
    assert folds[-1][1][-1] == n - 1
    for train, block in folds:
        assert np.abs(train[:, None] - block).min() == gap + 1
        assert kind is KFold or train.max() < block.min()
        assert len(block) == (size or np.ptp(block) + 1)


@settings(max_examples=100, deadline=None, derandomize=True, database=None)
@given(
    labels=st.lists(st.integers(0, 3), min_size=8, max_size=40), k=st.integers(2, 4), data=st.data()
)
def test_k_fold_validates_each_sequence_once_and_splits_no_group(labels, k, data):
    n = len(labels)
    rest = st.lists(st.integers(0, k), min_size=n - k, max_size=n - k)
    for groups in (None, np.array([*range(k), *data.draw(rest)])):
        folds = list(KFold(k).split([np.zeros((1, 1))] * n, labels, groups))
        assert sorted(np.concatenate([block for _, block in folds])) == list(range(n))
        for train, block in folds:
            assert len(block) and sorted([*train, *block]) == list(range(n))
            assert groups is None or not set(groups[train]) & set(groups[block])


@pytest.mark.parametrize(
    "scheme",
    [SingleSplit(), KFold(4, validation_size=0.2), Accumulative(3, stratify=True)],
    ids=repr,
)
def test_sorted_classes_are_spread_over_the_blocks(scheme):
    labels = np.repeat([0, 1, 2], [30, 20, 10])
    for _, block in scheme.split(np.zeros((60, 4, 1)), labels):
        np.testing.assert_allclose(
            np.bincount(labels[block]), np.array([3, 2, 1]) * len(block) / 6, atol=1
        )


@pytest.mark.parametrize(
    "scheme", [SingleSplit(), KFold(3, shuffle=True), Accumulative(3), WalkForward(3)], ids=repr
)
def test_schemes_serve_as_scikit_learn_splitters(scheme):
    rows = np.random.default_rng(0).random((50, 3))
    search = model_selection.GridSearchCV(Ridge(), {"alpha": [1e-3, 1e3]}, cv=scheme)
    assert search.fit(rows, rows.sum(axis=1)).best_params_ == {"alpha": 1e-3}
    for name in ("sequence labels", "frame labels"):
        model, data = ref.estimator(name), ref.task(name)
        theirs = model_selection.cross_val_score(model, *data, cv=scheme, error_score="raise")
        np.testing.assert_allclose(
            1 - theirs, cross_validate(model, *data, scheme, strict=True).error, atol=1e-9
        )


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: KFold(gap=-1), "gap"),
        (lambda: KFold(over="rows"), "over"),
        (lambda: KFold(13), "does not fit into 12"),
        (lambda: KFold(2, gap=6), "none of the 12"),
        (lambda: WalkForward(train_size=1.5), "train_size"),
        (lambda: Accumulative(2, validation_size=7), "does not fit"),
    ],
)
def test_impossible_schemes_are_refused(make, message):
    with pytest.raises(ValueError, match=message):
        drawn(make(), 12)


@given(gap=st.integers(1, 3), k=st.integers(2, 5))
def test_a_gap_between_sorted_classes_keeps_each_class_and_its_distance(gap, k):
    labels, X = np.repeat([0, 1, 2], 60), np.zeros((180, 4, 1))
    plain, folds = KFold(k).split(X, labels), KFold(k, gap=gap).split(X, labels)
    for (all_others, same_block), (train, block) in zip(plain, folds, strict=True):
        far = np.abs(all_others[:, None] - block).min(axis=1) > gap
        assert list(block) == list(same_block) and list(train) == list(all_others[far])
        assert set(labels[train]) == {0, 1, 2}
    for train, _ in KFold(k, gap=gap, shuffle=True).split(X, labels):
        assert np.ptp(np.bincount(labels[train], minlength=3)) <= 2
