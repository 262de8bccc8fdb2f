"""The schedules that `kuntur simulate` gives: small ones worked out from docs/scheduling.md, and generated ones beside
a naive model."""

import random
from collections import defaultdict, namedtuple

import pytest

from simulation import Job, history_job, simulate

Run = namedtuple("Run", "job start machine")


def test_one_users_jobs_run_in_order_and_an_end_comes_before_a_start(shell):
    done = simulate(shell, [Job(0, 10), Job(0, 5), Job(1, 7), Job(12, 1, cores=2)], "1x2")
    assert done.runs == {1: (0, 10), 2: (0, 5), 3: (5, 12), 4: (12, 13)}
    assert done.policy["utilisation"] == pytest.approx(24 / 26)
    assert done.policy["wait"] == {"median": 0, "p95": 4, "max": 4}


def test_the_lighter_user_goes_first(shell):
    done = simulate(shell, [Job(0, 100), Job(0, 100), Job(50, 100, user=2), Job(50, 100, user=3)], "1x1")
    assert done.starts == [0, 300, 100, 200]
    assert [(user["name"], user["share"], user["wait"]["median"]) for user in done.policy["users"]] == [
        ("1", 0.5, 150), ("2", 0.25, 50), ("3", 0.25, 150)]


def test_past_use_counts_until_it_has_decayed(shell):
    def order(gap):
        jobs = [Job(0, 1000), Job(1000, 1, user=2), Job(1000 + gap, 10), Job(1000 + gap, 10, user=2)]
        return [start - 1000 - gap for start in simulate(shell, jobs, "1x1", "PRIORITY_HALFLIFE = 100").starts[2:]]

    assert order(gap=50) == [10, 0]
    assert order(gap=5000) == [0, 10]  # both are at 0.5, and the first started least recently


def test_the_tightest_machine_that_accepts_the_job(shell):
    jobs = [Job(0, 9, cores=3), Job(1, 9), Job(2, 9), Job(3, 9, cores=4)]
    assert simulate(shell, jobs, "1x8 1x4").machines == ["node2", "node2", "node1", "node1"]
    picky = 'START = Machine == "node1" || Owner != "1"'
    assert simulate(shell, jobs, "1x8 1x4", picky).machines == ["node1"] * 4


@pytest.mark.parametrize("config, starts", [
    ("SUBMITTER_MAX_RUNNING = 2", [0, 0, 100, 100]),
    ('SUBMITTER_CEILING = UserName == "1" ? 3 : undefined', [0, 0, 0, 100]),
    ("SUBMITTER_START_RATE = 0.4", [0, 2.5, 5, 7.5]),
    ("JOB_START_COUNT = 3\nJOB_START_DELAY = 7", [0, 0, 0, 7]),
    ("JOB_COUNT_STEP = 1\nJOB_COUNT_THROTTLE = 9998\nJOB_COUNT_WINDOW = 2000000", [0, 0, 0, 2000000]),
    ("MEMORY = 300", [0, 0, 100, 100]),
    ("MEMORY = 3000\nJOB_DEFAULT_REQUESTMEMORY = 2000", [0, 100, 200, 300]),
    ("START = time() >= 946684800 + 500", [500] * 4),
    ('X_LIMIT = 1\nJOB_TRANSFORM_NAMES = T\nJOB_TRANSFORM_T = SET ConcurrencyLimits "x"', [0, 100, 200, 300]),
    ("MACHINE_RESOURCE_Boards = 3\nJOB_TRANSFORM_NAMES = T\nJOB_TRANSFORM_T = SET RequestBoards 1", [0, 0, 0, 100]),
    ("JOB_TRANSFORM_NAMES = T\nJOB_TRANSFORM_T = EVALSET JobPrio ClusterId\nMAX_JOBS_RUNNING = 1", [300, 200, 100, 0]),
])
def test_settings_apply_as_in_a_pool(shell, config, starts):
    assert simulate(shell, [Job(0, 100)] * 4, "1x8", config).starts == starts


