#include "store/shelves.h"
#include "job/tag.h"
#include "store/clusters.h"

static bool shelve(sqlite3_stmt *insert, const Ad *job, int64_t position, GError **error)
{
    Tag tags[MOST_JOB_TAGS];

    for (size_t i = job_tags(job, tags); i--;) {
        g_autoptr(Borrowed) statement = insert;
        sqlite3_bind_int64(statement, 1, tags[i]);
        sqlite3_bind_int64(statement, 2, position);
        if (sqlite3_step(statement) != SQLITE_DONE)
            return database_fail(sqlite3_db_handle(statement), error);
    }
    return true;
}

bool shelves_fill(sqlite3 *db, GError **error)
{
    g_autoptr(sqlite3_stmt) insert = database_prepare(db, SHELVE_SQL("?1", "?2"), error);
    g_autoptr(sqlite3_stmt) rows = insert ? database_prepare(db, "SELECT key, ad, position FROM history", error) : NULL;
    g_auto(ClusterReader) clusters = {0};

    if (!rows || !cluster_reader_init(&clusters, db, error))
        return false;
    while (database_next_row(rows, error)) {
        g_autoptr(Ad) job = cluster_reader_job(&clusters, rows, error);
        if (!job || !shelve(insert, job, sqlite3_column_int64(rows, 2), error))
            return false;
    }
    return !*error;
}
