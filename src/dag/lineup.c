#include "dag/lineup.h"

static int compare_entries(const void *first, const void *second, void *data G_GNUC_UNUSED)
{
    const LineupEntry *a = first, *b = second;

    if (a->rank != b->rank)
        return a->rank < b->rank ? -1 : 1;
    return (a->ticket > b->ticket) - (a->ticket < b->ticket);
}

Lineup *lineup_new(void)
{
    return g_sequence_new(g_free);
}

void lineup_free(Lineup *lineup)
{
    g_sequence_free(lineup);
}

void lineup_add(Lineup *lineup, LineupEntry entry)
{
    g_sequence_insert_sorted(lineup, g_memdup2(&entry, sizeof entry), compare_entries, NULL);
}

const LineupEntry *lineup_first(Lineup *lineup)
{
    return g_sequence_is_empty(lineup) ? NULL : g_sequence_get(g_sequence_get_begin_iter(lineup));
}

bool lineup_take(Lineup *lineup, LineupEntry *entry)
{
    const LineupEntry *first = lineup_first(lineup);

    if (!first)
        return false;
    *entry = *first;
    g_sequence_remove(g_sequence_get_begin_iter(lineup));
    return true;
}
