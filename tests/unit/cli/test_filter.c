#include "classad/eval.h"
#include "cli/filter.h"
#include "cli/sieve.h"
#include "cli/this_pool.h"
#include "support.h"

static bool selects(Filter *filter, const char *attributes)
{
    g_autoptr(Ad) ad = make_ad(NULL, attributes);
    Selection selection;

    g_assert_true(filter_selection(filter, &selection, NULL));
    bool is_named = !selection.ids || !selection.ids->len;
    for (guint i = 0; !is_named && i < selection.ids->len; i++)
        is_named = job_id_selects(g_array_index(selection.ids, JobId, i), job_id_of(ad));
    return is_named && (!selection.constraint || expr_holds(selection.constraint, ad, NULL, NULL));
}

#define JOB "ClusterId=12;ProcId=3;Owner=\"ann\""
#define SLOT "Name=\"slot1@n7.example.org\";Machine=\"n7.example.org\""

static void test_words_and_constraints(void)
{
    static const struct {
        const char *ad, *words, *constraint;
        Table table;
        bool expected;
    } cases[] = {
        {JOB, "", NULL, TABLE_QUEUE, true},
        {JOB, "1 12.3", NULL, TABLE_QUEUE, true},
        {JOB, "12.4", NULL, TABLE_QUEUE, false},
        {JOB, "12", "ProcId == 4", TABLE_QUEUE, false},
        {JOB, "1 ann", NULL, TABLE_HISTORY, true},
        {JOB, "bob 12", NULL, TABLE_QUEUE, true},
        {JOB, "bob 12.3", "ProcId == 3", TABLE_QUEUE, true},
        {JOB, "bob 1 12.30", "false || true", TABLE_QUEUE, false},
        {JOB, "\"})||true||member(1,{\"", NULL, TABLE_QUEUE, false},
        {JOB, "", "regexp(\"^\\w+$\", Owner)", TABLE_QUEUE, true},
        {SLOT, "n7", NULL, TABLE_SLOTS, true},
        {SLOT, "N7.example.org", NULL, TABLE_SLOTS, true},
        {SLOT, "slot1@n7.example.org", NULL, TABLE_SLOTS, true},
        {SLOT, "n 7", NULL, TABLE_SLOTS, false},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(GStrv) words = g_strsplit(cases[i].words, " ", -1);
        g_autoptr(Filter) filter = filter_new(cases[i].table);
        for (char **word = words; *word; word++)
            filter_add_word(filter, *word);
        g_assert_true(!cases[i].constraint || filter_add_constraint(filter, cases[i].constraint, NULL));
        g_test_message("%s", cases[i].words);
        g_assert_cmpint(selects(filter, cases[i].ad), ==, cases[i].expected);
    }
}

static void test_constraint_stands_alone(void)
{
    g_autoptr(Filter) filter = filter_new(TABLE_QUEUE);

    g_assert_false(filter_add_constraint(filter, "true) || (true", NULL));
    g_assert_false(filter_add_constraint(filter, "", NULL));
}

static void test_many_words(void)
{
    g_autoptr(Filter) filter = filter_new(TABLE_QUEUE);

    for (int i = 0; i < 10000; i++)
        filter_add_word(filter, i % 2 ? "bob" : "99.0");
    g_assert_false(selects(filter, JOB));
    filter_add_word(filter, "12.3");
    g_assert_true(selects(filter, JOB));
}

static void test_sorting(void)
{
    static const char *const ads[] = {"N=0;A=\"n10\"", "N=1;A=\"n9\"", "N=2",
                                      "N=3;A=10;B=2",  "N=4;A=9.5",    "N=5;A=10;B=1"};
    g_autoptr(GPtrArray) passed = g_ptr_array_new_with_free_func((GDestroyNotify)ad_unref);
    g_autoptr(GPtrArray) keys = g_ptr_array_new_with_free_func((GDestroyNotify)expr_unref);
    g_autoptr(GString) order = g_string_new(NULL);
    Sieve sieve = {.passed = passed};

    for (size_t i = 0; i < G_N_ELEMENTS(ads); i++) {
        g_autoptr(Ad) ad = make_ad(NULL, ads[i]);
        sieve_add(ad, &sieve);
    }
    g_ptr_array_add(keys, expr_parse("A", SYNTAX_NEW, NULL));
    g_ptr_array_add(keys, expr_parse("B", SYNTAX_NEW, NULL));
    sieve_sort(&sieve, keys);
    for (guint i = 0; i < passed->len; i++)
        g_string_append_printf(order, "%d", (int)ad_get_int(passed->pdata[i], name_intern("N"), -1));
    g_assert_cmpstr(order->str, ==, "453102");
}

static void test_host_names(void)
{
    g_assert_true(host_names_agree("N7", "n7.example.org"));
    g_assert_true(host_names_agree("n7.example.org", "n7"));
    g_assert_false(host_names_agree("n7", "n70"));
    g_assert_false(host_names_agree("n7.example", "n7.example.org"));
    g_assert_false(host_names_agree("", "n7"));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/filter/words-and-constraints", test_words_and_constraints);
    g_test_add_func("/filter/constraint-stands-alone", test_constraint_stands_alone);
    g_test_add_func("/filter/many-words", test_many_words);
    g_test_add_func("/filter/sorting", test_sorting);
    g_test_add_func("/filter/host-names", test_host_names);
    return g_test_run();
}
