/* A page of the manual, written through the same calls as Markdown or as a man page. Texts are plain, but for
 * Markdown's `code` and its links, which start from docs/. */
#pragma once
#include <glib.h>

typedef enum { PAGE_MARKDOWN, PAGE_MAN } PageFormat;

typedef struct {
    PageFormat format;
    GString *text;
    const char *const *columns; /* of the table that is being written */
} Page;

void page_clear(Page *page);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Page, page_clear)

/* A page of docs/reference. */
Page page_start_markdown(const char *title);

/* `other_name` is one more by which `man` finds the page; it may be NULL. */
Page page_start_man(const char *name, int section, const char *other_name, const char *summary);

/* The level is 1 or 2. */
void page_heading(Page *page, int level, const char *title);

/* Blank lines part the paragraphs, and one that is indented is code. NULL writes nothing. */
void page_paragraphs(Page *page, const char *text);

/* Lines to be shown as they are. */
void page_code(Page *page, const char *lines);

/* The headings end with NULL, and are borrowed until the next table. In a man page a row is an entry of a list: its
 * first cell is the term, its last the text, and those between are given under their headings unless they are "". */
void page_table(Page *page, const char *const *columns);
void page_row(Page *page, const char *const *cells);

/* The text with each link replaced by its words. The caller frees it. */
char *page_without_links(const char *text);

/* The text as `code`; "" stays "". The caller frees it. */
char *page_quote(const char *text);
