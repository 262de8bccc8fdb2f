/* The commands, as a reference and as man pages. */
#include "cli/flags.h"
#include "cli/help.h"
#include "manual/chapters.h"

static const char about_flags[] =
    "A flag takes one dash or two, in any case, and HTCondor's abbreviations. Its value is the next word, or follows\n"
    "`=`. `--` ends the flags. `kuntur help COMMAND` shows a command's examples and usual flags, and `--help` all.";

static const char *const variables[][2] = {
    {"`KUNTUR_HOME`", "the pool's state and socket; by default `$XDG_STATE_HOME/kuntur/<host>`, or the system pool's"},
    {"`KUNTUR_CONFIG`, `CONDOR_CONFIG`", "the main configuration file; `ONLY_ENV` for none"},
    {"`_CONDOR_<NAME>`", "overrides the setting `NAME`"},
    {"`KUNTUR_TOKEN_FILE`", "a user's token, with which commands reach a pool on another machine"},
    {"`NO_COLOR`", "unless it is empty, nothing is coloured"},
};

static bool begins_group(const CommandRow *row)
{
    return row == command_rows || !g_str_equal(row->group, row[-1].group);
}

static void write_usage(Page *page, const char *program, const Command *command)
{
    g_autofree char *line = g_strjoin(" ", program, command->usage, NULL);
    g_autofree char *quoted = page_quote(g_strchomp(line));

    page_paragraphs(page, quoted);
}

static void write_usages(Page *page, const CommandRow *row)
{
    g_autofree char *program = g_strconcat("kuntur ", row->command->name, NULL);

    write_usage(page, program, row->command);
    if (row->link)
        write_usage(page, row->link, row->command);
}

static void write_examples(Page *page, const Command *command)
{
    g_autofree char *examples = help_examples(command, "", "", "");

    page_code(page, g_strchomp(examples));
}

static void write_flags(Page *page, const Command *command)
{
    page_table(page, (const char *[]){"Flag", "Meaning", NULL});
    for (FlagWalk walk = {.command = command}; flags_next(&walk);) {
        if (!walk.flag->help)
            continue;
        g_autofree char *label = flag_label(command, walk.flag);
        g_autofree char *quoted = page_quote(label);
        page_row(page, (const char *[]){quoted, walk.flag->help});
    }
}

static void write_variables(Page *page)
{
    page_heading(page, 1, "Environment");
    page_table(page, (const char *[]){"Variable", "Meaning", NULL});
    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++)
        page_row(page, variables[i]);
}

void chapter_commands(Page *page)
{
    page_paragraphs(page, about_flags);
    page_paragraphs(page,
                    "[commands.md](commands.md) has what the commands share, and how they differ from HTCondor's.");
    for (const CommandRow *row = command_rows; row->command; row++) {
        const Command *command = row->command;
        g_autofree char *title = g_strconcat("kuntur ", command->name, NULL);
        g_autofree char *sentence = g_strconcat(command->summary, ".", NULL);

        if (begins_group(row))
            page_heading(page, 1, row->group);
        page_heading(page, 2, title);
        page_paragraphs(page, sentence);
        if (command->examples)
            write_examples(page, command);
        write_usages(page, row);
        page_paragraphs(page, command->details);
        if (command->flags[0])
            write_flags(page, command);
    }
    write_variables(page);
}

void chapter_program(Page *page)
{
    static const char *const columns[] = {"Command", "Also", "Summary", NULL};

    page_heading(page, 1, "Synopsis");
    write_usage(page, "kuntur", &help_program);
    page_heading(page, 1, "Description");
    page_paragraphs(page, help_program.details);
    page_paragraphs(page, about_flags);
    page_heading(page, 1, "Examples");
    write_examples(page, &help_program);
    page_heading(page, 1, "Commands");
    page_table(page, columns);
    for (const CommandRow *row = command_rows; row->command; row++) {
        g_autofree char *reference = g_strdup_printf("`kuntur-%s`(1)", row->command->name);
        g_autofree char *link = page_quote(row->link ? row->link : "");

        if (begins_group(row))
            page_heading(page, 2, row->group);
        page_row(page, (const char *[]){reference, link, row->command->summary});
    }
    write_variables(page);
}

void chapter_command(Page *page, const CommandRow *row)
{
    const Command *command = row->command;

    page_heading(page, 1, "Synopsis");
    write_usages(page, row);
    if (command->examples) {
        page_heading(page, 1, "Examples");
        write_examples(page, command);
    }
    if (command->details) {
        page_heading(page, 1, "Description");
        page_paragraphs(page, command->details);
    }
    if (command->flags[0]) {
        page_heading(page, 1, "Options");
        write_flags(page, command);
    }
}
