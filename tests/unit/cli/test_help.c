/* What each command's help says must be true of its flags. */
#include "cli/args.h"
#include "cli/flags.h"
#include "cli/help.h"

static bool has_flag_with_help(const Command *command, const char *wanted)
{
    for (FlagWalk walk = {.command = command}; flags_next(&walk);) {
        g_autofree char *name = flag_spell(walk.flag, "");
        if (walk.flag->help && g_str_equal(name, wanted))
            return true;
    }
    return false;
}

static void test_usual_flags_exist(void)
{
    for (const CommandRow *row = command_rows; row->command; row++) {
        g_auto(GStrv) names = g_strsplit(row->command->usual_flags ? row->command->usual_flags : "", " ", -1);
        for (char **name = names; *name; name++) {
            if (!has_flag_with_help(row->command, *name))
                g_error("%s has no flag -%s", row->command->name, *name);
        }
    }
}

/* The words of a shell's line that go to the command; NULL if it is not called there. */
static char **words_for(const Command *command, char **line)
{
    for (; line[0] && line[1]; line++) {
        if (!g_str_equal(line[0], "kuntur") || !g_str_equal(line[1], command->name))
            continue;

        g_autoptr(GStrvBuilder) words = g_strv_builder_new();
        for (line += 2; *line && !g_strv_contains((const char *[]){"|", "&&", "||", NULL}, *line); line++)
            g_strv_builder_add(words, *line);
        return g_strv_builder_end(words);
    }
    return NULL;
}

static void assert_accepted(const Command *command, const char *example)
{
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) line = NULL;

    g_assert_true(g_shell_parse_argv(example, NULL, &line, NULL));

    g_auto(GStrv) words = words_for(command, line);
    G_GNUC_UNUSED g_autoptr(Args) args = words ? args_parse(command, command->name, words, &error) : NULL;
    if (error)
        g_error("%s: %s", example, error->message);
}

static void test_examples_are_accepted(void)
{
    for (const CommandRow *row = command_rows; row->command; row++) {
        g_auto(GStrv) examples = g_strsplit(row->command->examples ? row->command->examples : "", "\n", -1);
        g_auto(GStrv) overview = g_strsplit(help_program.examples, "\n", -1);

        for (char **example = examples; *example; example++)
            assert_accepted(row->command, *example);
        for (char **example = overview; *example; example++)
            assert_accepted(row->command, *example);
    }
}

static void test_remarks_line_up(void)
{
    const Command command = {.examples = "a  # one\na long line with no remark\na b  # two"};
    g_autofree char *text = help_examples(&command, " ", "<", ">");

    g_assert_cmpstr(text, ==, " a  <  # one>\n a long line with no remark\n a b<  # two>\n");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/help/usual-flags-exist", test_usual_flags_exist);
    g_test_add_func("/help/examples-are-accepted", test_examples_are_accepted);
    g_test_add_func("/help/remarks-line-up", test_remarks_line_up);
    return g_test_run();
}
