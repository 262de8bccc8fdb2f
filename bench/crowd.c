/* Plays many workers at once, to load a real server. Each has a connection of its own, over TLS if KUNTUR_TOKEN_FILE
 * is set, and joins, beats and reports as a worker does, with the ad that the configuration would give a real one. It
 * runs nothing: a job with `Endless = true` seems to keep a core busy until it is stopped, and any other exits at once
 * with 0.
 *
 *     crowd COUNT
 *
 * It prints a line when all have been welcomed, and fails if the server hangs up on any. */
#include "base/clock.h"
#include "job/run.h"
#include "wire/dial.h"
#include "wire/link.h"
#include "worker/machine.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

typedef struct {
    Link *link;
    struct event *heartbeat;
    GHashTable *endless; /* a set of the ids of runs */
    int64_t beats;
} Player;

static guint64 awaited;
static int64_t beats_per_sample;

static G_NORETURN void quit(const char *cause)
{
    g_printerr("crowd: %s\n", cause);
    exit(EXIT_FAILURE);
}

static void on_terminate(int number G_GNUC_UNUSED)
{
    _exit(EXIT_SUCCESS);
}

static void report_end(const Player *player, int64_t run, RunOutcome outcome)
{
    g_autoptr(Message) report = message_about_run(MSG_ENDED, run);

    g_hash_table_remove(player->endless, &run);
    run_end_write(&(RunEnd){.outcome = outcome, .program_outcome = RUN_EXITED, .time = clock_wall()}, report->head);
    link_send(player->link, report);
}

static void play_job(const Player *player, int64_t run, const Ad *job)
{
    g_autoptr(Message) report = message_about_run(MSG_STARTED, run);

    ad_set_int(report->head, FIELD(Time), (int64_t)clock_wall());
    link_send(player->link, report);
    if (ad_get_bool(job, name_intern("Endless"), false))
        g_hash_table_add(player->endless, g_memdup2(&run, sizeof run));
    else
        report_end(player, run, RUN_EXITED);
}

static void on_received(void *player, const Message *message)
{
    int64_t run = ad_get_int(message->head, FIELD(Run), 0);

    if (message->type == MSG_START)
        play_job(player, run, message->ads->pdata[0]);
    else if (message->type == MSG_STOP)
        report_end(player, run, RUN_EVICTED);
    else if (message->type == MSG_FAILED)
        quit(ad_get_string(message->head, FIELD(Message), "refused"));
    else if (message->type == MSG_WELCOME && --awaited == 0)
        g_print("all have joined\n");
}

static void on_closed(void *player G_GNUC_UNUSED, const char *fault)
{
    quit(fault ? fault : "the server hung up");
}

static void report_use(void *run, void *same G_GNUC_UNUSED, void *data)
{
    const Player *player = data;
    g_autoptr(Message) report = message_about_run(MSG_USAGE, *(int64_t *)run);

    run_end_write(&(RunEnd){.time = clock_wall(), .user_cpu = (double)player->beats}, report->head);
    link_send(player->link, report);
}

static void on_heartbeat(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data)
{
    Player *player = data;
    g_autoptr(Message) beat = message_new(MSG_BEAT);

    ad_set_real(beat->head, FIELD(Beat), clock_boot());
    link_send(player->link, beat);
    if (++player->beats % beats_per_sample == 0)
        g_hash_table_foreach(player->endless, report_use, player);
}

static bool join_pool(Player *player, const char *name, const Config *config, struct event_base *loop, GError **error)
{
    static const LinkHandlers handlers = {on_received, on_closed, NULL};
    g_auto(MachineSurvey) survey = {0};
    g_autoptr(Ad) ad = machine_survey(name, ".", &survey, error) ? machine_describe(config, &survey, error) : NULL;
    g_autoptr(Message) join = message_new(MSG_JOIN);
    int fd = ad ? dial_pool(error) : -1;

    if (fd < 0)
        return false;
    ad_set_real(join->head, FIELD(Beat), clock_boot());
    ad_set_string(join->head, FIELD(Instance), name);
    ad_set_string(join->head, FIELD(Process), name);
    message_add(join, ad);
    *player = (Player){
        link_new(loop, fd, &handlers, player), event_new(loop, -1, EV_PERSIST, on_heartbeat, player),
        g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL),
        .beats = g_random_int_range(0, (int32_t)beats_per_sample), /* real workers are not in step */
    };
    link_send(player->link, join);
    evtimer_add(player->heartbeat, &(struct timeval){.tv_sec = BEAT_INTERVAL});
    return true;
}

int main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Config) config = config_load(READER_WORKER, &error);
    struct event_base *loop = event_base_new();
    struct rlimit descriptors = {0};
    guint64 count;

    if (!config || !g_ascii_string_to_unsigned(argc == 2 ? argv[1] : "", 10, 1, INT32_MAX, &count, &error))
        quit(config ? "give the number of workers" : error->message);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGTERM, on_terminate);
    getrlimit(RLIMIT_NOFILE, &descriptors);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){descriptors.rlim_max, descriptors.rlim_max});

    g_autofree Player *players = g_new(Player, count);
    awaited = count;
    beats_per_sample = CLAMP(config_real(config, "STARTER_UPDATE_INTERVAL") / BEAT_INTERVAL, 1, INT32_MAX);
    for (guint i = 0; i < count; i++) {
        g_autofree char *name = g_strdup_printf("node%u", i);
        if (!join_pool(&players[i], name, config, loop, &error))
            quit(error->message);
        event_base_loop(loop, EVLOOP_NONBLOCK); /* those that have joined must beat meanwhile */
    }
    return event_base_dispatch(loop);
}
