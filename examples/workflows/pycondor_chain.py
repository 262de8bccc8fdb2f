"""pycondor, with two jobs in a row.  Usage: python pycondor_chain.py"""

from pycondor import Dagman, Job

dag = Dagman("chain", submit="chain")
folders = {"submit": "chain", "output": "chain", "error": "chain", "log": "chain"}
count = Job("count", "/usr/bin/seq", arguments="3", dag=dag, **folders)
reverse = Job("reverse", "/usr/bin/tac", arguments="chain/count.output", retry=2, dag=dag, **folders)
reverse.add_parent(count)
dag.build_submit(fancyname=False)
