#include "store/history.h"
#include "store/clusters.h"
#include "store/shelves.h"

struct History {
    sqlite3 *db;
    ClusterReader clusters;
    sqlite3_stmt *positions_of_keys;
    sqlite3_stmt *extent;
    sqlite3_stmt *shelves_of_tag;
    sqlite3_stmt *at;
    sqlite3_stmt *at_or_after;
    sqlite3_stmt *at_or_before;
};

struct HistoryCursor {
    History *history;
    bool forwards;
    int64_t position;  /* where to read from next */
    GArray *positions; /* of the selected jobs not yet read, the next one last; NULL if all are selected */
    GArray *tags;      /* if not NULL, the positions are found by these, one volume at a time */
    int64_t volume;    /* the next to search */
    int64_t volumes_left;
    int64_t place; /* of the job that was read last */
};

History *history_open(const char *path, GError **error)
{
    g_autoptr(History) history = g_new0(History, 1);
    const struct {
        sqlite3_stmt **statement;
        const char *sql;
    } queries[] = {
        {&history->positions_of_keys, "SELECT position FROM history WHERE key BETWEEN ? AND ?"},
        {&history->extent, "SELECT (SELECT min(position) FROM history), (SELECT max(position) FROM history)"},
        {&history->shelves_of_tag, "SELECT shelf FROM history_tags WHERE volume = ? AND tag = ?"},
        {&history->at, "SELECT key, ad FROM history WHERE position = ?"},
        {&history->at_or_after, "SELECT key, ad, position FROM history WHERE position >= ? ORDER BY position"},
        {&history->at_or_before, "SELECT key, ad, position FROM history WHERE position <= ? ORDER BY position DESC"},
    };

    history->db = database_open(path, SQLITE_OPEN_READONLY, error);
    if (!history->db || !cluster_reader_init(&history->clusters, history->db, error))
        return NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(queries); i++) {
        if (!(*queries[i].statement = database_prepare(history->db, queries[i].sql, error)))
            return NULL;
    }
    return g_steal_pointer(&history);
}

void history_free(History *history)
{
    cluster_reader_clear(&history->clusters);
    sqlite3_finalize(history->positions_of_keys);
    sqlite3_finalize(history->extent);
    sqlite3_finalize(history->shelves_of_tag);
    sqlite3_finalize(history->at);
    sqlite3_finalize(history->at_or_after);
    sqlite3_finalize(history->at_or_before);
    sqlite3_close_v2(history->db);
    g_free(history);
}

static bool add_positions(HistoryCursor *cursor, JobId selector, GError **error)
{
    g_autoptr(Borrowed) rows = cursor->history->positions_of_keys;
    bool whole = selector.proc == WHOLE_CLUSTER;

    sqlite3_bind_int64(rows, 1, job_key((JobId){selector.cluster, whole ? 0 : selector.proc}));
    sqlite3_bind_int64(rows, 2, job_key((JobId){selector.cluster, whole ? INT32_MAX : selector.proc}));
    while (database_next_row(rows, error)) {
        int64_t position = sqlite3_column_int64(rows, 0);
        g_array_append_val(cursor->positions, position);
    }
    return !*error;
}

static int next_one_last(const void *first, const void *second, void *data)
{
    const HistoryCursor *cursor = data;
    int64_t a = *(const int64_t *)first, b = *(const int64_t *)second;

    return ((a > b) - (a < b)) * (cursor->forwards ? -1 : 1);
}

static bool select_ids(HistoryCursor *cursor, const JobId *ids, guint count, GError **error)
{
    cursor->positions = g_array_new(FALSE, FALSE, sizeof(int64_t));
    for (guint i = 0; i < count; i++) {
        if (!add_positions(cursor, ids[i], error))
            return false;
    }
    g_array_sort_with_data(cursor->positions, next_one_last, cursor);
    return true;
}

static bool select_tags(HistoryCursor *cursor, GArray *tags, GError **error)
{
    g_autoptr(Borrowed) row = cursor->history->extent;

    if (!database_next_row(row, error))
        return false;

    int64_t first = sqlite3_column_int64(row, 0) / VOLUME_SIZE, last = sqlite3_column_int64(row, 1) / VOLUME_SIZE;
    cursor->positions = g_array_new(FALSE, FALSE, sizeof(int64_t));
    cursor->tags = g_array_ref(tags);
    cursor->volume = cursor->forwards ? first : last;
    cursor->volumes_left = last - first + 1;
    return true;
}

