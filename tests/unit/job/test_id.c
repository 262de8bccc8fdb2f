#include "job/id.h"

static void test_parse(void)
{
    static const char *const refused[] = {"", ".", ".1", "-1", "1.-1", "1.2.3", "1x", " 1", "+1", "2147483648"};
    JobId id;

    g_assert_true(job_id_parse("12.3", &id) && id.cluster == 12 && id.proc == 3);
    g_assert_true(job_id_parse("012", &id) && id.cluster == 12 && id.proc == WHOLE_CLUSTER);
    g_assert_true(job_id_parse("12.", &id) && id.cluster == 12 && id.proc == WHOLE_CLUSTER);
    for (size_t i = 0; i < G_N_ELEMENTS(refused); i++)
        g_assert_false(job_id_parse(refused[i], &id));
}

static void test_lists_are_sorted_without_overlap(void)
{
    g_autoptr(GArray) ids = job_ids_parse("10.1 2.5 10 2.10 2.5 10.7 3", NULL);
    g_autofree char *text = job_ids_format(ids);
    g_autoptr(GArray) none = job_ids_parse("", NULL);

    g_assert_cmpstr(text, ==, "2.5 2.10 3 10");
    g_assert_cmpuint(none->len, ==, 0);
    g_assert_null(job_ids_parse("1 x", NULL));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/id/parse", test_parse);
    g_test_add_func("/id/lists-are-sorted-without-overlap", test_lists_are_sorted_without_overlap);
    return g_test_run();
}
