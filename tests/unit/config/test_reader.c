#include "support.h"

static void test_statements(void)
{
    static const char *const cases[][2] = {
        {"\t V\t= left  right \t", "left  right"},
        {"V = north \\ \n  # east \\\n south\\\nwest", "north southwest"},
        {"\u00A0V\u00A0=\u00A0a\u00A0b \u00A0", "a\u00A0b"},
        {"V = cut \\\n\nW = off", "cut"},
        {"V = end \\", "end"},
        {"K = V\n$(K:other) = computed", "computed"},
        {"[section]\nV : old style", "old style"},
        {"use = 1\nif = 2\nerror = 3\nV = $(use)$(if)$(error)", "123"},
        {"V @= tag\n one \\\n  more\n\n # no\n @other\n two\n @tag", "one more\n@other\ntwo"},
        {"V = kept\nif no\nV @=x\nendif\n@x\nanything at all\nif nonsense\nendif\nendif", "kept"},
        {"if 0\nV = a\nelif yes\nV = b\nelif nonsense\nelse # rest\nV = c\nendif # done", "b"},
        {"include command : echo V = run\nV = $(V) on", "run on"},
        {"include : printf 'V = piped' |", "piped"},
        {"include ifexist : /no/such/file\ninclude ifexist command : /no/such/program\nV = on", "on"},
        {"START = no\nuse policy : always_run_jobs\nV = $(START)", "true"},
    };

    for (size_t index = 0; index < G_N_ELEMENTS(cases); index++) {
        g_autoptr(MacroTable) table = table_of(cases[index][0]);
        assert_expands(table, "$(V)", cases[index][1]);
    }
}

static void test_conditions(void)
{
    static const char *const cases[][2] = {
        {"T", "1"},
        {"-0.5", "1"},
        {"$(Unset)", "0"},
        {"!$(Unset)", "1"},
        {"defined Set", "1"},
        {"! defined Blank", "1"},
        {"defined $(Unset)", "0"},
        {"defined $(Set)", "1"},
        {"defined use Role : Submit", "1"},
        {"defined use Role : Juggler", "0"},
        {"$INT($(Set) > 2)", "1"},
        {"version == 25.14", "1"},
        {"version > 25.14", "0"},
        {"version >= 9.99.99", "1"},
        {"version < 100.0", "1"},
    };

    for (size_t index = 0; index < G_N_ELEMENTS(cases); index++) {
        g_autofree char *text = g_strdup_printf("Set = 3\nBlank =\nif %s\nV = 1\nelse\nV = 0\nendif", cases[index][0]);
        g_autoptr(MacroTable) table = table_of(text);
        assert_expands(table, "$(V)", cases[index][1]);
    }
}

static void test_mistakes(void)
{
    static const char *const cases[][2] = {
        {"\n# c\nV = a \\\n b\nNUM CPUS = 4", "f:5: \"NUM CPUS = 4\" is not understood*"},
        {"a-b = 1", "f:1: \"a-b\" is not a name*"},
        {"+V = 1", "f:1: \"+V\" is not a name*"},
        {"= 1", "f:1: \"\" is not a name*"},
        {"\nif 1\nif 1\nendif", "f:2: this `if` has no `endif`"},
        {"elif 1", "f:1: this `elif` has no `if`*"},
        {"if 1\nelse\nelif 1\nendif", "f:3: this `elif` follows the `else` of the `if` on line 1"},
        {"if 0\nelse if 0\nendif", "f:2: nothing may follow `else`*"},
        {"if\nendif", "f:1: the condition is missing*"},
        {"if 2 > 1\nendif", "f:1: \"2 > 1\" is not a condition*"},
        {"if defined a && b\nendif", "f:1: *is not a condition*"},
        {"if version > 9\nendif", "f:1: *is not a condition*"},
        {"\nV @=x\n@y", "f:2: the value of V never ends; close it with a line `@x`"},
        {"V = why\nerror : $(V) not", "f:2: why not"},
        {"include /etc/hosts", "f:1: `include` must be followed by : or ="},
        {"include : $(Unset)", "f:1: there is nothing to include*"},
        {"include maybe : x", "f:1: \"maybe\" is not expected here*"},
        {"include : /no/such/file", "f:1: cannot read /no/such/file: *"},
        {"include ifexist command : false", "f:1: `false` failed*"},
        {"if 1\ninclude command : echo endif", "echo endif |:1: this `endif` has no `if`*"},
        {"use ROLE : Submit, Juggler", "f:1: there is no template ROLE : Juggler*"},
    };

    for (size_t index = 0; index < G_N_ELEMENTS(cases); index++) {
        g_autoptr(MacroTable) table = macro_table_new(NULL);
        g_autoptr(GError) error = NULL;
        g_assert_false(read_into(table, cases[index][0], &error));
        assert_message(error, cases[index][1]);
    }
}

static void test_long_line(void)
{
    g_autoptr(MacroTable) table = macro_table_new(NULL);
    g_autofree char *line = g_strnfill(MACRO_MAX_BYTES + 1, 'x');
    g_autoptr(GError) error = NULL;

    g_assert_false(read_into(table, line, &error));
    assert_message(error, "f:1: the line is longer than the limit of 16 MiB");
}

static void assert_statement(const Statement *statement, const char *text, unsigned line)
{
    g_assert_cmpstr(statement->text, ==, text);
    g_assert_cmpuint(statement->origin.line, ==, line);
}

static void test_callers_statements(void)
{
    static const char text[] = "+Site = 1\nqueue x from (\n\n a = $(b)\n# c\n)\n"
                               "if false\nqueue 9\nendif\n+Site = $(MY.Site)2\nwarning : mind\n Queue \n";
    g_autoptr(MacroTable) table = macro_table_new(NULL);
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(MacroReader) reader = macro_reader_new(table, DIALECT_SUBMIT, text, "f", warnings, NULL);
    g_autoptr(GError) error = NULL;
    Statement statement;

    g_assert_true(macro_reader_next(reader, &statement, NULL));
    assert_statement(&statement, "queue x from (", 2);
    assert_expands(table, "$(MY.Site)", "1");
    g_assert_true(macro_reader_line(reader, &statement));
    assert_statement(&statement, "a = $(b)", 4);
    g_assert_true(macro_reader_line(reader, &statement));
    assert_statement(&statement, ")", 6);
    g_assert_true(macro_reader_next(reader, &statement, NULL));
    assert_statement(&statement, "Queue", 12);
    assert_expands(table, "$(MY.Site)$(a)", "12");
    g_assert_false(macro_reader_line(reader, &statement));
    g_assert_false(macro_reader_next(reader, &statement, &error));
    g_assert_no_error(error);
    g_assert_cmpuint(warnings->len, ==, 1);
    g_assert_cmpstr(warnings->pdata[0], ==, "f:11: mind");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/reader/statements", test_statements);
    g_test_add_func("/reader/conditions", test_conditions);
    g_test_add_func("/reader/mistakes", test_mistakes);
    g_test_add_func("/reader/long-line", test_long_line);
    g_test_add_func("/reader/callers-statements", test_callers_statements);
    return g_test_run();
}
