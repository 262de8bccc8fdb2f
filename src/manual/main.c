/* Writes the manual from the program's own tables, as a step of the build:
 *
 *     manual-writer SOURCE BUILD
 *
 * SOURCE is this folder. BUILD/share gets what is installed, and BUILD/reference what `make docs` copies to docs/. */
#include "cli/help.h"
#include "manual/chapters.h"
#include "manual/completion.h"

#include <err.h>
#include <stdlib.h>

static const char see_also[] = "`kuntur`(1), `kuntur-config`(5), `kuntur-submit-file`(5)\n\n"
                               "The tutorial and the guides are Markdown files, in the folder `docs` of the source.";

static const char *source, *build;

static char *load(const char *name)
{
    g_autofree char *path = g_build_filename(source, name, NULL);
    g_autoptr(GError) error = NULL;
    char *text;

    if (!g_file_get_contents(path, &text, NULL, &error))
        errx(EXIT_FAILURE, "%s", error->message);
    return text;
}

static void save(const char *folder, const char *name, const char *text)
{
    g_autofree char *parent = g_build_filename(build, folder, NULL);
    g_autofree char *path = g_build_filename(parent, name, NULL);
    g_autoptr(GError) error = NULL;

    if (g_mkdir_with_parents(parent, 0755) < 0)
        err(EXIT_FAILURE, "cannot create %s", parent);
    /* GLib 2.74 does not shorten a file that it overwrites in place. */
    if (!g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0644, &error))
        errx(EXIT_FAILURE, "%s", error->message);
}

static void write_reference(const char *name, const char *title, void (*write_chapter)(Page *))
{
    g_auto(Page) page = page_start_markdown(title);

    write_chapter(&page);
    save("reference", name, page.text->str);
}

static void save_man_page(Page *page, const char *name, int section)
{
    g_autofree char *folder = g_strdup_printf("share/man/man%d", section);
    g_autofree char *file = g_strdup_printf("%s.%d", name, section);

    page_heading(page, 1, "See also");
    page_paragraphs(page, see_also);
    save(folder, file, page->text->str);
}

static void write_program_page(void)
{
    g_auto(Page) page = page_start_man("kuntur", 1, NULL, help_program.summary);

    chapter_program(&page);
    save_man_page(&page, "kuntur", 1);
}

static void write_format_page(const char *name, const char *summary, void (*write_chapter)(Page *))
{
    g_auto(Page) page = page_start_man(name, 5, NULL, summary);

    page_heading(&page, 1, "Description");
    write_chapter(&page);
    save_man_page(&page, name, 5);
}

/* A real HTCondor owns condor_q.1 and completions/condor_q. `man` and bash-completion look under these names next. */
static void write_pointers(const char *link, const char *page_name)
{
    g_autofree char *page_file = g_strconcat(link, ".1kuntur", NULL);
    g_autofree char *request = g_strdup_printf(".so man1/%s.1\n", page_name);
    g_autofree char *completion_file = g_strconcat("_", link, NULL);

    save("share/man/man1", page_file, request);
    save("share/bash-completion/completions", completion_file, ". \"${BASH_SOURCE[0]%/*}/kuntur\"\n");
}

static void write_command_page(const CommandRow *row)
{
    g_autofree char *name = g_strconcat("kuntur-", row->command->name, NULL);
    g_auto(Page) page = page_start_man(name, 1, row->link, row->command->summary);

    chapter_command(&page, row);
    save_man_page(&page, name, 1);
    if (row->link)
        write_pointers(row->link, name);
}

static void write_completion(const char *folder, const char *name, const char *script_name,
                             char *(*add_tables)(const char *))
{
    g_autofree char *script = load(script_name);
    g_autofree char *completion = add_tables(script);

    save(folder, name, completion);
}

int main(int argc, char **argv)
{
    if (argc != 3)
        errx(EXIT_FAILURE, "usage: manual-writer SOURCE BUILD");
    source = argv[1];
    build = argv[2];

    write_reference("commands.md", "Commands", chapter_commands);
    write_reference("settings.md", "Settings", chapter_settings);
    write_reference("submit.md", "Submit commands", chapter_submit_commands);

    write_program_page();
    for (const CommandRow *row = command_rows; row->command; row++)
        write_command_page(row);
    write_format_page("kuntur-config", "The settings of a Kuntur pool", chapter_settings);
    write_format_page("kuntur-submit-file", "The commands that describe a job", chapter_submit_commands);

    write_completion("share/bash-completion/completions", "kuntur", "completion.bash", completion_for_bash);
    write_completion("share/zsh/vendor-completions", "_kuntur", "completion.zsh", completion_for_zsh);

    g_autofree char *config = chapter_example_config();
    save("share/kuntur", "config.example", config);
    return EXIT_SUCCESS;
}
