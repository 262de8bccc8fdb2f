#include "cli/field.h"
#include "support.h"

static void test_conversions(void)
{
    static const char *const cases[][3] = {
        {"[%d]", "Legs", "[4]"},
        {"[%05ld]", "Weight", "[00065]"},
        {"%lld", "Legs * 10000000000", "40000000000"},
        {"%#x", "255", "0xff"},
        {"%c", "Weight", "A"},
        {"%d", "true", "1"},
        {"%.1f%%", "Legs", "4.0%"},
        {"%g", "Weight", "65.75"},
        {"[%-7.3s]", "Animal", "[lla    ]"},
        {"%s", "Double", "Legs * 2"},
        {"%s", "strcat(Animal, \"%n\")", "llama%n"},
        {"%v", "Double", "8"},
        {"%7v", "Animal", "  llama"},
        {"%V", "Animal", "\"llama\""},
        {"%v", "Wings", "undefined"},
        {"%r", "Double", "Legs * 2"},
        {"%r", "Double+1", "Double + 1"},
        {"%r", "Wings", "undefined"},
        {"%T", "90061", "  1+01:01:01"},
        {"%Y", "90061", " 1/2  01:01"},
        {"\\t%d\\101\\n\\", "Legs", "\t4A\n\\"},
        {"text", "Wings", "text"},
        {"[%d]", "Animal", ""},
        {"[%s]", "Legs + 1", ""},
        {"[%3s]\\n", "Wings", "   "},
    };
    g_autoptr(Ad) ad = make_ad(NULL, "Animal=\"llama\";Legs=4;Weight=65.75;Double=Legs*2");

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Field) field = field_new(cases[i][0], cases[i][1], NULL);
        g_autoptr(GString) out = g_string_new(">");
        field_print(out, field, ad);
        g_assert_cmpstr(out->str + 1, ==, cases[i][2]);
    }
}

static void test_refusals(void)
{
    static const char *const cases[][3] = {
        {"%s %s", "A", "two conversions"},         {"%n", "A", "must be followed by"},
        {"%*d", "A", "must be followed by"},       {"%2$s", "A", "must be followed by"},
        {"100%", "A", "must be followed by"},      {"%99999999999d", "A", "at most 100000"},
        {"%.99999999999f", "A", "at most 100000"}, {"%d", "A +", "cannot read the expression `A +`"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        g_assert_null(field_new(cases[i][0], cases[i][1], &error));
        g_assert_nonnull(strstr(error->message, cases[i][2]));
    }
}

int main(int argc, char **argv)
{
    g_setenv("TZ", "UTC", TRUE);
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/field/conversions", test_conversions);
    g_test_add_func("/field/refusals", test_refusals);
    return g_test_run();
}
