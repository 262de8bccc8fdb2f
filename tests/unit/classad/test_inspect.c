#include "classad/inspect.h"
#include "support.h"

static void test_references(void)
{
    static const char *const prefixes[] = {[SCOPE_ANY] = "", [SCOPE_MY] = "my.", [SCOPE_TARGET] = "target."};
    static const struct {
        const char *input;
        const char *names;
        Reads reads;
    } cases[] = {
        {"(a) > MY.b ? {TARGET.c} : f([x = d])", "a my.b target.c d ", 0},
        {"gpu.size", "gpu my.size target.size ", 0},
        {"time() - formatTime(a)", "a ", READS_CLOCK},
        {"formatTime(a)", "a ", 0},
        {"MY.CurrentTime", "my.CurrentTime ", READS_CLOCK},
        {"random(5)", "", READS_RANDOM},
        {"eval(a)", "a ", READS_UNNAMED},
        {"TARGET[a]", "TARGET a ", READS_UNNAMED},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Expr) expr = must_parse(cases[i].input);
        g_autoptr(GArray) references = g_array_new(FALSE, FALSE, sizeof(Reference));
        g_autoptr(GString) names = g_string_new(NULL);
        g_assert_cmpint(expr_references(expr, references), ==, cases[i].reads);
        for (guint j = 0; j < references->len; j++) {
            Reference reference = g_array_index(references, Reference, j);
            g_string_append_printf(names, "%s%s ", prefixes[reference.scope], name_text(reference.name));
        }
        g_assert_cmpstr(names->str, ==, cases[i].names);
    }
}

static void check_text(const Expr *expr, const char *expected)
{
    g_autofree char *text = printed(expr, SYNTAX_OLD);

    g_assert_cmpstr(text, ==, expected);
}

static void test_clauses(void)
{
    static const char *const expected[] = {"a", "b || c && d", "e", "f > 1"};
    g_autoptr(Expr) expr = must_parse("((a && (b || c && d)) && (e && (f > 1)))");
    g_autoptr(GPtrArray) clauses = g_ptr_array_new();

    expr_split_and(expr, clauses);
    g_assert_cmpuint(clauses->len, ==, G_N_ELEMENTS(expected));
    for (size_t i = 0; i < G_N_ELEMENTS(expected); i++)
        check_text(clauses->pdata[i], expected[i]);
}

static void test_at_least(void)
{
    static const Case cases[] = {
        {"((big) >= small)", "big"}, {"small <= big", "big"}, {"big > small", NULL}, {"big >= small >= 1", NULL}};

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Expr) expr = must_parse(cases[i].input);
        const Expr *larger;
        const Expr *smaller;
        g_assert_cmpint(expr_as_at_least(expr, &larger, &smaller), ==, cases[i].expected != NULL);
        if (cases[i].expected) {
            check_text(larger, cases[i].expected);
            check_text(smaller, "small");
        }
    }
}

static void test_literals(void)
{
    g_autoptr(Expr) negative = must_parse("((-4))");
    g_autoptr(Expr) sum = must_parse("2 + 2");
    Value value;

    g_assert_true(expr_as_literal(negative, &value));
    g_assert_cmpint(value.integer, ==, -4);
    g_assert_false(expr_as_literal(sum, &value));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/inspect/references", test_references);
    g_test_add_func("/inspect/clauses", test_clauses);
    g_test_add_func("/inspect/at-least", test_at_least);
    g_test_add_func("/inspect/literals", test_literals);
    return g_test_run();
}
