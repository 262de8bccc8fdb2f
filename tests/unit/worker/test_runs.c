/* Each case is a script of events for one run, and the trace of what the state machine does about them. */
#include "ads.h"
#include "base/clock.h"
#include "worker/results.h"
#include "worker/runs.h"

#include <errno.h>
#include <math.h>
#include <unistd.h>

enum { RUN = 7 };

typedef struct {
    Terms *terms;
    const char *job; /* lines for its ad */
    Runs *runs;
    GString *trace;
} Bench;

static void on_start(void *bench, int64_t run, const Program *program, double lease)
{
    g_assert_cmpint(run, ==, RUN);
    g_string_append_printf(((Bench *)bench)->trace, "%s(%g) ", program->options.appends ? "respawn" : "spawn", lease);
}

static void on_stop(void *bench, int64_t run, int signal_number, double grace)
{
    g_assert_cmpint(run, ==, RUN);
    g_string_append_printf(((Bench *)bench)->trace, "%s(%g) ", sigabbrev_np(signal_number), grace);
}

static void on_freeze(void *bench, int64_t run G_GNUC_UNUSED, bool frozen)
{
    g_string_append(((Bench *)bench)->trace, frozen ? "freeze " : "thaw ");
}

static void on_send(void *bench, int64_t run G_GNUC_UNUSED, Sandbox *sandbox G_GNUC_UNUSED, Trip trip)
{
    static const char *const kinds[] = {
        [TRIP_FETCH] = "fetch ", [TRIP_STREAM] = "stream ", [TRIP_CHECKPOINT] = "save ", [TRIP_DELIVER] = "deliver "};

    g_string_append(((Bench *)bench)->trace, kinds[trip.kind]);
}

static void on_dismiss(void *bench, int64_t run G_GNUC_UNUSED, Sandbox *sandbox, const char *scratch G_GNUC_UNUSED)
{
    g_clear_pointer(&sandbox, sandbox_free);
    g_string_append(((Bench *)bench)->trace, "dismiss ");
}

static void on_tell(void *bench, const Message *message)
{
    static const char *const outcomes[] = {
        [RUN_EXITED] = "exited", [RUN_KILLED] = "killed", [RUN_FAILED] = "failed", [RUN_EVICTED] = "evicted"};
    GString *trace = ((Bench *)bench)->trace;
    RunEnd end = run_end_read(message->head);

    g_assert_cmpint(ad_get_int(message->head, FIELD(Run), 0), ==, RUN);
    g_string_append(trace, message->type == MSG_STARTED  ? "started"
                           : message->type == MSG_USAGE  ? "usage"
                           : message->type == MSG_FREEZE ? "echo"
                                                         : outcomes[end.outcome]);
    if (end.user_cpu > 0)
        g_string_append_printf(trace, "[%gs,%dMiB]", end.user_cpu, (int)(end.peak_memory >> 10));
    if (end.bytes_in + end.bytes_out > 0)
        g_string_append_printf(trace, "[%d,%d]", (int)end.bytes_in, (int)end.bytes_out);
    g_string_append_c(trace, ' ');
}

static Runs *new_runs(Bench *bench)
{
    static const LifeDriver driver = {on_start, on_stop, on_freeze, on_send, on_dismiss, on_tell};

    return runs_new(bench->terms, "/scratch", &driver, bench);
}

