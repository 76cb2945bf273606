"""Trials in other processes give what they give here."""

import os

import joblib
import pytest
import reference as ref
import xarray as xr

from kmesn import SequentialSearch, Stages, compare

DATA, MODEL = ref.task("sequence labels"), ref.estimator("labels", readout="frames")


def traced_stages(log):
    """Stages that note each process in which they arrive."""

    class Traced(Stages):
        def __setstate__(self, state):
            vars(self).update(state)
            with log.open("a") as file:
                print(os.getpid(), file=file)

    return Traced(*DATA)


def searched(stages):
    return SequentialSearch(MODEL, 3, n_iter=(12, 4, 4, 4)).fit(stages).results_


def compared():
    return compare(MODEL, *DATA, sizes=[8, 16], seeds=2).error


def test_a_dask_cluster_gets_the_data_once_a_worker_and_gives_the_same_results(tmp_path):
    distributed = pytest.importorskip("distributed")
    local, log = (searched(Stages(*DATA)), compared()), tmp_path / "arrivals"
    options = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": tmp_path}
    with (
        distributed.LocalCluster(
            n_workers=2, threads_per_worker=1, processes=True, **options
        ) as cluster,
        distributed.Client(cluster) as client,
        joblib.parallel_config(backend="dask"),
    ):
        remote = searched(traced_stages(log)), compared()
        workers = client.run(os.getpid).values()
        assert "kmesn" not in str(client.run(lambda dask_worker: list(dask_worker.plugins)))
    assert sorted(map(int, log.read_text().split())) == sorted(workers)
    for here, there in zip(local, remote, strict=True):
        xr.testing.assert_allclose(there, here)


def test_worker_processes_give_the_same_results(tmp_path):
    with joblib.parallel_config(backend="loky", n_jobs=2):
        remote = searched(traced_stages(tmp_path / "arrivals"))
    assert set(map(int, (tmp_path / "arrivals").read_text().split())) - {os.getpid()}
    xr.testing.assert_allclose(remote, searched(Stages(*DATA)))