def test_groups_from_a_transform(shell):
    config = ("GROUP_NAMES = g1 g2\nGROUP_QUOTA_g1 = 3\nGROUP_QUOTA_g2 = 1\nJOB_TRANSFORM_NAMES = T\n"
              'JOB_TRANSFORM_T = EVALSET AccountingGroup strcat("g", SwfGroup, ".", Owner)')
    done = simulate(shell, [Job(0, 10, group=1)] * 6 + [Job(0, 10, user=2, group=2)] * 3, "1x4", config)
    assert done.starts == [0, 0, 0, 10, 10, 10, 0, 10, 20]
    assert [(group["name"], group["jobs"]) for group in done.policy["groups"]] == [("g1", 6), ("g2", 3), ("<none>", 0)]


def test_a_requested_time_opens_the_express_lane_unless_it_was_overrun(shell):
    jobs = [Job(0, 100), Job(1, 50, user=2), Job(2, 70, asked=60), Job(3, 10, asked=60)]
    done = simulate(shell, jobs, "1x1", "EXPRESS_MAX_DURATION = 60")
    assert done.runs == {1: (0, 100), 4: (100, 110), 2: (110, 160), 3: (160, 230)}


def test_a_duration_limit_cuts_a_job_short(shell):
    limit = "JOB_TRANSFORM_NAMES = T\nJOB_TRANSFORM_T = SET AllowedJobDuration 30"
    done = simulate(shell, [Job(0, 100), Job(0, 30)], "1x1", limit)
    assert (done.runs, done.policy["cut_short"]) == ({1: (0, 30), 2: (30, 60)}, 1)


def test_an_overtaken_job_gets_its_machine(shell):
    """Job 2 is first overtaken at 50. Its machine is kept from 170 on, so the job of 200 has to wait."""
    jobs = [Job(0, 100), Job(1, 10, cores=2)] + [Job(submit, 90) for submit in (50, 100, 150, 200, 250)]
    assert simulate(shell, jobs, "1x2", "RESERVE_AFTER = 120").starts == [0, 240, 50, 100, 150, 250, 250]
    assert simulate(shell, jobs, "1x2", "RESERVE_MACHINES = 0").starts == [0, 340, 50, 100, 150, 200, 250]


def test_a_reservation_gives_way_in_the_second_that_the_order_changes(shell):
    """From 1000 on, user 2's key is 0.5 * 15.98 * 2^(-t/100). User 1 runs one core, for a key of nearly 1.5. They cross
    at t = 241.4, after which user 1's wide job no longer goes first."""
    jobs = [Job(0, 5000), Job(0, 1000, cores=16, user=2), Job(1000, 10, cores=17), Job(1000, 1), Job(1002, 10, user=2)]
    done = simulate(shell, jobs, "1x17", "PRIORITY_HALFLIFE = 100\nRESERVE_AFTER = 1")
    assert done.starts == [0, 0, 5000, 1000, 1242]


def test_an_evicted_job_starts_over_after_its_retirement_time(shell):
    done = simulate(shell, [Job(0, 100), Job(10, 20, user=2)], "1x1", 'RANK = Owner == "2"\nMAXJOBRETIREMENTTIME = 30')
    assert done.runs == {2: (30, 50), 1: (50, 150)}
    assert [done.policy[key] for key in ("evictions", "lost_core_seconds", "utilisation")] == [1, 30, 1]


def test_jobs_that_evict_each_other_for_ever_are_given_up(shell):
    jobs = [Job(0, 10**6, cores=8), Job(0, 10**6, cores=8, user=2)]
    config = "PREEMPTION_REQUIREMENTS = true\nPRIORITY_HALFLIFE = 10"
    done = simulate(shell, jobs, "1x8", config + "\nSUBMITTER_SORT_EXPR = Priority")
    assert (done.policy["jobs"], done.not_run) == (1, {"evicted": 1})