static void start(const Bench *bench, const char *basics)
{
    g_autoptr(Message) message = message_about_run(MSG_START, RUN);
    g_autofree char *job = g_strconcat(basics, bench->job, NULL);

    ad_set_int(message->head, FIELD(Lease), 40);
    g_ptr_array_add(message->ads, ad_of_lines(job));
    g_ptr_array_add(message->ads, ad_of_lines("Cpus = 1\nMemory = 100"));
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

static const LifeEvent *find_event(const char *name)
{
    static const RunEnd exit = {.outcome = RUN_EXITED}, death = {.outcome = RUN_EVICTED};
    static const RunEnd pause = {RUN_EXITED, .code = 85, .user_cpu = 3};
    static const RunEnd expiry = {RUN_EVICTED, .message = "lease"}, failure = {.outcome = RUN_FAILED};
    static const RunEnd shortage = {RUN_FAILED, ENOSPC, .reason = REASON_CANNOT_EXECUTE, .message = "full"};
    static const RunEnd little = {.user_cpu = 1, .peak_memory = 50 << 10},
                        much = {.user_cpu = 2, .peak_memory = 200 << 10};
    static const SandboxResult done = {SANDBOX_DONE, .bytes = 5}, refusal = {.outcome = SANDBOX_VOID};
    static const SandboxResult fault = {SANDBOX_FAILED, .message = "no file"};
    static const struct {
        const char *name;
        LifeEvent event;
    } events[] = {
        {"STOP", {SERVER_STOPS, .action = ACTION_REMOVE, .seconds = INFINITY}},
        {"HOLD", {SERVER_STOPS, .action = ACTION_HOLD, .seconds = INFINITY}},
        {"VACATE", {SERVER_STOPS, .action = ACTION_VACATE, .seconds = INFINITY}},
        {"FAST", {SERVER_STOPS, .action = ACTION_VACATE_FAST, .seconds = INFINITY}},
        {"FREEZE", {SERVER_FREEZES, .frozen = true}},
        {"THAW", {SERVER_FREEZES, .frozen = false}},
        {"STORED", {.type = SERVER_DROPS}},
        {"executes", {.type = KEEPER_STARTED}},
        {"froze", {KEEPER_FROZE, .frozen = true}},
        {"uses-little", {KEEPER_MEASURED, .end = &little}},
        {"uses-much", {KEEPER_MEASURED, .end = &much}},
        {"exits", {KEEPER_ENDED, .end = &exit}},
        {"exits-85", {KEEPER_ENDED, .end = &pause}},
        {"dies", {KEEPER_ENDED, .end = &death}},
        {"expires", {KEEPER_ENDED, .end = &expiry}},
        {"cannot-start", {KEEPER_ENDED, .end = &failure}},
        {"no-room", {KEEPER_ENDED, .end = &shortage}},
        {"keeper-lost", {KEEPER_LOST, .end = &death}},
        {"moved", {COURIER_RETURNS, .result = &done}},
        {"refused", {COURIER_RETURNS, .result = &refusal}},
        {"broke", {COURIER_RETURNS, .result = &fault}},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(events); i++) {
        if (g_str_equal(name, events[i].name))
            return &events[i].event;
    }
    g_assert_not_reached();
}

static void play(Bench *bench, const char *event)
{
    if (g_str_equal(event, "START"))
        start(bench, "Cmd = \"/run\"\nIwd = \"/\"\nRemoveKillSig = \"SIGHUP\"");
    else if (g_str_equal(event, "BAD-START"))
        start(bench, "ProcId = 0");
    else if (g_str_equal(event, "WELCOME") || g_str_equal(event, "VOID"))
        rejoin(bench, g_str_equal(event, "VOID"));
    else if (g_ascii_isdigit(*event)) /* seconds from now */
        runs_react_all(bench->runs, &(LifeEvent){SECOND_PASSES, .seconds = clock_boot() + g_ascii_strtod(event, NULL)});
    else if (g_str_equal(event, "leave"))
        runs_leave(bench->runs, 10);
    else if (g_str_equal(event, "restart"))
        restart(bench);
    else
        runs_react(bench->runs, RUN, find_event(event));
}

static void check_scripts(const char *job, const char *const (*cases)[2], size_t count)
{
    g_autoptr(Terms) terms =
        terms_of_text("MachineMaxVacateTime = 60\nPREEMPT = MemoryUsage > Memory\nWANT_HOLD = true", NULL);

    for (size_t i = 0; i < count; i++) {
        g_auto(GStrv) events = g_strsplit(cases[i][0], " ", -1);
        g_autoptr(GString) trace = g_string_new(NULL);
        Bench bench = {terms, job, NULL, trace};

        bench.runs = new_runs(&bench);
        for (char **event = events; *event; event++)
            play(&bench, *event);
        g_string_append(trace, runs_are_empty(bench.runs)  ? "| empty"
                               : runs_are_busy(bench.runs) ? "| busy"
                                                           : "| waiting");
        g_assert_cmpstr(trace->str, ==, cases[i][1]);
        runs_free(bench.runs);
    }
}

static void test_in_place(void)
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
        {"START executes VACATE FAST", "spawn(40) started TERM(60) KILL(0) | busy"},
        {"START executes FREEZE froze THAW", "spawn(40) started freeze echo thaw | busy"},
        {"START FREEZE executes", "spawn(40) echo started freeze | busy"},
        {"START FREEZE THAW executes", "spawn(40) echo echo started | busy"},
        {"START executes FREEZE STOP froze", "spawn(40) started freeze HUP(60) | busy"},
        {"START executes uses-little uses-little exits",
         "spawn(40) started usage[1s,50MiB] exited[1s,50MiB] | waiting"},
        {"START executes uses-little WELCOME uses-little",
         "spawn(40) started usage[1s,50MiB] listed started usage[1s,50MiB] | busy"},
        {"START executes uses-much uses-much dies",
         "spawn(40) started usage[2s,200MiB] TERM(60) failed[2s,200MiB] | waiting"},
        {"START executes uses-much exits", "spawn(40) started usage[2s,200MiB] TERM(60) exited[2s,200MiB] | waiting"},
        {"START executes VACATE uses-much dies",
         "spawn(40) started TERM(60) usage[2s,200MiB] evicted[2s,200MiB] | waiting"},
    };

    check_scripts("\nShouldTransferFiles = \"NO\"", cases, G_N_ELEMENTS(cases));
}

