/* The settings, as a reference and as a configuration file. */
#include "config/settings.h"
#include "manual/chapters.h"

/* A setting's upper bound is worth telling only if someone might mean to pass it. */
enum { NOTABLE_BOUND = 1000 };

static const char introduction[] =
    "A configuration file has lines of `NAME = value`, and names ignore case.\n"
    "[configuration.md](configuration.md) says where the files are found and describes their language.\n"
    "`kuntur check` finds mistakes, and `kuntur reconfig` puts a change in force.\n\n"
    "A number or a bool may be a ClassAd expression. A setting that is set to nothing has its default, except that an\n"
    "empty `JOB_DEFAULT_*` leaves the attribute out of the job. A value of the wrong type or out of range stops the\n"
    "programs that read it, with its file and line. A limit with no default is off until it is set.\n\n"
    "A name with `*` is a family: `GROUP_QUOTA_*` stands for `GROUP_QUOTA_physics` and its like. Where two families\n"
    "cover a name, the longer applies. A macro of your own that only looks like a member, such as\n"
    "`RUNTIME_LIMIT = 2 * RequestTime`, is left alone if its value does not suit the family and a setting\n"
    "refers to it.";

static char *describe_type(const Setting *setting)
{
    static const char *const names[] = {
        [SETTING_STRING] = "string", [SETTING_BOOL] = "bool", [SETTING_INT] = "int",  [SETTING_REAL] = "real",
        [SETTING_EXPR] = "expr",     [SETTING_LIST] = "list", [SETTING_RAW] = "text",
    };
    const char *name = names[setting->type];

    if (setting->most > 0 && setting->most <= NOTABLE_BOUND)
        return g_strdup_printf("%s, %g to %g", name, setting->least, setting->most);
    return setting->least > 0 ? g_strdup_printf("%s, from %g", name, setting->least) : g_strdup(name);
}

void chapter_settings(Page *page)
{
    static const char *const columns[] = {"Name", "Type", "Default", "Meaning", NULL};

    page_paragraphs(page, introduction);
    for (const Setting *setting = settings; setting->name; setting++) {
        g_autofree char *name = page_quote(setting->name);
        g_autofree char *type = describe_type(setting);
        g_autofree char *preset = page_quote(setting->preset);

        if (setting->section) {
            page_heading(page, 1, setting->section);
            page_paragraphs(page, setting->section_note);
            page_table(page, columns);
        }
        page_row(page, (const char *[]){name, type, preset, setting->help});
    }
}

static void append_comment(GString *file, const char *text)
{
    g_autofree char *plain = page_without_links(text);
    g_autoptr(GString) line = g_string_new(plain);

    g_string_replace(line, "`", "", 0);
    g_string_append_printf(file, "# %s\n", line->str);
}

char *chapter_example_config(void)
{
    GString *file = g_string_new("# Every setting of Kuntur, with its default; see kuntur-config(5). None is needed.\n"
                                 "# In a name, replace * with a name of your own.\n"
                                 "# `kuntur check` finds mistakes, and `kuntur reconfig` puts a change in force.\n");

    for (const Setting *setting = settings; setting->name; setting++) {
        g_autofree char *type = describe_type(setting);
        g_autofree char *meaning = g_strdup_printf("%s (%s)", setting->help, type);

        if (setting->section)
            g_string_append_printf(file, "\n\n#### %s\n", setting->section);
        if (setting->section_note)
            append_comment(file, setting->section_note);
        g_string_append_c(file, '\n');
        append_comment(file, meaning);
        g_string_append_printf(file, "#%s =%s%s\n", setting->name, *setting->preset ? " " : "", setting->preset);
    }
    return g_string_free(file, FALSE);
}
