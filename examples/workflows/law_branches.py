"""law, with a job for each branch.  Usage, from the folder that holds this file:

    PYTHONPATH=$PWD law run law_branches.Shout --workflow htcondor --local-scheduler
"""

from pathlib import Path

import law

law.contrib.load("htcondor")
RESULTS = Path(__file__).resolve().parent / "results"


class Shout(law.htcondor.HTCondorWorkflow):
    def create_branch_map(self):
        return ["uno", "dos", "tres"]

    def output(self):
        return law.LocalFileTarget(RESULTS / self.branch_data)

    def run(self):
        self.output().dump(self.branch_data.upper(), formatter="text")

    def htcondor_output_directory(self):
        return law.LocalDirectoryTarget(RESULTS / "jobs")

    def htcondor_use_local_scheduler(self):
        return True

    def htcondor_job_config(self, config, job_num, branches):
        config.custom_content.append(("getenv", "PATH, PYTHONPATH"))
        return config
