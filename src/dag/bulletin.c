#include "dag/bulletin.h"
#include "base/clock.h"
#include "dag/debug_log.h"
#include "dag/dot.h"
#include "dag/snapshots.h"

#include <math.h>

static const double LEAST_SECONDS = 1;

/* A large DAG's views are renewed less often, so that none takes more than this part of the time. */
static const double LARGEST_SHARE = 0.1;

void bulletin_warn(GError **error)
{
    if (*error)
        debug_log(DEBUG_ALWAYS, "Warning: %s", (*error)->message);
    g_clear_error(error);
}

void bulletin_note_change(Bulletin *bulletin)
{
    bulletin->ad.is_stale = true;
    bulletin->status.is_stale = bulletin->dag->status.file != NULL;
    bulletin->picture.is_stale = bulletin->dag->dot.file && bulletin->dag->dot.update;
}

static void mark_renewed(View *view, double began, double seconds)
{
    double now = clock_boot();

    *view = (View){now + fmax(fmax(seconds, LEAST_SECONDS), (now - began) / LARGEST_SHARE), false};
}

static bool renew_ad(Bulletin *bulletin, GError **error)
{
    const DagTally *tally = engine_tally(bulletin->engine);

    debug_log_tally(tally);
    mark_renewed(&bulletin->ad, clock_boot(), 0);
    return own_job_report(bulletin->own, tally, engine_policy(bulletin->engine), error);
}

static void renew_status(Bulletin *bulletin, bool is_last)
{
    const Dag *dag = bulletin->dag;
    double began = clock_boot();
    GError *fault = NULL;

    snapshot_status(dag, bulletin->options, bulletin->engine, is_last, &fault);
    bulletin_warn(&fault);
    mark_renewed(&bulletin->status, began, dag->status.seconds);
    bulletin->status.is_stale = dag->status.always_update;
}

static void renew_picture(Bulletin *bulletin)
{
    DagProgress progress = snapshot_progress(bulletin->engine);
    double began = clock_boot();
    GError *fault = NULL;

    dag_write_dot(bulletin->dag, &progress, &bulletin->picture_serial, &fault);
    bulletin_warn(&fault);
    mark_renewed(&bulletin->picture, began, 0);
}

static double time_due(const View *view)
{
    return view->is_stale ? view->due : INFINITY;
}

bool bulletin_renew(Bulletin *bulletin, GError **error)
{
    double now = clock_boot();

    if (time_due(&bulletin->status) <= now)
        renew_status(bulletin, false);
    if (time_due(&bulletin->picture) <= now)
        renew_picture(bulletin);
    return time_due(&bulletin->ad) > now || renew_ad(bulletin, error);
}

double bulletin_wake_time(const Bulletin *bulletin)
{
    return fmin(time_due(&bulletin->ad), fmin(time_due(&bulletin->status), time_due(&bulletin->picture)));
}

bool bulletin_renew_all(Bulletin *bulletin, bool is_last, GError **error)
{
    const Dag *dag = bulletin->dag;

    if (dag->status.file)
        renew_status(bulletin, is_last);
    if (dag->dot.file && (!is_last || dag->dot.update))
        renew_picture(bulletin);
    return renew_ad(bulletin, error);
}