static void test_checkpoints_in_place(void)
{
    static const char *const cases[][2] = {
        {"START executes exits-85 executes exits-85 executes exits",
         "spawn(40) started usage respawn(40) usage respawn(40) exited[6s,0MiB] dismiss | waiting"},
        {"START executes exits-85 no-room WELCOME 1",
         "spawn(40) started usage respawn(40) listed started usage respawn(40) | busy"},
        {"START executes VACATE exits-85", "spawn(40) started TERM(60) evicted[3s,0MiB] dismiss | waiting"},
        {"START executes VOID dies", "spawn(40) started listed KILL(0) dismiss | empty"},
    };

    check_scripts("\nShouldTransferFiles = \"NO\"\nSuccessCheckpointExitCode = 85", cases, G_N_ELEMENTS(cases));
}

#define RUNS "START moved executes "
#define RAN "fetch spawn(40) started "

static void test_sandbox(void)
{
    static const char *const cases[][2] = {
        {RUNS "1 exits moved STORED", RAN "deliver exited[5,5] dismiss | empty"},
        {"START broke", "fetch failed dismiss | waiting"},
        {"START refused", "fetch evicted dismiss | waiting"},
        {"START VACATE", "fetch evicted dismiss | waiting"},
        {"START leave", "fetch evicted dismiss | waiting"},
        {"START VOID", "fetch listed dismiss | empty"},
        {"START FREEZE moved executes", "fetch echo spawn(40) started freeze | busy"},
        {"START moved cannot-start", "fetch spawn(40) failed[5,0] dismiss | waiting"},
        {RUNS "VACATE dies", RAN "TERM(60) evicted[5,0] dismiss | waiting"},
        {RUNS "exits broke", RAN "deliver failed[5,0] dismiss | waiting"},
        {RUNS "exits 9000 WELCOME", RAN "deliver listed started | busy"},
        {RUNS "exits HOLD", RAN "deliver evicted[5,0] dismiss | waiting"},
        {RUNS "exits VACATE 1 moved", RAN "deliver exited[5,5] dismiss | waiting"},
        {RUNS "exits leave 11", RAN "deliver evicted[5,0] dismiss | waiting"},
        {RUNS "exits keeper-lost", RAN "deliver evicted[5,0] dismiss | waiting"},
        {RUNS "exits-85 moved executes exits moved",
         RAN "save usage respawn(40) deliver exited[3s,0MiB][5,10] dismiss | waiting"},
        {RUNS "exits-85 HOLD moved", RAN "save evicted[3s,0MiB][5,5] dismiss | waiting"},
        {RUNS "exits-85 STOP", RAN "save evicted[3s,0MiB][5,0] dismiss | waiting"},
    };

    check_scripts("\nShouldTransferFiles = \"YES\"\nSuccessCheckpointExitCode = 85", cases, G_N_ELEMENTS(cases));
}

static void test_sandbox_that_streams_and_saves_on_eviction(void)
{
    static const char *const cases[][2] = {
        {RUNS "1 2 exits 3", RAN "stream stream deliver | busy"},
        {RUNS "VACATE dies moved", RAN "TERM(60) save evicted[5,5] dismiss | waiting"},
        {RUNS "VACATE dies 61", RAN "TERM(60) save evicted[5,0] dismiss | waiting"},
        {RUNS "FAST dies", RAN "KILL(0) evicted[5,0] dismiss | waiting"},
        {RUNS "STOP dies", RAN "HUP(60) evicted[5,0] dismiss | waiting"},
        {RUNS "VACATE expires", RAN "TERM(60) evicted[5,0] dismiss | waiting"},
    };

    check_scripts("\nShouldTransferFiles = \"YES\"\nWhenToTransferOutput = \"ON_EXIT_OR_EVICT\"\nOut = "
                  "\"out\"\nStreamOut = true\nFileSystemDomain = \"far\"",
                  cases, G_N_ELEMENTS(cases));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/runs/in-place", test_in_place);
    g_test_add_func("/runs/checkpoints-in-place", test_checkpoints_in_place);
    g_test_add_func("/runs/sandbox", test_sandbox);
    g_test_add_func("/runs/sandbox-that-streams-and-saves-on-eviction",
                    test_sandbox_that_streams_and_saves_on_eviction);
    return g_test_run();
}
