#include "manual/completion.h"
#include "cli/flags.h"

/* Puts a command's entry of one table in `entry`, which is empty. */
typedef void Describer(GString *entry, const CommandRow *row);

static void describe_link(GString *entry, const CommandRow *row)
{
    g_string_append(entry, row->link ? row->link : "");
}

static void describe_summary(GString *entry, const CommandRow *row)
{
    g_string_append(entry, row->command->summary);
}

static void describe_verbs(GString *entry, const CommandRow *row)
{
    g_string_append(entry, row->command->verbs ? row->command->verbs : "");
}

static void describe_flags(GString *entry, const CommandRow *row)
{
    for (FlagWalk walk = {.command = row->command}; flags_next(&walk);) {
        g_autofree char *name = flag_spell(walk.flag, "");
        g_string_append_printf(entry, "%s ", name);
    }
    g_string_append(entry, "help");
}

static void describe_flags_with_help(GString *entry, const CommandRow *row)
{
    const char *help = "";

    for (FlagWalk walk = {.command = row->command}; flags_next(&walk);) {
        g_autofree char *name = flag_spell(walk.flag, "");
        help = walk.flag->help ? walk.flag->help : help;
        g_string_append_printf(entry, "%s:%s\n", name, help);
    }
    g_string_append(entry, "help:list every flag");
}

/* An associative array by command, in the syntax that both shells read. */
static void append_table(GString *out, const char *declaration, Describer *describe)
{
    g_string_append_printf(out, "%s=(\n", declaration);
    for (const CommandRow *row = command_rows; row->command; row++) {
        g_autoptr(GString) entry = g_string_new(NULL);
        describe(entry, row);

        g_autofree char *quoted = g_shell_quote(entry->str);
        if (entry->len)
            g_string_append_printf(out, "    [%s]=%s\n", row->command->name, quoted);
    }
    g_string_append(out, ")\n");
}

char *completion_for_bash(const char *script)
{
    GString *out = g_string_new(NULL);

    append_table(out, "declare -gA _kuntur_links", describe_link);
    append_table(out, "declare -gA _kuntur_verbs", describe_verbs);
    append_table(out, "declare -gA _kuntur_flags", describe_flags);
    return g_string_free(g_string_append(out, script), FALSE);
}

char *completion_for_zsh(const char *script)
{
    GString *out = g_string_new("#compdef kuntur");

    for (const CommandRow *row = command_rows; row->command; row++) {
        if (row->link)
            g_string_append_printf(out, " %s", row->link);
    }
    g_string_append_c(out, '\n');
    append_table(out, "local -A links", describe_link);
    append_table(out, "local -A summaries", describe_summary);
    append_table(out, "local -A verbs", describe_verbs);
    append_table(out, "local -A flags", describe_flags_with_help);
    return g_string_free(g_string_append(out, script), FALSE);
}
