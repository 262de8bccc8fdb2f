/* Each case is a script of events for one run, and the trace of what the state machine does about them. */
#include "ads.h"
#include "worker/results.h"
#include "worker/runs.h"

#include <unistd.h>

enum { RUN = 7 };

typedef struct {
    Ad *machine;
    Runs *runs;
    GString *trace;
} Bench;

static void on_start(void *bench, int64_t run, const Program *program G_GNUC_UNUSED, double lease)
{
    g_assert_cmpint(run, ==, RUN);
    g_string_append_printf(((Bench *)bench)->trace, "spawn(%g) ", lease);
}

static void on_stop(void *bench, int64_t run, int signal_number, double grace)
{
    g_assert_cmpint(run, ==, RUN);
    g_string_append_printf(((Bench *)bench)->trace, "%s(%g) ", sigabbrev_np(signal_number), grace);
}

static void on_tell(void *bench, const Message *message)
{
    static const char *const outcomes[] = {
        [RUN_EXITED] = "exited", [RUN_KILLED] = "killed", [RUN_FAILED] = "failed", [RUN_EVICTED] = "evicted"};

    g_assert_cmpint(ad_get_int(message->head, FIELD(Run), 0), ==, RUN);
    g_string_append_printf(((Bench *)bench)->trace, "%s ",
                           message->type == MSG_STARTED ? "started" : outcomes[run_end_read(message->head).outcome]);
}

static Runs *new_runs(Bench *bench)
{
    static const RunsDriver driver = {on_start, on_stop, on_tell};

    return runs_new(bench->machine, "/scratch", &driver, bench);
}

static void order(const Bench *bench, MessageType type, const char *job)
{
    g_autoptr(Message) message = message_about_run(type, RUN);

    ad_set_int(message->head, FIELD(Lease), 40);
    ad_set_int(message->head, FIELD(Action), ACTION_REMOVE);
    g_ptr_array_add(message->ads, ad_of_lines(job));
    g_ptr_array_add(message->ads, ad_of_lines("Cpus = 1"));
    runs_obey(bench->runs, message);
}

static void rejoin(const Bench *bench, bool voided)
{
    g_autoptr(Message) join = message_new(MSG_JOIN);

    runs_list(bench->runs, join);
    g_string_append(bench->trace, join->ads->len ? "listed " : "unlisted ");
    if (!voided)
        g_ptr_array_set_size(join->ads, 0);
    runs_welcome(bench->runs, join);
}

static void restart(Bench *bench)
{
    g_autofree char *folder = g_dir_make_tmp("kuntur-runs-XXXXXX", NULL);
    g_autofree char *path = g_build_filename(folder, "results", NULL);
    g_autoptr(GPtrArray) reports = runs_export(bench->runs);

    results_save(path, reports);
    runs_free(bench->runs);
    bench->runs = new_runs(bench);
    g_autoptr(GPtrArray) kept = results_take(path);
    runs_import(bench->runs, kept);
    g_assert_no_errno(rmdir(folder));
}

static void play(Bench *bench, const char *event)
{
    if (g_str_equal(event, "START"))
        order(bench, MSG_START, "Cmd = \"run\"\nIwd = \"/\"\nRemoveKillSig = \"SIGHUP\"");
    else if (g_str_equal(event, "BAD-START"))
        order(bench, MSG_START, "");
    else if (g_str_equal(event, "STOP") || g_str_equal(event, "STORED"))
        order(bench, g_str_equal(event, "STOP") ? MSG_STOP : MSG_STORED, "");
    else if (g_str_equal(event, "WELCOME") || g_str_equal(event, "VOID"))
        rejoin(bench, g_str_equal(event, "VOID"));
    else if (g_str_equal(event, "executes"))
        runs_started(bench->runs, RUN);
    else if (g_str_equal(event, "exits") || g_str_equal(event, "dies"))
        runs_ended(bench->runs, RUN, &(RunEnd){.outcome = g_str_equal(event, "exits") ? RUN_EXITED : RUN_EVICTED});
    else if (g_str_equal(event, "keeper-lost"))
        runs_lost(bench->runs, "lost");
    else if (g_str_equal(event, "leave"))
        runs_leave(bench->runs, 10);
    else if (g_str_equal(event, "restart"))
        restart(bench);
    else
        g_assert_not_reached();
}

static void test_scripts(void)
{
    static const char *const cases[][2] = {
        {"START executes exits STORED", "spawn(40) started exited | empty"},
        {"START START executes START", "spawn(40) started | busy"},
        {"BAD-START", "failed | waiting"},
        {"STOP STORED", "| empty"},
        {"START STOP dies STOP", "spawn(40) HUP(60) evicted | waiting"},
        {"START WELCOME executes WELCOME", "spawn(40) listed started listed started | busy"},
        {"START executes exits WELCOME", "spawn(40) started exited listed started exited | waiting"},
        {"START VOID executes WELCOME", "spawn(40) listed KILL(0) unlisted | busy"},
        {"START executes VOID dies", "spawn(40) started listed KILL(0) | empty"},
        {"START executes exits VOID", "spawn(40) started exited listed | empty"},
        {"START executes leave dies", "spawn(40) started TERM(10) evicted | waiting"},
        {"leave START STORED", "evicted | empty"},
        {"START executes keeper-lost keeper-lost", "spawn(40) started evicted | waiting"},
        {"START VOID keeper-lost", "spawn(40) listed KILL(0) | empty"},
        {"START executes exits restart WELCOME STORED", "spawn(40) started exited listed started exited | empty"},
        {"BAD-START restart restart WELCOME", "failed listed failed | waiting"},
        {"START executes restart WELCOME", "spawn(40) started unlisted | empty"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(GStrv) events = g_strsplit(cases[i][0], " ", -1);
        g_autoptr(Ad) machine = ad_of_lines("MachineMaxVacateTime = 60");
        g_autoptr(GString) trace = g_string_new(NULL);
        Bench bench = {machine, NULL, trace};

        bench.runs = new_runs(&bench);
        for (char **event = events; *event; event++)
            play(&bench, *event);
        g_string_append(trace, runs_are_empty(bench.runs)        ? "| empty"
                               : runs_have_processes(bench.runs) ? "| busy"
                                                                 : "| waiting");
        g_assert_cmpstr(trace->str, ==, cases[i][1]);
        runs_free(bench.runs);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/runs/scripts", test_scripts);
    return g_test_run();
}
