/* The transform language: what each rule does, which faults skip a rule, and which refuse a transform. */
#include "classad/parse.h"
#include "classad/print.h"
#include "submit/transform.h"

static const char sample[] = "[ Cores = 4; Twice = Cores * 2; Who = \"eva $(x)\" ]";
#define CORES "Cores = 4;"
#define REST "Twice = Cores * 2;Who = \"eva $(x)\";"

/* The ads, parted by |, and then the faults; or the error. */
static char *outcome_of(const char *rules, TransformUse use)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Ad) ad = ad_parse(sample, NULL);
    g_autoptr(GPtrArray) copies = g_ptr_array_new_with_free_func((GDestroyNotify)ad_unref);
    g_autoptr(GPtrArray) faults = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(Transform) transform = transform_new(rules, "r", NULL, use, &error);

    if (!transform || !transform_multiply(transform, ad, copies, faults, &error))
        return g_strdup(error->message);

    GString *text = g_string_new(NULL);
    for (guint i = 0; i < copies->len; i++)
        ad_print_long(g_string_append(text, i ? "|" : ""), copies->pdata[i]);
    for (guint i = 0; i < faults->len; i++)
        g_string_append(text, faults->pdata[i]);
    g_string_replace(text, "\n", ";", 0);
    return g_string_free(text, FALSE);
}

static void test_rules(void)
{
    static const char *const cases[][2] = {
        {"set A = Cores + 1\nDEFAULT cores 9\ndefault B 2", "A = Cores + 1;B = 2;" CORES REST},
        {"EVALSET Cores Twice + 1", "Cores = 9;" REST},
        {"SET A ($(MY.Twice)) + $(MY.None:1)", "A = (Cores * 2) + 1;" CORES REST},
        {"x = no\nEVALMACRO m Who\nSET A \"$(m), $(MY.Who)\"", "A = \"eva $(x), eva $(x)\";" CORES REST},
        {"COPY /^c(.)/ A\\1\nRENAME twice B\nDELETE /HO$/\nRENAME None Cores", "Ao = 4;B = Cores * 2;" CORES},
        {"n = A\nSET $(n) 1", "A = 1;" CORES REST},
        {"SET A 1\nREQUIREMENTS Twice > 8", CORES REST},
        {"REQUIREMENTS None\nSET A 1", CORES REST},
        {"if defined MY.None\nSET A 1\nelif $(MY.Cores)\nSET A 2\nendif", "A = 2;" CORES REST},
        {"sum @=end\n1 +\n2\n@end\nSET A $(sum)", "A = 1 + 2;" CORES REST},
        {"\xEF\xBB\xBFSET A 1 \r\n\r\nTRANSFORM", "A = 1;" CORES REST},
        {"DELETE /./\nSET A $(n)$(Row)$(Step)\nTRANSFORM 2 n from (\n7\n8\n)", "A = 700;|A = 701;|A = 810;|A = 811;"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *outcome = outcome_of(cases[i][0], TRANSFORM_FOR_TOOL);
        g_assert_cmpstr(outcome, ==, cases[i][1]);
    }
}

static void assert_outcome_begins(const char *rules, TransformUse use, const char *start)
{
    g_autofree char *outcome = outcome_of(rules, use);

    outcome[MIN(strlen(outcome), strlen(start))] = '\0';
    g_assert_cmpstr(outcome, ==, start);
}

static void test_faulty_rule_is_skipped(void)
{
    assert_outcome_begins("SET B 1 + $(MY.None)\nSET A 1", TRANSFORM_FOR_QUEUE, "A = 1;" CORES REST "r:1: SET B: ");
    assert_outcome_begins("RENAME Cores 4x", TRANSFORM_FOR_QUEUE, CORES REST "r:1: RENAME Cores: \"4x\" is not");
    assert_outcome_begins("DELETE /(/", TRANSFORM_FOR_TOOL, CORES REST "r:1: DELETE (: ");
    assert_outcome_begins("UNIVERSE grid", TRANSFORM_FOR_QUEUE, CORES REST "r:1: UNIVERSE has no effect");
}

/* Each is found in a branch that this ad would not take, or for an ad that the transform passes over. */
static void test_mistakes(void)
{
    static const char *const cases[][2] = {
        {"SETT A 1", "r:2: \"SETT A 1\" is not a rule"},
        {"[ set_A = 1 ]", "r:2: \"[ set_A = 1 ]\" is not a rule; a transform is no longer written as a ClassAd"},
        {"COPY A", "r:2: \"COPY A\" is not complete"},
        {"DELETE /A", "r:2: \"DELETE /A\" is not complete"},
        {"DELETE /(/", "r:2: "},
        {"SET a-b 1", "r:2: \"a-b\" is not a name"},
        {"if false\nSET A ($(MY.A)) &&\nendif", "r:3: "},
        {"\nif Cores > 1\nendif", "r:3: \"Cores > 1\" is not a condition"},
        {"if $(x)\nSET A 1", "r:2: this `if` has no `endif`"},
        {"x @=end\nSET", "r:2: this value never ends"},
        {"REQUIREMENTS A ==", "r:2: "},
        {"TRANSFORM 2", "r:2: a job cannot be turned into several"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *rules = g_strconcat("REQUIREMENTS false\n", cases[i][0], NULL);
        assert_outcome_begins(rules, TRANSFORM_FOR_QUEUE, cases[i][1]);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/transform/rules", test_rules);
    g_test_add_func("/transform/faulty-rule-is-skipped", test_faulty_rule_is_skipped);
    g_test_add_func("/transform/mistakes", test_mistakes);
    return g_test_run();
}
