#include "support.h"

static const Origin here = {"f", 1};

static const char definitions[] = "Cores = 12\n"
                                  "Half = $(cores) / 2\n"
                                  "Ratio = 2.75\n"
                                  "Blank =\n"
                                  "Kind = gpu\n"
                                  "Queue_gpu = fast\n"
                                  "Birds = condor, rhea , tinamou\n"
                                  "Word = cordillera\n"
                                  "Quoted = \"in/a b.txt\"\n"
                                  "Scan = /lab/2024/may/scan.nii.gz\n"
                                  "Ping = $(Pong)\n"
                                  "Pong = x$(Ping)\n";

static void test_expansions(void)
{
    static const char *const cases[][2] = {
        {"$(HALF)|$(unset)|$(blank)", "12 / 2||"},
        {"$(Queue_$(Kind)) $(Queue_$(unset:gpu))", "fast fast"},
        {"$(blank:a) $(Kind:$(Ping)) $(unset:x-y=(1:2))", "a gpu x-y=(1:2)"},
        {"$(date +$(Cores)) $PATH $( $(Kind", "$(date +12) $PATH $( $(Kind"},
        {"$$(Kind) $$([$(Cores)+1]) $$$(Cores) $(DOLLAR)(Kind)", "$$(Kind) $$([12+1]) $$12 $(Kind)"},
        {"$int(Cores) $OTHER($(Cores)) $Fz(Scan)", "$int(Cores) $OTHER(12) $Fz(Scan)"},
        {"$INT(Half) $INT(Ratio) $INT($(Cores) * 2) $INT(max({1, 7}), %03d)", "6 2 24 007"},
        {"$INT(Cores,%x%%) $INT(5000000000,%d) $INT(Cores,n=%-3li|)", "c% 5000000000 n=12 |"},
        {"$REAL(Ratio) $REAL(Cores) $REAL(Half,%.1f) $REAL(1e20)", "2.75 12 6.0 1E+20"},
        {"$STRING(Quoted) $STRING(Half) $STRING(Word,%.4s)", "in/a b.txt 12 / 2 cord"},
        {"$EVAL(Half) $EVAL($(Cores) > 3) $EVAL(strcat(\"a\", 1)) [$EVAL(Blank)]", "6 true a1 []"},
        {"$EVAL(Ratio)", "2.750000000000000E+00"},
        {"$CHOICE(1, Birds) $CHOICE(Ratio, a, b, c) $CHOICE(2, $(Birds))", "rhea c tinamou"},
        {"$SUBSTR(Word,4) $SUBSTR(Word,-3,2) $SUBSTR(Word,1,-6) [$SUBSTR(Word,99)$SUBSTR(unset,0)]",
         "illera er ord []"},
        {"$RANDOM_INTEGER(4, 5, 2) $RANDOM_CHOICE(x, x)", "4 x"},
        {"$Fp(Scan) $Fn(Scan) $Fx(Scan) $Fxb(Scan)", "/lab/2024/may/ scan.nii .gz gz"},
        {"$Fd(Scan) $Fddb(Scan) $Fdx(Scan)", "may/ 2024/may may/scan.nii.gz"},
        {"$Fqa(Quoted) $Fqn(Quoted) $Fw(Quoted) $Fu(a\\b)", "'in/a b.txt' \"a b\" in\\a b.txt a/b"},
        {"$Fn(.profile) $Fn(unset:d/e.f) $Fn($(Scan))", ".profile e scan.nii"},
        {"$DIRNAME(Scan) $BASENAME(Scan) $BASENAME(Scan, .NII.gz)", "/lab/2024/may/ scan.nii.gz scan"},
        {"$ENV(KUNTUR_TEST_SET:d) $ENV(KUNTUR_TEST_UNSET:d) $ENV(KUNTUR_TEST_UNSET)", "gpu! d UNDEFINED"},
    };
    g_autoptr(MacroTable) table = table_of(definitions);

    g_setenv("KUNTUR_TEST_SET", "$(Kind)!", TRUE);
    for (size_t index = 0; index < G_N_ELEMENTS(cases); index++)
        assert_expands(table, cases[index][0], cases[index][1]);
}

static void assert_refused(const MacroTable *table, const char *text, const char *pattern)
{
    g_autoptr(GError) error = NULL;

    g_assert_null(macro_expand(table, text, NULL, &error));
    assert_message(error, pattern);
}

