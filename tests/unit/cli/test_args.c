#include "cli/args.h"

enum { LONG = 1, LIMIT, FORMAT, AUTOFORMAT, WIDE, HOLD };

static const Flag own_flags[] = {{HOLD, "ho|ld", NULL, ""}, {HOLD, "held", NULL, NULL}, {0}};

static const Flag shared_flags[] = {
    {LONG, "l|ong", NULL, ""},
    {LIMIT, "lim|it", "COUNT", ""},
    {FORMAT, "f|ormat", "FORMAT EXPR", ""},
    {AUTOFORMAT, "af", "[:OPTIONS] EXPR...", ""},
    {WIDE, "w|ide", "[:OPTIONS]", ""},
    {0},
};

static const Command command = {.name = "q", .flags = {own_flags, shared_flags}};

/* Each argument as id:options(values), a word as itself; or the error. */
static char *describe(const Command *read_by, const char *line)
{
    g_auto(GStrv) words = g_strsplit(line, " ", -1);
    g_autoptr(GError) error = NULL;
    g_autoptr(Args) args = args_parse(read_by, "kuntur q", words, &error);

    if (!args || args_want_help(args))
        return g_strdup(args ? "help" : error->message);
    GString *out = g_string_new(NULL);
    for (Arg arg; args_next(args, &arg); g_string_append_c(out, ' ')) {
        if (arg.id == ARG_WORD)
            g_string_append(out, arg.text);
        else
            g_string_append_printf(out, "%d:%s", arg.id, arg.options);
        for (int i = 0; i < arg.count; i++)
            g_string_append_printf(out, "(%s)", arg.values[i]);
    }
    return g_strchomp(g_string_free(out, FALSE));
}

static void test_command_lines(void)
{
    static const char *const cases[][2] = {
        {"", ""},
        {"-l -lo --long -LONG", "1: 1: 1: 1:"},
        {"-lim 3 -held -ho 12.0", "2:(3) 6: 6: 12.0"},
        {"-limit -1 - -5", "2:(-1) - -5"},
        {"-f -%s- -x ann", "3:(-%s-)(-x) ann"},
        {"-af:jh A B -1 -long 7", "4:jh(A)(B)(-1) 1: 7"},
        {"-wide:80 -w 7", "5:80 5: 7"},
        {"-long -- -long --", "1: -long --"},
        {"-h", "help"},
        {"7 --help -bogus", "help"},
        {"-limit -help", "2:(-help)"},
        {"-li 3", "there is no flag -li; see `kuntur q --help`"},
        {"-longer", "there is no flag -longer; did you mean -long?"},
        {"-afx A", "there is no flag -afx; did you mean -af?"},
        {"---long", "there is no flag ---long; did you mean --long?"},
        {"-long:xml", "there is no flag -long:xml; did you mean -long?"},
        {"--limti=3", "there is no flag --limti=3; did you mean --limit?"},
        {"--limit=3 7 -lim= 8", "2:(3) 7 2:() 8"},
        {"--format=a=b:c X -af=A B -l", "3:(a=b:c)(X) 4:(A)(B) 1:"},
        {"--format=%d", "--format must be followed by FORMAT EXPR"},
        {"--long=yes", "--long takes no value"},
        {"-limit", "-limit must be followed by COUNT"},
        {"-format %d", "-format must be followed by FORMAT EXPR"},
        {"-af:j -long", "-af:j must be followed by EXPR..."},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *actual = describe(&command, cases[i][0]);
        g_assert_cmpstr(actual, ==, cases[i][1]);
    }
}

static void test_flags_come_first(void)
{
    static const Command launcher = {.name = "run", .flags = {shared_flags}, .flags_come_first = true};
    g_autofree char *actual = describe(&launcher, "-limit 3 -l ls -l -- --help");

    g_assert_cmpstr(actual, ==, "2:(3) 1: ls -l -- --help");
}

static void test_numbers(void)
{
    static const struct {
        const char *text;
        bool is_int, is_real;
    } cases[] = {
        {"1", true, true},     {"25", true, true},
        {"1.5", false, true},  {"1e3", false, true},
        {"0", false, false},   {"", false, false},
        {"3x", false, false},  {"inf", false, false},
        {"nan", false, false}, {"99999999999999999999", false, true},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Arg arg = {.text = "-limit", .values = (char *[]){(char *)cases[i].text}, .count = 1};
        int64_t integer = 0;
        double real = 0;
        g_assert_cmpint(arg_int(&arg, 0, 1, &integer, NULL), ==, cases[i].is_int);
        g_assert_cmpint(arg_real(&arg, 0, 1, &real, NULL), ==, cases[i].is_real);
        g_assert_true(!cases[i].is_int || integer == real);
    }
}

static void test_leftover_word(void)
{
    g_autoptr(Args) args = args_parse(&command, "kuntur q", (char *[]){(char *)"extra", NULL}, NULL);
    g_autoptr(GError) error = NULL;

    g_assert_false(args_end(args, &error));
    g_assert_true(g_str_has_prefix(error->message, "\"extra\" is not expected"));
    g_assert_true(args_end(args, NULL));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/args/command-lines", test_command_lines);
    g_test_add_func("/args/flags-come-first", test_flags_come_first);
    g_test_add_func("/args/numbers", test_numbers);
    g_test_add_func("/args/leftover-word", test_leftover_word);
    return g_test_run();
}
