#include "cli/help.h"

enum { FLAG_COLUMN = 30 };

/* Prints a flag with the other spellings that follow it in its table. */
static void print_flag(const Flag *flag)
{
    g_autoptr(GString) label = g_string_new(NULL);

    for (const Flag *spelling = flag; spelling == flag || (spelling->name && !spelling->help); spelling++)
        g_string_append_printf(label, "%s-%s", label->len ? ", " : "", spelling->name);
    g_string_replace(label, "|", "", 0);
    if (flag->values)
        g_string_append_printf(label, "%s%s", flag->values[0] == '[' ? "" : " ", flag->values);
    if (label->len > FLAG_COLUMN)
        printf("  %s\n  %*s  %s\n", label->str, FLAG_COLUMN, "", flag->help);
    else
        printf("  %-*s  %s\n", FLAG_COLUMN, label->str, flag->help);
}

void help_command(const Command *command, const char *program)
{
    printf("Usage: %s%s%s\n\n%s\n", program, *command->usage ? " " : "", command->usage, command->summary);
    if (command->examples)
        printf("\n%s\n", command->examples);
    if (command->details)
        printf("\n%s\n", command->details);
    if (command->flags[0])
        printf("\nFlags take one dash or two, and HTCondor's abbreviations:\n");
    for (size_t table = 0; table < G_N_ELEMENTS(command->flags); table++) {
        for (const Flag *flag = command->flags[table]; flag && flag->name; flag++) {
            if (flag->help)
                print_flag(flag);
        }
    }
}

void help_overview(FILE *out, const Command *const *commands)
{
    fputs("Usage: kuntur COMMAND [ARGUMENTS]\n\n"
          "Kuntur is a fair-share batch scheduler that takes HTCondor's files and commands.\n\n",
          out);
    for (; *commands; commands++)
        fprintf(out, "  %-14s%s\n", (*commands)->name, (*commands)->summary);
    fputs("\n`kuntur COMMAND --help` says more.\n", out);
}
