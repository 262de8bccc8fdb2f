#include "web/job_events.h"
#include "classad/eval.h"
#include "job/attr.h"
#include "job/state.h"

enum { MOST_STEPS = 65536, MOST_LEAVERS = 1024, LONGEST_DETAIL = 1024 };

const char *const step_words[STEP_COUNT] = {"submitted", "started",   "evicted",   "held",   "released",
                                            "suspended", "continued", "completed", "removed"};

/* Both arrays are rings. */
struct JobEvents {
    JobStep steps[MOST_STEPS];
    struct {
        JobId id;
        Ad *ad;
    } leavers[MOST_LEAVERS];
    guint next_step, next_leaver;
    StepCounts counts;
};

JobEvents *job_events_new(void)
{
    return g_new0(JobEvents, 1);
}

void job_events_free(JobEvents *events)
{
    for (guint i = 0; i < MOST_STEPS; i++)
        g_clear_pointer(&events->steps[i].detail, expr_unref);
    for (guint i = 0; i < MOST_LEAVERS; i++)
        g_clear_pointer(&events->leavers[i].ad, ad_unref);
    g_free(events);
}

/* What has brought the job to its present state. */
static StepKind latest_kind(const Ad *job)
{
    int64_t before = ad_get_int(job, ATTR(LastJobStatus), 0);

    switch (shown_state_of(job)) {
    case SHOWN_WAITING:
        if (before == JOB_RUNNING || before == JOB_SUSPENDED)
            return STEP_EVICTED;
        return before == JOB_HELD ? STEP_RELEASED : STEP_SUBMITTED;
    case SHOWN_RUNNING:
        return before == JOB_SUSPENDED ? STEP_CONTINUED : STEP_STARTED;
    case SHOWN_HELD:
        return STEP_HELD;
    case SHOWN_SUSPENDED:
        return STEP_SUSPENDED;
    default:
        return job_status(job) == JOB_REMOVED ? STEP_REMOVED : STEP_COMPLETED;
    }
}

static Expr *detail_of(const Ad *job, StepKind kind)
{
    static const Name *const details[STEP_COUNT] = {
        [STEP_STARTED] = &ATTR(RemoteHost),     [STEP_EVICTED] = &ATTR(VacateReason), [STEP_HELD] = &ATTR(HoldReason),
        [STEP_RELEASED] = &ATTR(ReleaseReason), [STEP_REMOVED] = &ATTR(RemoveReason),
    };
    const Expr *detail = details[kind] ? ad_lookup(job, *details[kind]) : NULL;

    return (Expr *)(kind == STEP_STARTED && !job_run(job) ? ad_lookup(job, ATTR(LastRemoteHost)) : detail);
}

static JobStep step_in_ad(const Ad *job, JobId id, StepKind kind, Name date)
{
    return (JobStep){id, ad_get_int(job, date, 0), kind, detail_of(job, kind)};
}

void job_events_note(JobEvents *events, JobId id, ShownState before, const Ad *job)
{
    ShownState state = shown_state_of(job);

    events->counts.steps[STEP_SUBMITTED] += before == SHOWN_COUNT;
    if (state == before || (before == SHOWN_COUNT && state == SHOWN_WAITING))
        return;

    JobStep *step = &events->steps[events->next_step++ % MOST_STEPS];
    g_clear_pointer(&step->detail, expr_unref);
    *step = step_in_ad(job, id, latest_kind(job), ATTR(EnteredCurrentStatus));
    step->detail = step->detail && expr_size(step->detail).bytes <= LONGEST_DETAIL ? expr_ref(step->detail) : NULL;
    events->counts.steps[step->kind]++;
    if (state == SHOWN_DONE)
        events->counts.outcomes[job_phase(job)]++;
}

void job_events_note_leaver(JobEvents *events, JobId id, const Ad *job)
{
    guint place = events->next_leaver++ % MOST_LEAVERS;

    g_clear_pointer(&events->leavers[place].ad, ad_unref);
    events->leavers[place].id = id;
    events->leavers[place].ad = ad_ref(job);
}

const Ad *job_events_leaver(const JobEvents *events, JobId selector)
{
    for (guint i = 0; i < MOST_LEAVERS; i++) {
        if (job_id_selects(selector, events->leavers[i].id))
            return events->leavers[i].ad;
    }
    return NULL;
}

static bool has_step(const GArray *steps, const JobStep *step)
{
    for (guint i = 0; i < steps->len; i++) {
        if (g_array_index(steps, JobStep, i).kind == step->kind && g_array_index(steps, JobStep, i).time == step->time)
            return true;
    }
    return false;
}

static int oldest_first(const void *a, const void *b)
{
    const JobStep *one = a, *other = b;

    return (one->time > other->time) - (one->time < other->time);
}

/* A hold sets the same date. So it counts only between two runs, and before the steps that are remembered. */
static JobStep eviction_in_ad(const Ad *job, JobId id, const GArray *remembered)
{
    JobStep step = step_in_ad(job, id, STEP_EVICTED, ATTR(LastVacateTime));

    if (ad_get_int(job, ATTR(NumJobStarts), 0) < 2 || step.time > ad_get_int(job, ATTR(JobCurrentStartDate), 0) ||
        (remembered->len && step.time >= g_array_index(remembered, JobStep, 0).time))
        step.time = 0;
    return step;
}

static GArray *remembered_steps(const JobEvents *events, JobId id)
{
    GArray *steps = g_array_new(FALSE, FALSE, sizeof(JobStep));

    for (guint i = 0; i < MOST_STEPS; i++) {
        const JobStep *step = &events->steps[(events->next_step + i) % MOST_STEPS];
        if (step->job.cluster == id.cluster && step->job.proc == id.proc)
            g_array_append_vals(steps, step, 1);
    }
    return steps;
}

GArray *job_events_of_job(const JobEvents *events, const Ad *job)
{
    JobId id = job_id_of(job);
    GArray *steps = remembered_steps(events, id);
    const JobStep dated[] = {
        step_in_ad(job, id, latest_kind(job), ATTR(EnteredCurrentStatus)),
        step_in_ad(job, id, STEP_STARTED, ATTR(JobCurrentStartDate)),
        eviction_in_ad(job, id, steps),
        {id, ad_get_int(job, ATTR(JobStartDate), 0), STEP_STARTED, NULL},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(dated); i++) {
        if (dated[i].time && dated[i].kind != STEP_SUBMITTED && !has_step(steps, &dated[i]))
            g_array_prepend_vals(steps, &dated[i], 1);
    }
    g_array_sort(steps, oldest_first);
    return g_array_prepend_vals(steps, &(JobStep){id, ad_get_int(job, ATTR(QDate), 0), STEP_SUBMITTED, NULL}, 1);
}

const StepCounts *job_events_counts(const JobEvents *events)
{
    return &events->counts;
}