static void test_mistakes(void)
{
    static const char *const cases[][2] = {
        {"$(Ping)", "Ping is defined in terms of itself (Ping -> Pong -> Ping)"},
        {"$INT(Word)", "in $INT(Word): Word is \"cordillera\", which does not evaluate to a number"},
        {"$REAL(unset)", "*\"unset\" is not a macro or a number"},
        {"$INT(Cores,%s)", "*\"%s\" is not a format*"},
        {"$INT(Cores,%d%n)", "*is not a format*"},
        {"$INT(Cores,%99999999d)", "*is not a format*"},
        {"$STRING(Word,%)", "*is not a format*"},
        {"$CHOICE(3,Birds)", "*there is no item 3 in a list of 3*"},
        {"$CHOICE(0,unset)", "*there is no macro named unset*"},
        {"$SUBSTR(Word)", "$SUBSTR(Word) lacks an argument; write $SUBSTR(NAME, START[, LENGTH])"},
        {"$RANDOM_INTEGER(2,1)", "*least value must come first*"},
        {"$RANDOM_CHOICE(Blank)", "*the list is empty"},
        {"$EVAL(1 +)", "in $EVAL(1 +): *"},
    };
    g_autoptr(MacroTable) table = table_of(definitions);

    for (size_t index = 0; index < G_N_ELEMENTS(cases); index++)
        assert_refused(table, cases[index][0], cases[index][1]);
}

static void test_self_reference(void)
{
    static const char *const cases[][2] = {
        {"V = a\nv = $(V) $(Late)\nLate = b", "a b"},
        {"V = $(V:first)+$(V)", "first+"},
        {"V = a\nV = $(unset:$(V)) $$(V)", "a $$(V)"},
        {"V = d/e.f\nV = $Fn(V).g", "e.g"},
    };

    for (size_t index = 0; index < G_N_ELEMENTS(cases); index++) {
        g_autoptr(MacroTable) table = table_of(cases[index][0]);
        assert_expands(table, "$(V)", cases[index][1]);
    }
}

static void test_fallback_and_marks(void)
{
    g_autoptr(MacroTable) lower = table_of("Base = $(Leaf)\nLeaf = low\nPath = a");
    g_autoptr(MacroTable) upper = macro_table_new(lower);

    g_assert_true(read_into(upper, "Leaf = high\nPath = $(Path) b\nIdle = 1\nLEAF = top", NULL));
    assert_expands(upper, "$(Base)", "top");
    g_assert_null(macro_find(upper, name_intern("Base")));
    g_assert_cmpuint(macro_table_size(upper), ==, 3);
    g_assert_cmpstr(name_text(macro_table_at(upper, 0)->name), ==, "LEAF");
    g_assert_cmpuint(macro_table_at(upper, 0)->origin.line, ==, 4);
    g_assert_true(macro_table_at(upper, 0)->used);
    g_assert_cmpstr(macro_table_at(upper, 1)->value, ==, "a b");
    g_assert_false(macro_table_at(upper, 2)->used);
}

static bool varies(const MacroTable *table, const char *text)
{
    bool result = false;
    g_autofree char *expanded = macro_expand(table, text, &result, NULL);

    g_assert_nonnull(expanded);
    return result;
}

static void test_live_variables(void)
{
    g_autoptr(MacroTable) table = table_of("Item = plain\nOut = $(Item).txt\nFixed = 3");
    char item[] = "a";

    macro_set_live(table, name_intern("item"), item);
    assert_expands(table, "$(Out)", "a.txt");
    item[0] = 'b';
    assert_expands(table, "$(Out)", "b.txt");
    g_assert_true(varies(table, "$Fn(Out)"));
    g_assert_true(varies(table, "$RANDOM_INTEGER(1,1)"));
    g_assert_true(varies(table, "$INT(time())"));
    g_assert_false(varies(table, "$INT(Fixed) $(Fixed:$(Item))"));
    macro_set_live(table, name_intern("item"), NULL);
    assert_expands(table, "$(Out)", "plain.txt");
    g_assert_false(varies(table, "$(Out)"));
}

static void test_full_path_follows_the_jobs_folder(void)
{
    g_autoptr(MacroTable) table = table_of("File = ./in.dat");
    g_autofree char *current = g_get_current_dir();
    g_autofree char *plain = g_build_filename(current, "in.dat", NULL);
    g_autofree char *moved = g_build_filename(current, "run", "in.dat", NULL);

    assert_expands(table, "$Ff(File)", plain);
    g_assert_true(read_into(table, "initialdir = $Ff(run)", NULL));
    assert_expands(table, "$Ff(File)", moved);
}

