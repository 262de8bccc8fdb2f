#include "store/load.h"
#include "store/clusters.h"
#include "store/store_private.h"

bool store_load_counter(Store *store, const char *name, int64_t *value, GError **error)
{
    g_autoptr(sqlite3_stmt) row =
        database_prepare(store_database(store), "SELECT value FROM counters WHERE name = ?", error);

    if (!row)
        return false;
    sqlite3_bind_text(row, 1, name, -1, SQLITE_STATIC);
    if (database_next_row(row, error))
        *value = sqlite3_column_int64(row, 0);
    return !*error;
}

bool store_load_records(Store *store, RecordKind kind, RecordHandler *handler, void *data, GError **error)
{
    g_autoptr(sqlite3_stmt) rows =
        database_prepare(store_database(store), "SELECT ad FROM records WHERE kind = ? ORDER BY name", error);

    if (!rows)
        return false;
    sqlite3_bind_int(rows, 1, kind);
    while (database_next_row(rows, error)) {
        g_autoptr(Ad) record = database_column_ad(rows, 0, NULL, error);
        if (!record)
            return false;
        handler(record, data);
    }
    return !*error;
}

bool store_load_submissions(Store *store, void (*handler)(const SchedSubmission *submission, void *data), void *data,
                            GError **error)
{
    g_autoptr(sqlite3_stmt) rows = database_prepare(
        store_database(store), "SELECT submitter, serial, jobs, time FROM submissions ORDER BY serial", error);

    while (rows && database_next_row(rows, error)) {
        SchedSubmission submission = {(const char *)sqlite3_column_text(rows, 0), sqlite3_column_int64(rows, 1),
                                      sqlite3_column_int64(rows, 2), sqlite3_column_double(rows, 3)};
        handler(&submission, data);
    }
    return !*error;
}

bool store_load_jobs(Store *store, void (*handler)(JobId id, int size, Ad *ad, void *data), void *data, GError **error)
{
    g_autoptr(sqlite3_stmt) rows =
        database_prepare(store_database(store), "SELECT key, ad FROM jobs ORDER BY key", error);
    g_auto(ClusterReader) clusters = {0};

    if (!rows || !cluster_reader_init(&clusters, store_database(store), error))
        return false;
    while (database_next_row(rows, error)) {
        JobId id = job_of_key(sqlite3_column_int64(rows, 0));
        g_autoptr(Ad) ad = cluster_reader_job(&clusters, rows, error);
        if (!ad)
            return false;
        handler(id, clusters.size, ad, data);
    }
    return !*error;
}

static LogName column_log(sqlite3_stmt *row)
{
    return (LogName){(const char *)sqlite3_column_text(row, 0), (const char *)sqlite3_column_text(row, 1)};
}

bool store_load_marks(Store *store, void (*handler)(LogName log, int64_t mark, void *data), void *data, GError **error)
{
    g_autoptr(sqlite3_stmt) rows =
        database_prepare(store_database(store), "SELECT owner, path, mark FROM log_marks", error);

    while (rows && database_next_row(rows, error))
        handler(column_log(rows), sqlite3_column_int64(rows, 2), data);
    return !*error;
}

bool store_load_parcels(Store *store, void (*handler)(int64_t id, LogName log, GBytes *records, void *data), void *data,
                        GError **error)
{
    g_autoptr(sqlite3_stmt) rows =
        database_prepare(store_database(store), "SELECT owner, path, id, records FROM outbox ORDER BY id", error);

    while (rows && database_next_row(rows, error)) {
        const void *bytes = sqlite3_column_blob(rows, 3);
        g_autoptr(GBytes) records = g_bytes_new(bytes, sqlite3_column_bytes(rows, 3));
        handler(sqlite3_column_int64(rows, 2), column_log(rows), records, data);
    }
    return !*error;
}