@pytest.mark.parametrize("config, reason", [
    ('SUBMITTER_MAX_RUNNING = UserName == "2" ? 0 : undefined', "submitter_limit"),
    ('START = Owner != "2"', "machines_refuse"),
    ('START = Owner != "2" || time() < 0', "machines_refuse"),
    ('JOB_TRANSFORM_NAMES = T\nJOB_TRANSFORM_T = EVALSET JobStatus Owner == "2" ? 5 : 1', "held"),
    ('SUBMIT_REQUIREMENT_NAMES = R\nSUBMIT_REQUIREMENT_R = Owner != "2"', "refused"),
    ('SUBMITTER_MAX_JOBS = UserName == "2" ? 0 : undefined', "refused"),
])
def test_jobs_that_cannot_run_are_counted_and_not_waited_for(shell, config, reason):
    jobs = [Job(0, 5, cores=3), Job(0, 5, user=2), Job(1, 0), Job(1, 5, cores=0), Job(2, 5), Job(9, 5, user=2)]
    done = simulate(shell, jobs, "2x2", config)
    assert (done.runs, done.report["skipped"], done.not_run) == ({5: (2, 7)}, 2, {"too_wide": 1, reason: 2})
    assert done.policy["too_wide"] == 1 and done.policy["refused"] + done.policy["unfinished"] == 2


def test_a_step_puts_off_only_the_looks_that_find_nothing(shell):
    config = "START = time() >= 946684800 + 100"
    assert simulate(shell, [Job(0, 7), Job(0, 7)], "1x1", config, "--step", 60).starts == [121, 128]


def test_a_history_keeps_what_the_policy_reads(shell):
    jobs = [history_job(1, 0, ConcurrencyLimits="lic"), history_job(1, 1, ConcurrencyLimits="lic"),
            history_job(2, 0, Project="none"), history_job(3, 0, Requirements="/Expr(false)/", Tags=["a", 1]),
            history_job(4, 0, RequestMemory="/Expr(Usage * 2)/", Usage=1000),
            history_job(5, 0, RequestCpus="/Expr(TARGET.Cpus)/", CpusProvisioned=2, AccountingGroup="bio.bo")]
    config = 'LIC_LIMIT = 1\nSTART = Project =!= "none" && (Tags =?= undefined || member("a", Tags))'
    done = simulate(shell, jobs[::-1], "1x8x1999", config)
    assert [(row["id"], row["user"], row["start"], row["cores"]) for row in done.rows] == [
        ("1.0", "ann", "1700000000", "1"), ("1.1", "ann", "1700000010", "1"), ("3.0", "ann", "1700000000", "1"),
        ("5.0", "bio.bo", "1700000000", "2")]
    assert done.not_run == {"machines_refuse": 1, "too_large": 1}


def test_a_cluster_is_refused_whole(shell):
    jobs = [history_job(1, proc) for proc in range(3)] + [history_job(2, 0)]
    done = simulate(shell, jobs, "1x4", "MAX_JOBS_PER_OWNER = 2")
    assert ([row["id"] for row in done.rows], done.not_run) == (["2.0"], {"refused": 3})


def generate(seed, count, widths):
    dice = random.Random(seed)
    return sorted(Job(dice.randrange(count * 6), dice.randrange(1, 120), dice.choice(widths), dice.randrange(1, 5),
                      asked=dice.choice([-1, 60, 200])) for _ in range(count))


def model(jobs, sizes, half_life, most_running):
    """Fair share without reservations, second by second and with everything counted afresh."""
    runs, priority, last_turn = [], defaultdict(lambda: 0.5), defaultdict(int)
    waiting, now = list(range(len(jobs))), 0
    while waiting:
        running = [run for run in runs if run.start + jobs[run.job].run > now]

        def of_user(user):
            return [jobs[run.job].cores for run in running if jobs[run.job].user == user]

        def room(machine):
            there = [jobs[run.job].cores for run in running if run.machine == machine]
            return sizes[machine] - sum(there), -len(there), machine  # each job takes the same memory

        def turn(job):
            user = jobs[job].user
            oldest = min(other for other in waiting if jobs[other].user == user)
            return (sum(of_user(user)) + 0.5) * priority[user], last_turn[user], oldest, job

        rooms = sorted(map(room, range(len(sizes))))
        ready = [job for job in waiting if jobs[job].submit <= now and jobs[job].cores <= rooms[-1][0]
                 and len(of_user(jobs[job].user)) < most_running]
        if ready:
            job = min(ready, key=turn)
            runs.append(Run(job, now, next(machine for free, _, machine in rooms if free >= jobs[job].cores)))
            waiting.remove(job)
            last_turn[jobs[job].user] = len(runs)
            continue
        now += 1
        for user in priority:
            priority[user] = max(0.5, sum(of_user(user)) + (priority[user] - sum(of_user(user))) * 0.5**(1 / half_life))
    return sorted(runs)


