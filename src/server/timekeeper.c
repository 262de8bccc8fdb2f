#include "server/timekeeper.h"
#include "base/clock.h"
#include "base/log.h"
#include "store/load.h"

#include <math.h>

static const char BOOT_COUNTER[] = "boot";
static const char EPOCH_COUNTER[] = "time of boot"; /* by the pool's clock, in milliseconds */

static const double SMALLEST_STEP = 0.05;

/* 0 if the kernel does not say. */
static int64_t this_boot(void)
{
    g_autofree char *id = NULL;

    return g_file_get_contents("/proc/sys/kernel/random/boot_id", &id, NULL, NULL) ? g_str_hash(id) : 0;
}

static void save_epoch(Journal *journal)
{
    batch_set_counter(journal_batch(journal), EPOCH_COUNTER, llround(clock_epoch() * 1000));
}

bool timekeeper_resume(Store *store, Journal *journal, GError **error)
{
    int64_t boot = this_boot(), last_boot = 0, epoch = 0;

    if (!store_load_counter(store, BOOT_COUNTER, &last_boot, error) ||
        !store_load_counter(store, EPOCH_COUNTER, &epoch, error))
        return false;
    clock_hold();

    double missed = clock_epoch() - (double)epoch / 1000;
    if (boot && boot == last_boot && fabs(missed) > SMALLEST_STEP)
        clock_correct(-missed);
    batch_set_counter(journal_batch(journal), BOOT_COUNTER, boot);
    save_epoch(journal);
    return true;
}

void timekeeper_follow(Journal *journal, RunTable *runs, Sched *sched)
{
    double step = clock_lag();

    if (fabs(step) <= SMALLEST_STEP)
        return;
    clock_correct(step);
    log_warning("the clock has stepped by %+.1f s; running jobs' dates move with it, so their durations stay", step);
    sched_step_time(sched, step);
    run_table_step_time(runs, step);
    save_epoch(journal);
}
