#include "support.h"

#include <jansson.h>

static void test_forms(void)
{
    static const struct {
        const char *input;
        const char *old;
        const char *new;
    } cases[] = {
        {"((a))&&!b", "((a)) &&  !b", "((a)) &&  !b"},
        {"a=?=b?c?:d:e[0]", "a =?= b ? c ?: d : e[0]", "a is b ? c ?: d : e[0]"},
        {"{2.0,-0.0}", "{ 2.0,-0.0 }", "{ 2.000000000000000E+00,-0.0 }"},
        {"0.30000000000000004", "0.30000000000000004", "3.0000000000000004E-01"},
        {"[aa=1;Z=f();'if so'=My.x]", "[ Z = f(); aa = 1; 'if so' = My.x ]", "[ Z = f(); aa = 1; 'if so' = My.x ]"},
        {"\"ñ\\\\\\\"\"", "\"ñ\\\\\"\"", "\"\\303\\261\\\\\\\"\""},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Expr) expr = must_parse(cases[i].input);
        g_autofree char *old = printed(expr, SYNTAX_OLD);
        g_autofree char *new = printed(expr, SYNTAX_NEW);
        g_assert_cmpstr(old, ==, cases[i].old);
        g_assert_cmpstr(new, ==, cases[i].new);
    }
}

static void test_long_form_has_one_line_for_each_attribute(void)
{
    g_autoptr(Ad) cluster = must_parse_ad("[Owner = \"sisa\"; b = 1]");
    g_autoptr(Ad) job = ad_new(cluster);
    g_autoptr(GString) text = g_string_new(NULL);

    ad_set_string(job, name_intern("B"), "x\r\nOwner = 0");
    ad_set_int(job, name_intern("a\nOwner"), 0);
    ad_print_long(text, job);
    g_assert_cmpstr(text->str, ==, "'a\\nOwner' = 0\nb = \"x\\r\\nOwner = 0\"\nOwner = \"sisa\"\n");
}

static void test_json(void)
{
    g_autoptr(Ad) ad =
        must_parse_ad("[a = \"/x\\377\\\\u0000\"; b = a + \"/\"; c = {0.1, undefined, [d = error]}; e = 1e999]");
    g_autoptr(GString) text = g_string_new(NULL);
    json_auto_t *parsed = NULL;

    ad_print_json(text, ad);
    parsed = json_loads(text->str, 0, NULL);
    g_assert_nonnull(parsed);
    g_string_replace(text, "\n", "", 0);
    g_string_replace(text, "  ", "", 0);
    g_assert_cmpstr(text->str, ==,
                    "{\"a\": \"/x\uFFFD\\\\u0000\",\"b\": \"\\/Expr(a + \\\"/\\\")\\/\","
                    "\"c\": [0.1,null,{\"d\": \"\\/Expr(error)\\/\"}],\"e\": \"\\/Expr(real(\\\"INF\\\"))\\/\"}");
}

static const char *pick(GRand *random, const char *const *choices, size_t count)
{
    return choices[g_rand_int_range(random, 0, (int)count)];
}

static void append_literal(GString *out, GRand *random)
{
    union {
        uint32_t halves[2];
        int64_t integer;
        double real;
        char bytes[9];
    } bits = {.bytes = {0}};

    bits.halves[0] = g_rand_int(random);
    bits.halves[1] = g_rand_int(random);

    const Value values[] = {
        value_of_int(bits.integer), value_of_real(bits.real), {.type = VALUE_STRING, .string = bits.bytes}};
    g_autoptr(Expr) literal = expr_new_value(&values[g_rand_int_range(random, 0, G_N_ELEMENTS(values))]);
    g_autofree char *text = printed(literal, SYNTAX_NEW);
    g_autoptr(Expr) again = must_parse(text);
    g_assert_true(expr_equal(literal, again));
    g_string_append(out, text);
}

/* In a shape, @ stands for an expression, # for a binary operator and $ for a literal of random bits. */
static void append_expression(GString *out, GRand *random, int depth)
{
    static const char *const leaves[] = {"$",
                                         "$",
                                         "0",
                                         "7",
                                         "0.5",
                                         "1e999",
                                         "true",
                                         "undefined",
                                         "error",
                                         "a",
                                         "MY.b",
                                         "target",
                                         ".c",
                                         "'is'",
                                         "''",
                                         "{}",
                                         "[]",
                                         "\"\\\"\"",
                                         "relTime(\"-1:02.5\")",
                                         "absTime(\"2001-02-03T04:05:06-07:30\")",
                                         "real(\"NaN\")"};
    static const char *const shapes[] = {"@ # @",
                                         "@ # @ # @",
                                         "- @",
                                         "+@",
                                         "!@",
                                         "~@",
                                         "(@)",
                                         "@ ? @ : @",
                                         "@ ?: @",
                                         "@ .a",
                                         "@[@]",
                                         "{@, @}",
                                         "[b = @; 'a a' = @]",
                                         "strcat(@, @)",
                                         "max({@, @})",
                                         "'f f'(@)",
                                         "eval(@)"};
    static const char *const operators[] = {"||", "&&", "|",  "^",  "&",   "==", "!=", "=?=", "isnt", "<", "<=",
                                            ">",  ">=", "<<", ">>", ">>>", "+",  "-",  "*",   "/",    "%"};
    bool is_leaf = g_rand_int_range(random, 0, 4) >= depth;
    const char *shape =
        is_leaf ? pick(random, leaves, G_N_ELEMENTS(leaves)) : pick(random, shapes, G_N_ELEMENTS(shapes));

    for (; *shape; shape++) {
        if (*shape == '@')
            append_expression(out, random, depth - 1);
        else if (*shape == '#')
            g_string_append(out, pick(random, operators, G_N_ELEMENTS(operators)));
        else if (*shape == '$')
            append_literal(out, random);
        else
            g_string_append_c(out, *shape);
    }
}

static void check_reads_back(const Expr *expr, Syntax syntax)
{
    g_autofree char *text = printed(expr, syntax);
    g_autoptr(Expr) again = expr_parse(text, syntax, NULL);

    if (!again || !expr_equal(expr, again) || expr_hash(expr) != expr_hash(again))
        g_error("this does not read back as it was: %s", text);
}

static void test_expressions_and_their_values_read_back(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(Ad) ad = must_parse_ad("[a = {b, c}; b = 2; c = [a = 1]]");

    for (int i = 0; i < 10000; i++) {
        g_autoptr(GString) source = g_string_new(NULL);
        append_expression(source, random, 5);

        g_autoptr(Expr) expr = must_parse(source->str);
        g_auto(Value) value = expr_eval(expr, ad, ad, NULL);
        g_autoptr(Expr) result = expr_new_value(&value);
        check_reads_back(expr, SYNTAX_NEW);
        check_reads_back(result, SYNTAX_NEW);
        if (!strstr(source->str, "\\n") && !strstr(source->str, "\\r") && !strstr(source->str, "\\\\\""))
            check_reads_back(expr, SYNTAX_OLD);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/print/forms", test_forms);
    g_test_add_func("/print/long-form-has-one-line-for-each-attribute", test_long_form_has_one_line_for_each_attribute);
    g_test_add_func("/print/json", test_json);
    g_test_add_func("/print/expressions-and-their-values-read-back", test_expressions_and_their_values_read_back);
    return g_test_run();
}
