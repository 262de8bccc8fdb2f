#include "cli/ad_file.h"
#include "classad/parse.h"
#include "config/text.h"

typedef struct {
    const char *text;
    unsigned first_line;
} Block;

static bool parts_ads(const char *line)
{
    char first = line[strspn(line, " \t\r")];

    return !first || first == '\n' || strncmp(line, "***", strlen("***")) == 0;
}

/* Ends each block by writing into the text. */
static GArray *split_blocks(char *text)
{
    GArray *blocks = g_array_new(FALSE, FALSE, sizeof(Block));
    bool in_block = false;
    unsigned number = 1;

    for (char *line = text, *next; *line; line = next, number++) {
        bool is_gap = parts_ads(line);
        next = strchrnul(line, '\n');
        next += *next == '\n';
        if (is_gap)
            *line = '\0';
        else if (!in_block)
            g_array_append_vals(blocks, &(Block){line, number}, 1);
        in_block = !is_gap;
    }
    return blocks;
}

/* The parser counts lines from the start of its text, so a faulty block is read again below as many blank ones. */
static bool locate_fault(const Block *block, const char *path, GError **error)
{
    g_autofree char *blanks = g_strnfill(block->first_line - 1, '\n');
    g_autofree char *text = g_strconcat(blanks, block->text, NULL);
    g_autoptr(Ad) ad = ad_parse_long(text, path, error);

    return ad;
}

bool ad_file_read(const char *path, bool backwards, Sieve *sieve, GError **error)
{
    g_autofree char *text = text_from_file(path, error);

    if (!text)
        return false;
    g_autoptr(GArray) blocks = split_blocks(text);
    for (guint i = 0; i < blocks->len && !sieve->is_full; i++) {
        const Block *block = &g_array_index(blocks, Block, backwards ? blocks->len - 1 - i : i);
        g_autoptr(Ad) ad = ad_parse_long(block->text, path, NULL);
        if (!ad)
            return locate_fault(block, path, error);
        if (ad_size(ad))
            sieve_add(ad, sieve);
    }
    return true;
}