static bool select_jobs(HistoryCursor *cursor, const GArray *ids, const Clues *clues, GError **error)
{
    if (ids->len)
        return select_ids(cursor, (const JobId *)ids->data, ids->len, error);
    if (clues->id.cluster && clues->id.proc != WHOLE_CLUSTER)
        return select_ids(cursor, &clues->id, 1, error);
    return !clues->tags || select_tags(cursor, clues->tags, error);
}

HistoryCursor *history_cursor_new(History *history, const GArray *ids, const Clues *clues, bool forwards,
                                  GError **error)
{
    g_autoptr(HistoryCursor) cursor = g_new(HistoryCursor, 1);

    *cursor = (HistoryCursor){history, forwards, .position = forwards ? 0 : INT64_MAX};
    return select_jobs(cursor, ids, clues, error) ? g_steal_pointer(&cursor) : NULL;
}

void history_cursor_free(HistoryCursor *cursor)
{
    g_clear_pointer(&cursor->positions, g_array_unref);
    g_clear_pointer(&cursor->tags, g_array_unref);
    g_free(cursor);
}

static Ad *next_in_order(HistoryCursor *cursor, GError **error)
{
    g_autoptr(Borrowed) row = cursor->forwards ? cursor->history->at_or_after : cursor->history->at_or_before;

    sqlite3_bind_int64(row, 1, cursor->position);
    if (!database_next_row(row, error))
        return NULL;
    cursor->place = sqlite3_column_int64(row, 2);
    cursor->position = cursor->place + (cursor->forwards ? 1 : -1);
    return cluster_reader_job(&cursor->history->clusters, row, error);
}

static bool mark_shelves(HistoryCursor *cursor, Tag tag, bool marked[VOLUME_SHELVES], GError **error)
{
    g_autoptr(Borrowed) rows = cursor->history->shelves_of_tag;

    sqlite3_bind_int64(rows, 1, cursor->volume);
    sqlite3_bind_int64(rows, 2, tag);
    while (database_next_row(rows, error))
        marked[(uint64_t)sqlite3_column_int64(rows, 0) % VOLUME_SHELVES] = true;
    return !*error;
}

static bool search_volume(HistoryCursor *cursor, GError **error)
{
    bool marked[VOLUME_SHELVES] = {0};

    for (guint i = 0; i < cursor->tags->len; i++) {
        if (!mark_shelves(cursor, g_array_index(cursor->tags, Tag, i), marked, error))
            return false;
    }
    for (int64_t i = 0; i < VOLUME_SHELVES; i++) {
        int64_t shelf = cursor->forwards ? VOLUME_SHELVES - 1 - i : i;
        for (int64_t k = 0; marked[shelf] && k < SHELF_SIZE; k++) {
            int64_t place = cursor->forwards ? SHELF_SIZE - 1 - k : k;
            g_array_append_vals(cursor->positions,
                                &(int64_t){cursor->volume * VOLUME_SIZE + shelf * SHELF_SIZE + place}, 1);
        }
    }
    cursor->volume += cursor->forwards ? 1 : -1;
    cursor->volumes_left--;
    return true;
}

static bool has_position(HistoryCursor *cursor, GError **error)
{
    while (!cursor->positions->len && cursor->volumes_left) {
        if (!search_volume(cursor, error))
            return false;
    }
    return cursor->positions->len;
}

/* A position may be empty: its shelf is not full, or its job has been trimmed away. */
static Ad *next_selected(HistoryCursor *cursor, GError **error)
{
    for (GArray *positions = cursor->positions; !*error && has_position(cursor, error);) {
        g_autoptr(Borrowed) row = cursor->history->at;
        cursor->place = g_array_index(positions, int64_t, positions->len - 1);
        sqlite3_bind_int64(row, 1, cursor->place);
        g_array_set_size(positions, positions->len - 1);
        if ((cursor->forwards || cursor->place <= cursor->position) && database_next_row(row, error))
            return cluster_reader_job(&cursor->history->clusters, row, error);
    }
    return NULL;
}

Ad *history_cursor_next(HistoryCursor *cursor, GError **error)
{
    return cursor->positions ? next_selected(cursor, error) : next_in_order(cursor, error);
}

int64_t history_cursor_place(const HistoryCursor *cursor)
{
    return cursor->place;
}

void history_cursor_rewind(HistoryCursor *cursor, int64_t place)
{
    int64_t skipped = CLAMP(cursor->volume - place / VOLUME_SIZE, 0, cursor->volumes_left);

    cursor->position = place - 1;
    cursor->volume -= skipped;
    cursor->volumes_left -= skipped;
}
