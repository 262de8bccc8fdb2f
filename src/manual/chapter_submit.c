/* The commands of a submit file. */
#include "manual/chapters.h"
#include "submit/commands.h"

static const char introduction[] =
    "A submit file has lines of `command = value`, and then `queue` or `queue COUNT`. Names ignore case.\n"
    "[submit.md](submit.md) describes the other forms of `queue`, and the macros.\n\n"
    "    executable     = convert.sh\n"
    "    arguments      = $(Process)\n"
    "    output         = out.$(Process)\n"
    "    request_memory = 2G\n"
    "    queue 10\n\n"
    "A command's attribute is taken as another name for it. `+Name = EXPR`, or `MY.Name = EXPR`, sets any attribute\n"
    "but `ClusterId`, `ProcId` and `JobStatus`, and overrides a command. `request_NAME` asks for a custom resource,\n"
    "and adds `(TARGET.NAME >= RequestNAME)` to `requirements`.";

static const char about_warnings[] =
    "These set HTCondor's attributes, and each gets one warning that says what happens instead. A value that asks for\n"
    "what happens anyway, such as `manifest = false`, gets none.";

static char *list_names(const SubmitCommand *command)
{
    g_autofree char *names = g_strjoin(" ", command->name, command->aliases, NULL);
    GString *list = g_string_new(names);

    g_string_replace(list, " ", "`, `", 0);
    return g_string_free(g_string_append_c(g_string_prepend_c(list, '`'), '`'), FALSE);
}

static void write_obeyed(Page *page)
{
    static const char *const columns[] = {"Command", "Attribute", "Meaning", NULL};
    const char *unopened = NULL; /* a section in which every command warns gets no heading */

    for (const SubmitCommand *command = submit_commands; command->name; command++) {
        g_autofree char *names = list_names(command);
        g_autofree char *attribute = page_quote(command->attribute ? command->attribute : "");

        unopened = command->section ? command->section : unopened;
        if (command->instead)
            continue;
        if (unopened) {
            page_heading(page, 1, g_steal_pointer(&unopened));
            page_table(page, columns);
        }
        page_row(page, (const char *[]){names, attribute, command->help});
    }
}

static void write_warned(Page *page)
{
    page_heading(page, 1, "Commands that only warn");
    page_paragraphs(page, about_warnings);
    page_table(page, (const char *[]){"Command", "In HTCondor", "What happens instead", NULL});
    for (const SubmitCommand *command = submit_commands; command->name; command++) {
        g_autofree char *names = list_names(command);
        if (command->instead)
            page_row(page, (const char *[]){names, command->help, command->instead});
    }
}

void chapter_submit_commands(Page *page)
{
    page_paragraphs(page, introduction);
    write_obeyed(page);
    write_warned(page);
}
