import pytest


@pytest.fixture
def stage_calls(monkeypatch):
    """The names of the costly stages, noted each time that one is computed."""
    from kmesn.engine import centroids, inputs, states, weights

    calls = []

    def watch(module, name):
        original = getattr(module, name)
        monkeypatch.setattr(module, name, lambda *args: (calls.append(name), original(*args))[1])

    watch(inputs, "fit_scaler")
    watch(centroids, "fit_centroids")
    watch(states, "project")
    watch(weights, "recurrent_weights")
    return calls
