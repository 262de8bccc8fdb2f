#include "cli/help.h"
#include "cli/flags.h"
#include "cli/paragraph.h"
#include "cli/terminal.h"

#include <unistd.h>

enum { WIDEST_LABEL = 30, WIDEST_TEXT = 110, NAME_COLUMN = 15 };

const Command help_program = {
    .name = "kuntur",
    .usage = "COMMAND [ARGUMENTS]",
    .summary = "A fair-share batch scheduler that takes HTCondor's files and commands",
    .examples = "kuntur start  # a personal pool on this machine\n"
                "kuntur run -- hostname  # run one command in it\n"
                "kuntur submit sweep.sub  # queue the jobs of a submit file\n"
                "kuntur watch  # follow them\n"
                "kuntur why 12.0  # ask why one is not running",
    .details =
        "Kuntur shares a pool of machines among people who have many independent jobs. It reads HTCondor's submit\n"
        "files, configuration and ClassAds, and answers to its condor_* names, which `kuntur env` puts on PATH.",
};

static const char remark_mark[] = "  # ";

static int command_length(const char *example)
{
    const char *remark = strstr(example, remark_mark);

    return (int)(remark ? (size_t)(remark - example) : strlen(example));
}

char *help_examples(const Command *command, const char *indent, const char *before_remark, const char *after_remark)
{
    g_auto(GStrv) lines = g_strsplit(command->examples ? command->examples : "", "\n", -1);
    GString *text = g_string_new(NULL);
    int width = 0;

    for (char **line = lines; *line; line++)
        width = strstr(*line, remark_mark) ? MAX(width, command_length(*line)) : width;
    for (char **line = lines; *line; line++) {
        int length = command_length(*line);
        const char *remark = *line + length;
        if (*remark)
            g_string_append_printf(text, "%s%-*.*s%s%s%s\n", indent, width, length, *line, before_remark, remark,
                                   after_remark);
        else
            g_string_append_printf(text, "%s%s\n", indent, *line);
    }
    return g_string_free(text, FALSE);
}

static void print_examples(FILE *out, const Command *command)
{
    g_autofree char *examples =
        help_examples(command, "  ", terminal_ink(out, INK_FAINT), terminal_ink(out, INK_PLAIN));

    if (*examples)
        fprintf(out, "\n%s", examples);
}

static void print_usage(FILE *out, const Command *command, const char *program)
{
    fprintf(out, "Usage: %s%s%s\n", program, *command->usage ? " " : "", command->usage);
}

/* For a terminal, it is broken anew to fit, unless it has indented lines. The line has reached the column `indent`. */
static void print_text(const char *text, int indent)
{
    if (isatty(STDOUT_FILENO) && *text != ' ' && !strstr(text, "\n "))
        paragraph_fill(text, indent, MIN(terminal_size(stdout).columns - 1, WIDEST_TEXT));
    else
        puts(text);
}

/* With `most` at -1, all of them. */
static void print_paragraphs(char *const *paragraphs, int most)
{
    for (int i = 0; paragraphs[i] && i != most; i++) {
        putchar('\n');
        print_text(paragraphs[i], 0);
    }
}

static int label_width(const Command *command, const GPtrArray *flags)
{
    size_t width = 0;

    for (guint i = 0; i < flags->len; i++) {
        g_autofree char *label = flag_label(command, flags->pdata[i]);
        width = strlen(label) <= WIDEST_LABEL ? MAX(width, strlen(label)) : width;
    }
    return (int)width;
}

static void print_flag(const Command *command, const Flag *flag, int width)
{
    g_autofree char *label = flag_label(command, flag);

    if (strlen(label) > WIDEST_LABEL)
        printf("  %s\n  %*s  ", label, width, "");
    else
        printf("  %-*s  ", width, label);
    print_text(flag->help, 2 + width + 2);
}

/* Prints those that `names` lists, or all if it is NULL. Returns how many it left out. */
static int print_flags(const Command *command, const char *names)
{
    g_auto(GStrv) wanted = names ? g_strsplit(names, " ", -1) : NULL;
    g_autoptr(GPtrArray) shown = g_ptr_array_new();
    int left_out = 0;

    for (FlagWalk walk = {.command = command}; flags_next(&walk);) {
        g_autofree char *name = flag_spell(walk.flag, "");
        if (!walk.flag->help)
            continue;
        if (!wanted || g_strv_contains((const char *const *)wanted, name))
            g_ptr_array_add(shown, (Flag *)walk.flag);
        else
            left_out++;
    }

    int width = label_width(command, shown);
    for (guint i = 0; i < shown->len; i++)
        print_flag(command, shown->pdata[i], width);
    return left_out;
}

void help_command(const Command *command, const char *program)
{
    g_auto(GStrv) paragraphs = g_strsplit(command->details ? command->details : "", "\n\n", -1);

    print_usage(stdout, command, program);
    putchar('\n');
    print_text(command->summary, 0);
    print_examples(stdout, command);
    print_paragraphs(paragraphs, -1);
    if (command->flags[0])
        printf("\nFlags take one dash or two, and HTCondor's abbreviations:\n");
    print_flags(command, NULL);
}

void help_command_briefly(const Command *command)
{
    g_autofree char *program = g_strconcat("kuntur ", command->name, NULL);
    g_auto(GStrv) paragraphs = g_strsplit(command->details ? command->details : "", "\n\n", 2);

    print_text(command->summary, 0);
    print_examples(stdout, command);
    print_paragraphs(paragraphs, 1);
    putchar('\n');
    print_usage(stdout, command, program);

    int left_out = print_flags(command, command->usual_flags);
    if (left_out)
        printf("\n`%s --help` lists %d more flags.\n", program, left_out);
    else if (paragraphs[0] && paragraphs[1])
        printf("\n`%s --help` says more.\n", program);
}

void help_overview(FILE *out, bool brief)
{
    const char *group = "";

    fprintf(out, "%s\n", help_program.summary);
    if (brief)
        print_examples(out, &help_program);
    fputc('\n', out);
    print_usage(out, &help_program, "kuntur");
    for (const CommandRow *row = command_rows; row->command; row++) {
        if (!g_str_equal(row->group, group))
            fprintf(out, "\n%s%-*s%s", terminal_ink(out, INK_BOLD), brief ? NAME_COLUMN : 0, row->group,
                    terminal_ink(out, INK_PLAIN));
        group = row->group;
        if (brief)
            fprintf(out, " %s", row->command->name);
        else
            fprintf(out, "\n  %-*s%s", NAME_COLUMN, row->command->name, row->command->summary);
    }
    fprintf(out, "\n\n`kuntur help COMMAND` has examples%s.\n",
            brief ? ", and `kuntur --help` a line on each command" : "");
}
