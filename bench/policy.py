"""The job rate of many submitters, under a policy that makes the scheduler check everything and refuse nothing."""

from collections.abc import Mapping
from pathlib import Path

from pools import SMALL, TRUE, kuntur_pool

GROUPS = 10
SUBMITTERS = 100
PLENTY = 1_000_000

LOOSE_POLICY: dict[str, object] = {
    "GROUP_NAMES": " ".join(f"group{group}" for group in range(GROUPS)),
    **{f"GROUP_QUOTA_group{group}": PLENTY for group in range(GROUPS)},
    "GROUP_ACCEPT_SURPLUS": True,
    "NEGOTIATOR_ALLOW_QUOTA_OVERSUBSCRIPTION": True,
    **dict.fromkeys(["SUBMITTER_CEILING", "SUBMITTER_MAX_RUNNING", "SUBMITTER_MAX_JOBS", "SUBMITTER_START_RATE",
                     "SUBMITTER_START_BURST"], f'UserName == "nobody" ? 1 : {PLENTY}'),
    **dict.fromkeys(["MAX_JOBS_RUNNING", "MAX_JOBS_PER_OWNER", "MAX_JOBS_SUBMITTED", "JOB_START_COUNT",
                     "LICENSE_LIMIT"], PLENTY),
    "JOB_START_DELAY": 1,
    "JOB_START_CHARGE": 1,
    "JOB_COUNT_THROTTLE": -PLENTY,
    "EXPRESS_MAX_DURATION": 60,
    "MACHINE_RESOURCE_Boards": PLENTY,
}
LOOSE_JOB = (f"concurrency_limits = license\nmax_per_machine = {PLENTY}\nrequest_Boards = 1\n"
             "allowed_execute_duration = 3600\n")


def policy_rate(build: Path, policy: Mapping[str, object], count: int) -> float:
    """The jobs are queued on hold and released together, so that every submitter competes from the first start."""
    each = max(1, count // SUBMITTERS)
    with kuntur_pool(build, policy) as pool:
        for user in range(SUBMITTERS):
            pool.run("condor_submit", stdin=f"executable = {TRUE}\nlog = rate.log\nhold = true\n{SMALL}"
                     f"accounting_group = group{user % GROUPS}\naccounting_group_user = user{user}\n"
                     f"{LOOSE_JOB if policy else ''}queue {each}\n")
        return pool.rate_after(lambda: pool.run("condor_release", "-all"), each * SUBMITTERS)
