"""Dask, with each worker a job.  Usage: python dask_workers.py ADDRESS, by which the pool's machines reach this one."""

import sys

from dask_jobqueue import HTCondorCluster
from distributed import Client

address = sys.argv[1]
with HTCondorCluster(cores=1, memory="1GB", disk="1GB", log_directory="dask-logs",
                     scheduler_options={"host": address, "dashboard_address": "127.0.0.1:0"},
                     worker_extra_args=["--dashboard-address", "127.0.0.1:0"]) as cluster:
    cluster.adapt(maximum_jobs=4)
    with Client(cluster) as client:
        print("longest:", max(client.gather(client.map(len, ["kuntur", "condor", "vultur gryphus"]))))
