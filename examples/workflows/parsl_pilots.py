"""Parsl, with pilot jobs.  Usage: python parsl_pilots.py ADDRESS, by which the pool's machines reach this one."""

import sys

import parsl
from parsl.executors import HighThroughputExecutor
from parsl.providers import CondorProvider


@parsl.python_app
def wingspan(feet: float) -> float:
    return round(feet * 0.3048, 1)


# A job has to be told where Parsl's programs are, and Python needs a short TMPDIR for its sockets.
pilots = CondorProvider(init_blocks=1, max_blocks=4, cores_per_slot=1, mem_per_slot=1,
                        worker_init=f"export PATH={sys.prefix}/bin:/usr/bin:/bin TMPDIR=/tmp")
executor = HighThroughputExecutor(address=sys.argv[1], max_workers_per_node=1, provider=pilots)
with parsl.load(parsl.Config(executors=[executor])):
    print("metres:", [future.result() for future in map(wingspan, (9, 10, 11))])
