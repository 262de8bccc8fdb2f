#include "cli/flags.h"

static const char options_mark[] = "[:OPTIONS]";

bool flags_next(FlagWalk *walk)
{
    if (walk->flag)
        walk->flag++;
    while (!walk->flag || !walk->flag->name) {
        if (walk->next_table == G_N_ELEMENTS(walk->command->flags))
            return false;
        walk->flag = walk->command->flags[walk->next_table++];
    }
    return true;
}

char *flag_spell(const Flag *flag, const char *dashes)
{
    GString *name = g_string_new(flag->name);

    g_string_replace(name, "|", "", 0);
    return g_string_free(g_string_prepend(name, dashes), FALSE);
}

bool flag_takes_options(const Flag *flag)
{
    return flag->values && g_str_has_prefix(flag->values, options_mark);
}

const char *flag_values(const Flag *flag)
{
    const char *values = flag->values ? flag->values : "";

    if (flag_takes_options(flag))
        values += strlen(options_mark);
    return values + (*values == ' ');
}

char *flag_label(const Command *command, const Flag *flag)
{
    GString *label = g_string_new(NULL);

    for (const Flag *spelling = flag; spelling == flag || (spelling->name && !spelling->help); spelling++) {
        g_autofree char *name = flag_spell(spelling, command->has_two_dashes ? "--" : "-");
        g_string_append_printf(label, "%s%s", label->len ? ", " : "", name);
    }
    if (flag->values)
        g_string_append_printf(label, "%s%s", flag_takes_options(flag) ? "" : " ", flag->values);
    return g_string_free(label, FALSE);
}
