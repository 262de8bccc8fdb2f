/* When a glide-in's worker leaves, and which ends it takes for Slurm's doing. */
#include "base/clock.h"
#include "glidein/posting.h"
#include "worker/pilot.h"

static void keep_outcome(void *outcome, int64_t run G_GNUC_UNUSED, const RunEnd *end)
{
    *(RunOutcome *)outcome = end->outcome;
}

typedef struct {
    PilotFacts facts; /* with the seconds since the beginning */
    PilotMove move;
} Moment;

/* Returns whether it left with an error. */
static bool live_through(const Moment *moments, size_t count)
{
    Pilot *pilot = pilot_begin(NULL, keep_outcome, NULL);
    g_autoptr(GError) error = NULL;
    double beginning = clock_boot();

    pilot_note_start(pilot, 1200);
    for (size_t i = 0; i < count; i++) {
        PilotFacts facts = moments[i].facts;
        facts.now += beginning;
        g_assert_cmpint(pilot_review(pilot, &facts, &error), ==, moments[i].move);
    }
    pilot_free(pilot);
    return error != NULL;
}

static void test_a_start_that_crosses_the_farewell_is_run(void)
{
    static const Moment moments[] = {
        {{100, .is_joined = true}, PILOT_STAY},
        {{600, .is_joined = true}, PILOT_SAY_FAREWELL},
        {{601, .is_joined = true}, PILOT_STAY},
        {{602, true, true, true, .farewell_was_heard = true}, PILOT_REJOIN},
        {{1200, .is_joined = true, .farewell_was_heard = true}, PILOT_STAY},
        {{1203, .is_joined = true, .farewell_was_heard = true}, PILOT_SAY_FAREWELL},
        {{1204, .is_joined = true, .farewell_was_heard = true}, PILOT_LEAVE},
    };

    g_assert_false(live_through(moments, G_N_ELEMENTS(moments)));
}

static void test_retires_before_the_limit(void)
{
    static const Moment moments[] = {
        {{3500, true, true, true, false}, PILOT_STAY},
        {{3570, true, true, true, false}, PILOT_LEAVE},
    };

    g_assert_false(live_through(moments, G_N_ELEMENTS(moments)));
}

static void test_keeps_a_result_for_its_lease(void)
{
    static const Moment moments[] = {
        {{10, true, true, true, false}, PILOT_STAY},
        {{1200, .has_runs = true}, PILOT_STAY},
        {{1211, .has_runs = true}, PILOT_LEAVE},
    };

    g_assert_true(live_through(moments, G_N_ELEMENTS(moments)));
}

static void test_an_end_just_before_the_signal_is_an_eviction(void)
{
    struct event_base *loop = event_base_new();
    RunOutcome outcome = 0;
    Pilot *pilot = pilot_begin(loop, keep_outcome, &outcome);

    pilot_take_end(pilot, 1, &(RunEnd){RUN_EXITED, .code = 0});
    g_assert_cmpint(outcome, ==, RUN_EXITED);
    pilot_take_end(pilot, 2, &(RunEnd){RUN_KILLED, .code = 11});
    event_base_dispatch(loop);
    g_assert_cmpint(outcome, ==, RUN_KILLED);
    pilot_take_end(pilot, 3, &(RunEnd){RUN_EXITED, .code = 143});
    pilot_note_signal(pilot, SIGCONT);
    pilot_take_end(pilot, 4, &(RunEnd){RUN_EXITED, .code = 0});
    g_assert_cmpint(outcome, ==, RUN_KILLED);
    pilot_note_signal(pilot, SIGTERM);
    event_base_dispatch(loop);
    g_assert_cmpint(outcome, ==, RUN_EVICTED);
    pilot_free(pilot);
    event_base_free(loop);
}

int main(int argc, char **argv)
{
    g_setenv(POSTING_KIND, "cpu", TRUE);
    g_setenv(POSTING_TIME, "3600", TRUE);
    g_setenv(POSTING_IDLE, "600", TRUE);
    g_unsetenv("SLURM_JOB_END_TIME");
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/pilot/a-start-that-crosses-the-farewell-is-run", test_a_start_that_crosses_the_farewell_is_run);
    g_test_add_func("/pilot/retires-before-the-limit", test_retires_before_the_limit);
    g_test_add_func("/pilot/keeps-a-result-for-its-lease", test_keeps_a_result_for_its_lease);
    g_test_add_func("/pilot/an-end-just-before-the-signal", test_an_end_just_before_the_signal_is_an_eviction);
    return g_test_run();
}
