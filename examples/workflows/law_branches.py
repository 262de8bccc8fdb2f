"""law, with a job for each branch.  Usage, from the folder that holds this file:

    PYTHONPATH=$PWD law run law_branches.Shout --workflow htcondor --local-scheduler
"""

from pathlib import Path

import law
from law.job.base import BaseJobFileFactory

law.contrib.load("htcondor")
RESULTS = Path(__file__).resolve().parent / "results"


class Shout(law.htcondor.HTCondorWorkflow):
    def create_branch_map(self) -> list[str]:
        return ["uno", "dos", "tres"]

    def output(self) -> law.LocalFileTarget:
        return law.LocalFileTarget(RESULTS / self.branch_data)

    def run(self) -> None:
        self.output().dump(self.branch_data.upper(), formatter="text")

    def htcondor_output_directory(self) -> law.LocalDirectoryTarget:
        return law.LocalDirectoryTarget(RESULTS / "jobs")

    def htcondor_use_local_scheduler(self) -> bool:
        return True

    def htcondor_job_config(self, config: BaseJobFileFactory.Config, job_num: int,
                            branches: list[int]) -> BaseJobFileFactory.Config:
        config.custom_content.append(("getenv", "PATH, PYTHONPATH"))
        return config
