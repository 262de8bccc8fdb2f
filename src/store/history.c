#include "store/history.h"
#include "store/clusters.h"

struct History {
    sqlite3 *db;
    ClusterReader clusters;
    sqlite3_stmt *positions_of_keys;
    sqlite3_stmt *at;
    sqlite3_stmt *at_or_after;
    sqlite3_stmt *at_or_before;
};

struct HistoryCursor {
    History *history;
    bool forwards;
    int64_t position;  /* where to read from next */
    GArray *positions; /* of the selected jobs not yet read, the next one last; NULL if all are selected */
};

History *history_open(const char *path, GError **error)
{
    g_autoptr(History) history = g_new0(History, 1);
    const struct {
        sqlite3_stmt **statement;
        const char *sql;
    } queries[] = {
        {&history->positions_of_keys, "SELECT position FROM history WHERE key BETWEEN ? AND ?"},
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

HistoryCursor *history_cursor_new(History *history, const GArray *ids, bool forwards, GError **error)
{
    g_autoptr(HistoryCursor) cursor = g_new(HistoryCursor, 1);

    *cursor = (HistoryCursor){history, forwards, forwards ? 0 : INT64_MAX, NULL};
    if (ids->len) {
        cursor->positions = g_array_new(FALSE, FALSE, sizeof(int64_t));
        for (guint i = 0; i < ids->len; i++) {
            if (!add_positions(cursor, g_array_index(ids, JobId, i), error))
                return NULL;
        }
        g_array_sort_with_data(cursor->positions, next_one_last, cursor);
    }
    return g_steal_pointer(&cursor);
}

void history_cursor_free(HistoryCursor *cursor)
{
    g_clear_pointer(&cursor->positions, g_array_unref);
    g_free(cursor);
}

static Ad *next_in_order(HistoryCursor *cursor, GError **error)
{
    g_autoptr(Borrowed) row = cursor->forwards ? cursor->history->at_or_after : cursor->history->at_or_before;

    sqlite3_bind_int64(row, 1, cursor->position);
    if (!database_next_row(row, error))
        return NULL;
    cursor->position = sqlite3_column_int64(row, 2) + (cursor->forwards ? 1 : -1);
    return cluster_reader_job(&cursor->history->clusters, row, error);
}

/* A job may have been trimmed away since the cursor was made. */
static Ad *next_selected(HistoryCursor *cursor, GError **error)
{
    for (GArray *positions = cursor->positions; positions->len && !*error;) {
        g_autoptr(Borrowed) row = cursor->history->at;
        sqlite3_bind_int64(row, 1, g_array_index(positions, int64_t, positions->len - 1));
        g_array_set_size(positions, positions->len - 1);
        if (database_next_row(row, error))
            return cluster_reader_job(&cursor->history->clusters, row, error);
    }
    return NULL;
}

Ad *history_cursor_next(HistoryCursor *cursor, GError **error)
{
    return cursor->positions ? next_selected(cursor, error) : next_in_order(cursor, error);
}