@pytest.mark.parametrize("seed", range(8))
def test_the_schedule_is_the_naive_models(shell, seed):
    jobs, most_running = generate(seed, 120, [1, 1, 2, 3, 6]), [100, 3][seed % 2]
    config = f"RESERVE_MACHINES = 0\nPRIORITY_HALFLIFE = 300\nSUBMITTER_MAX_RUNNING = {most_running}"
    done = simulate(shell, jobs, "2x4 1x6", config)
    assert list(zip(done.starts, done.machines)) == [(run.start, f"node{run.machine + 1}")
                                                     for run in model(jobs, [4, 4, 6], 300, most_running)]


POLICIES = ["", "SHARE_POLICY = job_count\nJOB_COUNT_WINDOW = 700", "EXPRESS_MAX_DURATION = 60\nEXPRESS_WINDOW = 400",
            "SUBMITTER_START_RATE = 0.0625", "JOB_COUNT_THROTTLE = 9996\nJOB_COUNT_WINDOW = 300",
            "PREEMPTION_REQUIREMENTS = RemoteUserPrio > 2 * SubmitterUserPrio",
            "GROUP_NAMES = g0 g1\nGROUP_QUOTA_g0 = 9\nGROUP_QUOTA_g1 = 7\nGROUP_ACCEPT_SURPLUS = true\n"
            "JOB_TRANSFORM_NAMES = T\n"
            'JOB_TRANSFORM_T = EVALSET AccountingGroup strcat("g", int(Owner) % 2, ".", Owner)']


@pytest.mark.parametrize("policy", POLICIES)
def test_every_job_runs_whole_and_no_machine_is_overfilled(shell, policy):
    jobs = generate(policy, 600, [1, 1, 1, 2, 8])
    done = simulate(shell, jobs, "2x8", f"RESERVE_AFTER = 30\nPRIORITY_HALFLIFE = 200\n{policy}")
    changes, used = [], defaultdict(int)
    for job, (start, end), machine in zip(jobs, done.runs.values(), done.machines, strict=True):
        assert start >= job.submit and end - start == job.run
        changes += [(start, job.cores, machine), (end, -job.cores, machine)]
    for _, cores, machine in sorted(changes):
        used[machine] += cores
        assert used[machine] <= 8
    waits = sorted(start - job.submit for job, start in zip(jobs, done.starts))
    assert done.policy["wait"] == {"median": (waits[299] + waits[300]) / 2, "p95": waits[569], "max": waits[-1]}
    assert done.policy["core_seconds"] - done.policy["lost_core_seconds"] == sum(job.cores * job.run for job in jobs)


@pytest.mark.parametrize("policy", POLICIES)
def test_the_scheduler_sleeps_through_no_start(shell, policy):
    """A job that is too wide changes nothing, but its submission makes the scheduler look."""
    jobs = generate(policy, 400, [1, 1, 1, 2, 8])
    config = f"RESERVE_AFTER = 30\nRESERVE_MACHINES = 2\nPRIORITY_HALFLIFE = 200\n{policy}"
    asleep = simulate(shell, jobs, "2x8", config)
    prods = [Job(second, 1, cores=9, user=9) for second in range(jobs[0].submit, int(max(asleep.starts)) + 1)]
    assert simulate(shell, jobs + prods, "2x8", config).rows == asleep.rows
