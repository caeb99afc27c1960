"""A real Dask cluster of two worker processes, on loopback."""

import pytest


def local_cluster(folder, **environment):
    return pytest.importorskip("distributed").LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        local_directory=str(folder),
        env=environment,
    )
