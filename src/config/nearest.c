#include "config/nearest.h"

enum { LONGEST_NAME = 127 };

void nearest_clear(Nearest *nearest)
{
    g_free(nearest->best);
}

static gboolean same(char a, char b)
{
    return g_ascii_tolower(a) == g_ascii_tolower(b);
}

/* The optimal string alignment distance, which needs the last three rows of its table. */
static size_t count_edits(const char *a, const char *b)
{
    size_t rows[3][LONGEST_NAME + 1], a_length = strlen(a), b_length = strlen(b);

    for (size_t j = 0; j <= b_length; j++)
        rows[0][j] = j;
    for (size_t i = 1; i <= a_length; i++) {
        size_t *row = rows[i % 3], *above = rows[(i - 1) % 3];
        row[0] = i;
        for (size_t j = 1; j <= b_length; j++) {
            row[j] = MIN(above[j - 1] + !same(a[i - 1], b[j - 1]), MIN(above[j], row[j - 1]) + 1);
            if (i > 1 && j > 1 && same(a[i - 1], b[j - 2]) && same(a[i - 2], b[j - 1]))
                row[j] = MIN(row[j], rows[(i - 2) % 3][j - 2] + 1);
        }
    }
    return rows[a_length % 3][b_length];
}

void nearest_offer(Nearest *nearest, const char *candidate, size_t most_edits)
{
    size_t longer = MAX(strlen(nearest->written), strlen(candidate));
    size_t shorter = MIN(strlen(nearest->written), strlen(candidate));

    if (longer > LONGEST_NAME || longer - shorter > most_edits)
        return;

    size_t edits = count_edits(nearest->written, candidate);
    if (edits > most_edits || (nearest->best && edits >= nearest->edits))
        return;
    g_free(nearest->best);
    nearest->best = g_strdup(candidate);
    nearest->edits = edits;
}

char *nearest_hint(const Nearest *nearest)
{
    return nearest->best ? g_strdup_printf("; did you mean %s?", nearest->best) : g_strdup("");
}