/* M0 is `first`, and each later macro is the one before it, `copies` times. */
static MacroTable *ladder(const char *first, int steps, int copies)
{
    g_autoptr(GString) text = g_string_new(NULL);

    g_string_printf(text, "M0 = %s", first);
    for (int step = 1; step <= steps; step++) {
        g_string_append_printf(text, "\nM%d = ", step);
        for (int copy = 0; copy < copies; copy++)
            g_string_append_printf(text, "$(M%d)", step - 1);
    }
    return table_of(text->str);
}

static void test_limits(void)
{
    g_autoptr(MacroTable) deep = ladder("x", 300, 1);
    g_autoptr(MacroTable) hollow = ladder("", 60, 2);
    g_autoptr(GString) unclosed = g_string_new(NULL);
    g_autoptr(GError) error = NULL;

    assert_expands(deep, "$(M150)", "x");
    assert_refused(deep, "$(M300)", "*deeper than the limit of 200");
    assert_refused(hollow, "$(M60)", "*more than the limit of 16 MiB");
    for (int count = 0; count < 100000; count++)
        g_string_append(unclosed, "$(");
    assert_refused(deep, unclosed->str, "*nest deeper than the limit of 200");
    for (int count = 0; count < 30 && macro_set(deep, "M0", "$(M0)$(M0)", &here, &error);)
        count++;
    assert_message(error, "f:1: the value of M0 is longer than the limit of 16 MiB");
}

/* Any jumble of the language's pieces gives either a text or an error. */
static void test_jumbles(void)
{
    static const char *const pieces[] = {"$",          "$(",
                                         "(",          ")",
                                         ")",          ":",
                                         ",",          "%",
                                         "%d",         "-",
                                         "1",          " ",
                                         "Word",       "Ping",
                                         "Scan",       "$INT(",
                                         "$Fdqb(",     "$SUBSTR(",
                                         "Birds",      "\"",
                                         "/",          "V",
                                         "$EVAL(",     "$CHOICE(",
                                         "$BASENAME(", "$RANDOM_INTEGER("};
    g_autoptr(MacroTable) table = table_of(definitions);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);

    for (int round = 0; round < 20000; round++) {
        g_autoptr(GString) text = g_string_new(NULL);
        g_autoptr(GError) error = NULL;
        for (int count = g_rand_int_range(random, 1, 10); count > 0; count--)
            g_string_append(text, pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
        g_assert_true(macro_set(table, "V", "a/b", &here, NULL) && macro_set(table, "V", text->str, &here, NULL));
        g_autofree char *result = macro_expand(table, "$(V)", NULL, &error);
        g_assert_true(!result != !error);
    }
}

static char *supply_attribute(const char *name, void *value)
{
    return g_str_equal(name, "MY.Cmd") || g_str_equal(name, "Own") ? g_strdup(*(const char **)value) : NULL;
}

static void test_supplier(void)
{
    g_autoptr(MacroTable) table = table_of("Own = 1\nName = $Fn(MY.Cmd)");
    const char *value = "/bin/$(Own).sh";
    bool varies = false;

    macro_table_set_supplier(table, supply_attribute, &value);
    assert_expands(table, "$(MY.Cmd) $(Own) $(MY.Other:none)", "/bin/$(Own).sh 1 none");
    value = "/bin/sim";
    g_autofree char *name = macro_expand(table, "$(Name)", &varies, NULL);
    g_assert_cmpstr(name, ==, "sim");
    g_assert_true(varies);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/macro/expansions", test_expansions);
    g_test_add_func("/macro/mistakes", test_mistakes);
    g_test_add_func("/macro/self-reference", test_self_reference);
    g_test_add_func("/macro/fallback-and-marks", test_fallback_and_marks);
    g_test_add_func("/macro/live-variables", test_live_variables);
    g_test_add_func("/macro/full-path-follows-the-jobs-folder", test_full_path_follows_the_jobs_folder);
    g_test_add_func("/macro/supplier", test_supplier);
    g_test_add_func("/macro/limits", test_limits);
    g_test_add_func("/macro/jumbles", test_jumbles);
    return g_test_run();
}
