#include "client/roster.h"
#include "job/attr.h"
#include "wire/message.h"

static void note(Roster *roster, int proc, int jobs, JobPhase phase)
{
    g_autoptr(Ad) row = ad_new(NULL);

    ad_set_int(row, ATTR(ClusterId), 7);
    ad_set_int(row, ATTR(TotalSubmitProcs), 5);
    ad_set_int(row, ATTR(ProcId), proc);
    ad_set_int(row, FIELD(KunturFolded), jobs);
    ad_set_int(row, FIELD(State), phase);
    roster_note(roster, row);
}

static void trace(JobId job, JobPhase phase, const Ad *row G_GNUC_UNUSED, void *text)
{
    g_string_append_printf(text, "%d%c ", job.proc, "-wrhsfx?"[phase]);
}

static void test_each_change_is_told_once_and_an_end_is_the_last(void)
{
    g_autoptr(GString) told = g_string_new(NULL);
    g_auto(Roster) roster = roster_new(trace, told);

    note(&roster, 3, 9, PHASE_WAITING);
    note(&roster, 3, 1, PHASE_WAITING);
    note(&roster, 4, 1, PHASE_FAILED);
    note(&roster, 4, 1, PHASE_RUNNING);
    g_assert_cmpstr(told->str, ==, "3w 4w 4f ");
    g_assert_cmpint(count_under_way(roster.counts), ==, 1);
    g_assert_true(roster_knows(&roster, (JobId){7, 3}));
    g_assert_false(roster_knows(&roster, (JobId){7, 2}));
    g_assert_false(roster_knows(&roster, (JobId){7, 5}));
}

static void test_jobs_that_a_new_count_leaves_out_are_lost(void)
{
    g_autoptr(GString) told = g_string_new(NULL);
    g_auto(Roster) roster = roster_new(trace, told);

    note(&roster, 0, 3, PHASE_RUNNING);
    note(&roster, 0, 1, PHASE_SUCCEEDED);
    roster_begin_count(&roster);
    note(&roster, 1, 1, PHASE_RUNNING);
    roster_end_count(&roster, NULL);
    g_assert_cmpstr(told->str, ==, "0r 1r 2r 0s 2? ");
}

static void test_named_jobs_that_the_history_has_dropped_are_lost(void)
{
    g_autoptr(GString) told = g_string_new(NULL);
    g_autoptr(GArray) expected = job_ids_parse("7 8", NULL);
    g_auto(Roster) roster = roster_new(trace, told);

    roster_begin_count(&roster);
    note(&roster, 2, 3, PHASE_SUCCEEDED);
    roster_end_count(&roster, expected);
    g_assert_cmpstr(told->str, ==, "2s 3s 4s 0? 1? ");
    g_assert_false(roster_knows(&roster, (JobId){8, WHOLE_CLUSTER}));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/roster/changes", test_each_change_is_told_once_and_an_end_is_the_last);
    g_test_add_func("/roster/recount", test_jobs_that_a_new_count_leaves_out_are_lost);
    g_test_add_func("/roster/dropped", test_named_jobs_that_the_history_has_dropped_are_lost);
    return g_test_run();
}
