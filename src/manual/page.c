#include "manual/page.h"

#include <stdbool.h>

void page_clear(Page *page)
{
    g_string_free(page->text, TRUE);
}

char *page_without_links(const char *text)
{
    g_autoptr(GRegex) link = g_regex_new("\\[([^]]+)]\\([^)]+\\)", 0, 0, NULL);

    return g_regex_replace(link, text, -1, 0, "\\1", 0, NULL);
}

char *page_quote(const char *text)
{
    return *text ? g_strconcat("`", text, "`", NULL) : g_strdup("");
}

/* Unescaped, roff would set these as typographers' marks, which a shell does not take when they are pasted. */
static const char *roff_escape(char c)
{
    static const char *const escapes[128] = {
        ['\\'] = "\\e",  ['-'] = "\\-",   ['\''] = "\\(aq", ['"'] = "\\(dq",
        ['`'] = "\\(ga", ['^'] = "\\(ha", ['~'] = "\\(ti",
    };

    return c > 0 ? escapes[(int)c] : NULL;
}

static void append_roff(GString *out, const char *text, bool is_code)
{
    g_autofree char *plain = is_code ? g_strdup(text) : page_without_links(text);
    bool bold = false;

    for (const char *c = plain; *c; c++) {
        if (*c == '.' && out->str[out->len - 1] == '\n') /* it would be a request */
            g_string_append(out, "\\&");
        if (*c == '`' && !is_code)
            g_string_append(out, (bold = !bold) ? "\\fB" : "\\fR");
        else if (roff_escape(*c))
            g_string_append(out, roff_escape(*c));
        else
            g_string_append_c(out, *c);
    }
}

static void append_markdown(GString *out, const char *text)
{
    bool in_code = false;

    for (const char *c = text; *c; c++) {
        in_code ^= *c == '`';
        if (*c == '|' || (!in_code && strchr("<*", *c)))
            g_string_append_c(out, '\\');
        g_string_append_c(out, *c);
        if (!in_code && *c == '(' && c > text && c[-1] == ']')
            g_string_append(out, "../");
    }
}

static void append(Page *page, const char *before, const char *text, const char *after)
{
    g_string_append(page->text, before);
    if (page->format == PAGE_MAN)
        append_roff(page->text, text, false);
    else
        append_markdown(page->text, text);
    g_string_append(page->text, after);
}

Page page_start_markdown(const char *title)
{
    Page page = {PAGE_MARKDOWN, g_string_new("<!-- `make docs` writes this page from the tables in src/. -->\n"), NULL};

    append(&page, "# ", title, "\n");
    return page;
}

/* It has no date, so that the same source gives the same bytes. */
Page page_start_man(const char *name, int section, const char *other_name, const char *summary)
{
    g_autofree char *title = g_ascii_strup(name, -1);
    Page page = {PAGE_MAN, g_string_new(NULL), NULL};

    append(&page, ".TH ", title, " ");
    g_string_append_printf(page.text, "%d \"\" \"Kuntur " KUNTUR_VERSION "\" \"Kuntur Manual\"\n.nh\n.ad l\n", section);
    append(&page, ".SH NAME\n", name, "");
    if (other_name)
        append(&page, ", ", other_name, "");
    g_string_append_printf(page.text, " \\- %c", g_ascii_tolower(*summary));
    append(&page, "", summary + 1, "\n");
    return page;
}

void page_heading(Page *page, int level, const char *title)
{
    g_autofree char *capitals = g_ascii_strup(title, -1);

    if (page->format == PAGE_MARKDOWN)
        append(page, level == 1 ? "\n## " : "\n### ", title, "\n");
    else
        append(page, level == 1 ? ".SH " : ".SS ", level == 1 ? capitals : title, "\n");
}

void page_code(Page *page, const char *lines)
{
    if (page->format == PAGE_MARKDOWN) {
        g_string_append_printf(page->text, "\n```\n%s\n```\n", lines);
        return;
    }
    g_string_append(page->text, ".PP\n.nf\n");
    append_roff(page->text, lines, true);
    g_string_append(page->text, "\n.fi\n");
}

static void write_without_margin(Page *page, const char *lines)
{
    int width = (int)strspn(lines, " ");
    g_autofree char *margin = g_strdup_printf("\n%*s", width, "");
    g_autoptr(GString) code = g_string_new(lines + width);

    g_string_replace(code, margin, "\n", 0);
    page_code(page, code->str);
}

void page_paragraphs(Page *page, const char *text)
{
    g_auto(GStrv) paragraphs = g_strsplit(text ? text : "", "\n\n", -1);

    for (char **paragraph = paragraphs; *paragraph; paragraph++) {
        if (**paragraph == ' ')
            write_without_margin(page, *paragraph);
        else
            append(page, page->format == PAGE_MAN ? ".PP\n" : "\n", *paragraph, "\n");
    }
}

void page_table(Page *page, const char *const *columns)
{
    page->columns = columns;
    if (page->format == PAGE_MAN)
        return;
    g_string_append_c(page->text, '\n');
    page_row(page, columns);
    for (; *columns; columns++)
        g_string_append(page->text, "|---");
    g_string_append(page->text, "|\n");
}

static void append_entry(Page *page, const char *const *cells, size_t count)
{
    append(page, ".TP\n", cells[0], "\n");
    append(page, "", cells[count - 1], "\n");
    for (size_t i = 1; i + 1 < count; i++) {
        if (!*cells[i])
            continue;
        append(page, ".br\n", page->columns[i], ": ");
        append(page, "", cells[i], "\n");
    }
}

void page_row(Page *page, const char *const *cells)
{
    size_t count = g_strv_length((char **)page->columns);

    if (page->format == PAGE_MAN) {
        append_entry(page, cells, count);
        return;
    }
    for (size_t i = 0; i < count; i++)
        append(page, "| ", cells[i], *cells[i] ? " " : "");
    g_string_append(page->text, "|\n");
}
