/* $$() references, and the history of a job's machines. */
#include "classad/eval.h"
#include "classad/parse.h"
#include "job/attr.h"
#include "job/machine_history.h"
#include "job/match.h"

static const char slot_text[] = "[ Cpus = 2; Os = \"LINUX\"; Odd = \"a\\\"b $$(Os)\"; Half = Cpus / 2 ]";

static void assert_text(const Ad *ad, const char *name, const char *expected)
{
    g_autofree char *text = ad_eval_string(ad, name_intern(name));

    g_assert_cmpstr(text, ==, expected);
}

static void test_references(void)
{
    static const char *const cases[][2] = {
        {"$$(os)-$$(Half)", "LINUX-1"},
        {"$$(None:a b) $$(Os:x) [$$(None:)]", "a b LINUX []"},
        {"$$([TARGET.Cpus * MY.N]) $$([strcat(\"(\", Os)])", "6 (LINUX"},
        {"$$(DOLLARDOLLAR)(Os) \\$$(Odd)", "$$(Os) \\a\"b $$(Os)"},
        {"$$(a b) $$(Os) $$( $$([", "$$(a b) LINUX $$( $$(["},
        {"$$(N)", "Cannot expand $$ expression (N)."},
        {"$$(Os) $$([1 +])", "Cannot expand $$ expression ([1 +])."},
        {"$$([None])", "Cannot expand $$ expression ([None])."},
    };
    g_autoptr(Ad) slot = ad_parse(slot_text, NULL);

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(Ad) job = ad_parse("[ N = 3 ]", NULL);
        ad_set_string(job, ATTR(Args), cases[i][0]);

        g_autoptr(Ad) expanded = job_expand_for_slot(job, slot, &error);
        g_assert_cmpstr(error ? error->message : ad_get_string(expanded, ATTR(Args), NULL), ==, cases[i][1]);
        assert_text(job, "Args", cases[i][0]);
        assert_text(job, "MATCH_EXP_Args", error ? NULL : cases[i][1]);
        g_assert_true(!error || ad_size(job) == 2);
    }
}

static void test_each_start_expands_afresh(void)
{
    g_autoptr(Ad) cluster = ad_parse("[ Out = strcat(\"$$(Os)\", \".out\") ]", NULL);
    g_autoptr(Ad) job = ad_new(cluster);
    g_autoptr(Ad) slot = ad_parse(slot_text, NULL);
    g_autoptr(Ad) first = job_expand_for_slot(job, slot, NULL);

    ad_set_string(slot, name_intern("Os"), "BSD");

    g_autoptr(Ad) second = job_expand_for_slot(job, slot, NULL);
    assert_text(first, "Out", "LINUX.out");
    assert_text(second, "Out", "BSD.out");
    assert_text(job, "MATCH_Os", "BSD");
    g_assert_null(ad_parent(second));
}

static void test_an_edit_outlives_the_last_expansion(void)
{
    g_autoptr(Ad) job = ad_parse("[ Out = \"$$(Os).out\"; Err = \"$$(Os).err\" ]", NULL);
    g_autoptr(Ad) slot = ad_parse(slot_text, NULL);

    ad_unref(job_expand_for_slot(job, slot, NULL));
    ad_set_string(job, ATTR(Out), "plain.out");

    g_autoptr(Ad) sent = job_expand_for_slot(job, slot, NULL);
    g_autoptr(Ad) started = job_as_started(job);
    assert_text(started, "Out", "plain.out");
    assert_text(started, "Err", "LINUX.err");
    assert_text(sent, "MATCH_EXP_Out", NULL);
}

static void test_limit(void)
{
    g_autoptr(Ad) job = ad_new(NULL);
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GError) error = NULL;

    for (int i = 0; i < 100000; i++)
        g_string_append(text, "$$(a:");
    ad_set_string(job, ATTR(Args), text->str);
    g_assert_null(job_expand_for_slot(job, job, &error));
    g_assert_nonnull(strstr(error->message, "more than 1000"));
}

static void test_history(void)
{
    g_autoptr(Ad) job = ad_parse("[ JobMachineAttrs = \"Os, cpus\"; JobMachineAttrsHistoryLength = 2 ]", NULL);
    g_autoptr(Ad) slot = ad_parse(slot_text, NULL);

    for (int cpus = 1; cpus <= 3; cpus++) {
        ad_set_int(slot, ATTR(Cpus), cpus);
        job_record_machine(job, slot, (const char *[]){"Cpus", NULL}, 1);
    }
    g_assert_cmpint(ad_get_int(job, name_intern("MachineAttrCpus0"), 0), ==, 3);
    g_assert_cmpint(ad_get_int(job, name_intern("MachineAttrCpus1"), 0), ==, 2);
    g_assert_null(ad_lookup(job, name_intern("MachineAttrCpus2")));
    assert_text(job, "MachineAttrOs1", "LINUX");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/match/references", test_references);
    g_test_add_func("/match/each-start-expands-afresh", test_each_start_expands_afresh);
    g_test_add_func("/match/an-edit-outlives-the-last-expansion", test_an_edit_outlives_the_last_expansion);
    g_test_add_func("/match/limit", test_limit);
    g_test_add_func("/match/history", test_history);
    return g_test_run();
}
