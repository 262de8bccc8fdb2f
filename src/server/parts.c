#include "server/parts.h"
#include "base/clock.h"
#include "base/home.h"
#include "base/log.h"
#include "server/dependents.h"
#include "server/runaway.h"
#include "server/submitters.h"
#include "server/timekeeper.h"

#include <math.h>

enum { LONGEST_SLEEP = 86400 };

/* Every turn of the loop ends in a dispatch, so it is enough that there be a turn. */
static void on_wake(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data G_GNUC_UNUSED)
{
}

static void warn(GStrvBuilder *warnings, const char *sentence)
{
    log_warning("%s", sentence);
    g_strv_builder_add(warnings, sentence);
}

static GStrv review_config(const Config *config, bool port_has_changed, const GError *web_fault)
{
    g_auto(GStrv) unheeded = config_warnings(config);
    g_autoptr(GArray) findings = policy_check(config, 0);
    g_autoptr(GStrvBuilder) warnings = g_strv_builder_new();

    for (char **warning = unheeded; *warning; warning++)
        warn(warnings, *warning);
    for (guint i = 0; i < findings->len; i++)
        warn(warnings, g_array_index(findings, PolicyFinding, i).message);
    if (port_has_changed)
        warn(warnings, "SERVER_LISTEN has changed, which takes effect when the server starts again");
    if (web_fault)
        warn(warnings, web_fault->message);
    return g_strv_builder_end(warnings);
}

bool parts_open(Parts *parts, struct event_base *loop, GError **error)
{
    g_autofree char *path = home_file(STORE_FILE);

    g_strfreev(review_config(parts->rulebook.config, false, NULL));
    if (!(parts->store = store_open(path, error)) || !(parts->history = history_open(path, error)))
        return false;
    parts->journal = journal_new(loop, parts->store);
    if (!timekeeper_resume(parts->store, parts->journal, error))
        return false;
    parts->outbox = outbox_new(loop, parts->journal, &parts->rulebook);
    parts->herald = (Herald){&parts->rulebook, parts->journal, parts->outbox};
    parts->sched = sched_new(policy_new(parts->rulebook.config), clock_wall());
    parts->transfers = transfers_new(loop);
    parts->queue = queue_new(&parts->herald, parts->sched, parts->transfers);
    parts->runs = run_table_new(loop, parts->journal, parts->queue);
    parts->fleet = fleet_new(loop, parts->journal, parts->queue, parts->runs, parts->sched);
    parts->local = local_universe_new(&parts->rulebook, parts->queue, parts->runs, parts->fleet);
    parts->periodic = periodic_new(loop, &parts->rulebook, parts->queue, parts->runs);
    parts->tokens = tokens_new(loop, parts->journal, &parts->rulebook);
    parts->office = (GlideinOffice){&parts->rulebook, parts->journal, parts->tokens, .fleet = parts->fleet};
    glidein_office_open(&parts->office, loop, parts->sched);
    parts->web = (WebOffice){loop,
                             &parts->herald,
                             parts->history,
                             parts->sched,
                             parts->queue,
                             parts->fleet,
                             .glideins = parts->office.glideins};
    parts->wake_timer = evtimer_new(loop, on_wake, NULL);
    if (!tokens_load(parts->tokens, parts->store, error))
        return false;
    return outbox_load(parts->outbox, parts->store, error) && submitters_load(parts->sched, parts->store, error) &&
           queue_load(parts->queue, parts->store, error) && run_table_load(parts->runs, parts->store, error) &&
           fleet_load(parts->fleet, parts->store, error) &&
           glideins_load(parts->office.glideins, parts->store, error) && web_office_follow(&parts->web, error);
}

void parts_close(Parts *parts)
{
    g_clear_pointer(&parts->wake_timer, event_free);
    web_office_close(&parts->web);
    glidein_office_close(&parts->office);
    g_clear_pointer(&parts->tokens, tokens_free);
    g_clear_pointer(&parts->periodic, periodic_free);
    g_clear_pointer(&parts->local, local_universe_free);
    g_clear_pointer(&parts->fleet, fleet_free);
    g_clear_pointer(&parts->runs, run_table_free);
    g_clear_pointer(&parts->queue, queue_free);
    g_clear_pointer(&parts->transfers, transfers_free);
    g_clear_pointer(&parts->sched, sched_free);
    g_clear_pointer(&parts->outbox, outbox_free);
    g_clear_pointer(&parts->journal, journal_free);
    g_clear_pointer(&parts->history, history_free);
    g_clear_pointer(&parts->store, store_free);
    rulebook_clear(&parts->rulebook);
}

static void evict(Parts *parts, const SchedEviction *eviction)
{
    Job *victim = eviction->job;
    g_auto(Order) order = {ACTION_VACATE, g_strdup(eviction->reason), REASON_UNSPECIFIED, 0};

    if (job_allows(victim->ad, ACTION_VACATE))
        run_table_act(parts->runs, victim, &order);
}

void parts_dispatch(Parts *parts)
{
    timekeeper_follow(parts->journal, parts->runs, parts->sched);
    sched_set_time(parts->sched, clock_wall());
    dependents_remove(parts->queue, parts->runs);
    runaways_hold(parts->queue, parts->runs);
    do {
        for (SchedStart start; sched_next_start(parts->sched, &start);)
            run_start(parts->runs, start.job, start.machine, &start.grant);
        local_universe_dispatch(parts->local);
    } while (runaways_hold(parts->queue, parts->runs) || queue_materialize(parts->queue));
    for (SchedEviction eviction; sched_next_eviction(parts->sched, &eviction);)
        evict(parts, &eviction);
    for (char *warning; (warning = sched_next_warning(parts->sched)); g_free(warning))
        log_warning("%s", warning);

    double wake = sched_wake_time(parts->sched);
    if (isfinite(wake))
        timer_set(parts->wake_timer, fmin(wake - clock_wall(), LONGEST_SLEEP));
    names_collect(0);
}

void parts_commit(Parts *parts)
{
    dependents_remove(parts->queue, parts->runs);
    submitters_save(parts->sched, journal_batch(parts->journal));
    batch_trim_history(journal_batch(parts->journal), config_int(parts->rulebook.config, "HISTORY_MAX_JOBS"));
    outbox_seal(parts->outbox);
    journal_commit(parts->journal);
}

GStrv parts_reconfigure(Parts *parts, GError **error)
{
    /* Workers often read the same files, and could tell only their own logs of a mistake there. */
    g_autoptr(Config) for_workers = config_load(READER_WORKER, error);
    Config *config = for_workers ? config_load(READER_SERVER, error) : NULL;
    g_autoptr(Message) order = message_new(MSG_RECONFIG);
    g_autoptr(GError) web_fault = NULL;

    if (!config || !rulebook_adopt(&parts->rulebook, config, error)) {
        g_prefix_error(error, "the old configuration stays in force: ");
        return NULL;
    }
    sched_set_time(parts->sched, clock_wall());
    sched_set_policy(parts->sched, policy_new(config));
    periodic_restart(parts->periodic);
    glideins_on_reconfig(parts->office.glideins);
    if (!web_office_follow(&parts->web, &web_fault))
        g_prefix_error(&web_fault, "the dashboard is off: ");
    fleet_broadcast(parts->fleet, order);
    log_info("the configuration has been read again");
    return review_config(config, !addresses_listen_at(&parts->rulebook.addresses, tokens_port(parts->tokens)),
                         web_fault);
}
