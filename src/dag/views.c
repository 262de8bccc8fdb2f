#include "dag/views.h"
#include "base/clock.h"
#include "dag/debug_log.h"
#include "dag/dot.h"
#include "dag/snapshots.h"

#include <math.h>

static const double LEAST_SECONDS = 1;

/* A large DAG's views are renewed less often, so that none takes more than this part of the time. */
static const double LARGEST_SHARE = 0.1;

void views_note_change(Views *views)
{
    views->ad.is_stale = true;
    views->status.is_stale = views->dag->status.file != NULL;
    views->picture.is_stale = views->dag->dot.file && views->dag->dot.update;
}

static void mark_renewed(View *view, double began, double seconds)
{
    double now = clock_boot();

    *view = (View){now + fmax(fmax(seconds, LEAST_SECONDS), (now - began) / LARGEST_SHARE), false};
}

static bool renew_ad(Views *views, GError **error)
{
    const DagTally *tally = engine_tally(views->engine);

    debug_log_tally(tally);
    mark_renewed(&views->ad, clock_boot(), 0);
    return own_job_report(views->own, tally, engine_policy(views->engine), error);
}

static void renew_status(Views *views, bool is_last)
{
    const Dag *dag = views->dag;
    double began = clock_boot();
    GError *fault = NULL;

    snapshot_status(dag, views->options, views->engine, is_last, &fault);
    debug_log_warning(&fault);
    mark_renewed(&views->status, began, dag->status.seconds);
    views->status.is_stale = dag->status.always_update;
}

static void renew_picture(Views *views)
{
    DagProgress progress = snapshot_progress(views->engine);
    double began = clock_boot();
    GError *fault = NULL;

    dag_write_dot(views->dag, &progress, &views->picture_serial, &fault);
    debug_log_warning(&fault);
    mark_renewed(&views->picture, began, 0);
}

static double time_due(const View *view)
{
    return view->is_stale ? view->due : INFINITY;
}

bool views_renew(Views *views, GError **error)
{
    double now = clock_boot();

    if (time_due(&views->status) <= now)
        renew_status(views, false);
    if (time_due(&views->picture) <= now)
        renew_picture(views);
    return time_due(&views->ad) > now || renew_ad(views, error);
}

double views_wake_time(const Views *views)
{
    return fmin(time_due(&views->ad), fmin(time_due(&views->status), time_due(&views->picture)));
}

bool views_renew_all(Views *views, bool is_last, GError **error)
{
    const Dag *dag = views->dag;

    if (dag->status.file)
        renew_status(views, is_last);
    if (dag->dot.file && (!is_last || dag->dot.update))
        renew_picture(views);
    return renew_ad(views, error);
}
