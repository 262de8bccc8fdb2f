#include "proc/meter.h"
#include "base/clock.h"
#include "base/mailbox.h"
#include "proc/cgroup.h"
#include "proc/scratch.h"
#include "proc/tree.h"

#include <math.h>

/* A scratch folder is walked at every third sample, and for at most a hundredth of the time. */
enum { SAMPLES_PER_WALK = 3, REST_PER_WALK = 100 };

typedef struct {
    int64_t run;
    pid_t first;
    char *scratch;
    const char *cgroup;
    double since;
    double walk_at; /* infinite while a walk is under way */
    unsigned samples;
    RunEnd use;
} Subject;

typedef struct {
    int64_t run;
    char *scratch;
    int64_t size;
    double seconds;
} Walk;

struct Meter {
    GHashTable *subjects; /* run -> Subject; owns them */
    GHashTable *walks;    /* those under way; owns them */
    Crew *crew;
    Mailbox *walked;
    struct event *timer;
    double interval;
    double last_snapshot;
    MeterHandler *measured;
    void *owner;
};

static void subject_free(Subject *subject)
{
    g_free(subject->scratch);
    g_free(subject);
}

static void walk_free(Walk *walk)
{
    g_free(walk->scratch);
    g_free(walk);
}

/* On a thread of the crew. */
static void walk_scratch(void *item, void *mailbox)
{
    Walk *walk = item;
    double start = clock_boot();

    walk->size = scratch_measure(walk->scratch);
    walk->seconds = clock_boot() - start;
    mailbox_post(mailbox, walk);
}

static void on_walked(void *item, void *data)
{
    const Walk *walk = item;
    Meter *meter = data;
    Subject *subject = g_hash_table_lookup(meter->subjects, &walk->run);

    if (subject) {
        subject->walk_at = clock_boot() + REST_PER_WALK * walk->seconds;
        subject->use.disk = MAX(subject->use.disk, walk->size);
        meter->measured(meter->owner, subject->run, &subject->use);
    }
    g_hash_table_remove(meter->walks, walk);
}

static void begin_walk(Meter *meter, Subject *subject)
{
    Walk *walk = g_new(Walk, 1);

    *walk = (Walk){.run = subject->run, .scratch = g_strdup(subject->scratch)};
    subject->walk_at = INFINITY;
    g_hash_table_add(meter->walks, walk);
    crew_add(meter->crew, walk_scratch, walk, meter->walked);
}

/* A snapshot is not taken in an instant, and can miss a process that is reaped meanwhile; no figure may fall. */
static void sample(Meter *meter, Subject *subject, const ProcessTree *tree)
{
    TreeUse seen = tree_measure(tree, subject->first);
    RunEnd now = {.user_cpu = seen.user_cpu, .system_cpu = seen.system_cpu, .peak_memory = seen.memory};
    RunEnd *use = &subject->use;

    cgroup_measure(subject->cgroup, &now);
    use->user_cpu = fmax(use->user_cpu, now.user_cpu);
    use->system_cpu = fmax(use->system_cpu, now.system_cpu);
    use->peak_memory = MAX(use->peak_memory, now.peak_memory);
    if (subject->samples++ % SAMPLES_PER_WALK == 0 && subject->walk_at <= meter->last_snapshot)
        begin_walk(meter, subject);
    meter->measured(meter->owner, subject->run, use);
}

static double oldest_start(const Meter *meter)
{
    GHashTableIter subjects;
    double oldest = INFINITY;

    g_hash_table_iter_init(&subjects, meter->subjects);
    for (void *subject; g_hash_table_iter_next(&subjects, NULL, &subject);)
        oldest = fmin(oldest, ((const Subject *)subject)->since);
    return oldest;
}

static void schedule(Meter *meter)
{
    double due = fmax(oldest_start(meter), meter->last_snapshot) + meter->interval;

    if (isfinite(due))
        timer_set(meter->timer, due - clock_boot());
}

static void sample_all(Meter *meter, double started_by)
{
    g_autoptr(ProcessTree) tree = tree_read();
    GHashTableIter subjects;

    meter->last_snapshot = clock_boot();
    g_hash_table_iter_init(&subjects, meter->subjects);
    for (void *subject; g_hash_table_iter_next(&subjects, NULL, &subject);) {
        if (((const Subject *)subject)->since <= started_by)
            sample(meter, subject, tree);
    }
}

static void on_timer(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data)
{
    Meter *meter = data;
    double started_by = clock_boot() - meter->interval;

    if (oldest_start(meter) <= started_by)
        sample_all(meter, started_by);
    schedule(meter);
}

Meter *meter_new(struct event_base *loop, Crew *crew, MeterHandler *measured, void *owner)
{
    Meter *meter = g_new(Meter, 1);

    *meter = (Meter){
        .subjects = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, (GDestroyNotify)subject_free),
        .walks = g_hash_table_new_full(NULL, NULL, (GDestroyNotify)walk_free, NULL),
        .crew = crew,
        .walked = mailbox_new(loop, on_walked, meter),
        .timer = evtimer_new(loop, on_timer, meter),
        .interval = INFINITY,
        .measured = measured,
        .owner = owner,
    };
    return meter;
}

void meter_free(Meter *meter)
{
    event_free(meter->timer);
    mailbox_free(meter->walked);
    g_hash_table_unref(meter->walks);
    g_hash_table_unref(meter->subjects);
    g_free(meter);
}

void meter_set_interval(Meter *meter, double seconds)
{
    meter->interval = seconds;
    schedule(meter);
}

void meter_add(Meter *meter, int64_t run, pid_t first, const char *scratch, const char *cgroup)
{
    Subject *subject = g_new(Subject, 1);

    *subject = (Subject){run, first, g_strdup(scratch), cgroup, .since = clock_boot()};
    g_hash_table_insert(meter->subjects, &subject->run, subject);
    if (!evtimer_pending(meter->timer, NULL))
        schedule(meter);
}

void meter_remove(Meter *meter, int64_t run)
{
    g_hash_table_remove(meter->subjects, &run);
}
