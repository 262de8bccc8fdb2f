#include "proc/ward.h"
#include "base/clock.h"

#include <errno.h>
#include <math.h>
#include <sys/wait.h>

Ward *ward_new(int64_t run, Program *program, double lease)
{
    Ward *job = g_new(Ward, 1);

    *job = (Ward){
        .run = run,
        .program = program,
        .cgroup = g_strdup(program->cgroup),
        .attended_in = program->options.runtime ? g_strdup(program->scratch) : NULL,
        .is_in_engine = runtime_is_engine(program->options.runtime),
        .lease = lease,
        .vacate_by = INFINITY,
    };
    return job;
}

void ward_free(Ward *job)
{
    g_free(job->spawned.message);
    g_free(job->scratch);
    g_free(job->cgroup);
    g_free(job->verdict);
    g_free(job->attended_in);
    g_free(job);
}

void ward_spawn(Ward *job, const char *spare)
{
    g_autoptr(GError) error = NULL;

    if (cgroup_create(job->cgroup, &job->program->options.limits, &error))
        job->spawned = spawn(job->program, spare, &job->control);
    else
        job->spawned = (SpawnResult){SPAWN_FAILED, REASON_CANNOT_EXECUTE, errno,
                                     g_strconcat("Failed to start: ", error->message, NULL)};
}

pid_t ward_pid(const Ward *job)
{
    return job->reaped_at ? 0 : job->control.pid;
}

bool ward_has_exited(const Ward *job)
{
    pid_t pid = ward_pid(job);
    siginfo_t info = {0};

    return job->reaped_at || (pid > 0 && waitid(P_PID, pid, &info, WEXITED | WNOHANG | WNOWAIT) == 0 && info.si_pid);
}

bool ward_kill(Ward *job)
{
    if (job->treatment == KILLED || ward_has_exited(job))
        return false;
    job->treatment = KILLED;
    job->control.deadline = 0;

    pid_t pid = ward_pid(job);
    if (pid <= 1)
        return false;
    if (job->is_in_engine) {
        kill(pid, ATTENDANT_KILL);
        job->spared_until = clock_boot() + ATTENDANT_PATIENCE;
    } else {
        kill(pid, SIGKILL);
        killpg(pid, SIGKILL);
        cgroup_kill(job->cgroup);
    }
    return true;
}

void ward_charge(Ward *job, const struct rusage *usage)
{
    job->end.user_cpu += (double)usage->ru_utime.tv_sec + (double)usage->ru_utime.tv_usec / 1e6;
    job->end.system_cpu += (double)usage->ru_stime.tv_sec + (double)usage->ru_stime.tv_usec / 1e6;
    job->end.peak_memory = MAX(job->end.peak_memory, usage->ru_maxrss);
}

void ward_reap(Ward *job)
{
    pid_t pid = ward_pid(job);
    struct rusage usage = {0};

    killpg(pid, SIGKILL); /* while the zombie still holds the group's number */
    cgroup_kill(job->cgroup);
    wait4(pid, &job->wait_status, 0, &usage);
    ward_charge(job, &usage);
}

/* Takes what the job's cgroup and its attendant know of its end. */
static void close_books(Ward *job)
{
    int64_t peak = job->end.peak_memory;
    int64_t limit = job->treatment == LEFT_ALONE ? cgroup_limit_passed(job->cgroup) : 0;

    cgroup_measure(job->cgroup, &job->end);
    cgroup_delete(job->cgroup);
    job->end.peak_memory = MAX(peak, limit << 10);
    if (limit) {
        job->end.reason = REASON_OUT_OF_RESOURCES;
        job->verdict = g_strdup_printf("Job has gone over cgroup memory limit of %" G_GINT64_FORMAT
                                       " megabytes; ask for more with request_memory",
                                       limit);
    } else if (job->attended_in && job->treatment == LEFT_ALONE) {
        job->verdict = attendant_verdict(job->attended_in, job->wait_status, &job->end.reason);
    }
}

static RunEnd judge(const Ward *job)
{
    RunEnd end = job->end;

    if (job->spawned.outcome == SPAWN_EXECUTED) {
        end.program_outcome = WIFSIGNALED(job->wait_status) ? RUN_KILLED : RUN_EXITED;
        end.program_code = WIFSIGNALED(job->wait_status) ? WTERMSIG(job->wait_status) : WEXITSTATUS(job->wait_status);
    }
    if (job->spawned.outcome == SPAWN_FAILED) {
        end.outcome = RUN_FAILED;
        end.code = job->spawned.error_number;
        end.reason = job->spawned.reason;
        end.message = job->spawned.message;
    } else if (job->treatment != LEFT_ALONE || job->spawned.outcome == SPAWN_CALLED_OFF) {
        end.outcome = RUN_EVICTED;
        end.message = job->lease_expired ? "The job's lease ran out on its worker" : NULL;
    } else if (job->verdict) {
        end.outcome = RUN_FAILED;
        end.code = end.reason == REASON_OUT_OF_RESOURCES ? OUTGREW_MEMORY : 0;
        end.message = job->verdict;
    } else {
        end.outcome = end.program_outcome;
        end.code = end.program_code;
        end.core_dumped = WIFSIGNALED(job->wait_status) && WCOREDUMP(job->wait_status);
    }
    return end;
}

RunEnd ward_conclude(Ward *job)
{
    close_books(job);
    return judge(job);
}
