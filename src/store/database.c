#include "store/database.h"
#include "classad/pack.h"

enum { BUSY_TIMEOUT_MS = 10000 };

bool store_damaged(const char *path, const char *finding, GError **error)
{
    g_set_error(error, KUNTUR_ERROR, KUNTUR_ERROR_SYSTEM,
                "the store %s is damaged (%s); restore a backup as `kuntur backup --help` says, or move it and its "
                "-wal file away to begin with an empty pool",
                path, finding);
    return false;
}

bool database_fail(sqlite3 *db, GError **error)
{
    if (sqlite3_errcode(db) == SQLITE_CORRUPT || sqlite3_errcode(db) == SQLITE_NOTADB)
        return store_damaged(sqlite3_db_filename(db, "main"), sqlite3_errmsg(db), error);
    g_set_error(error, KUNTUR_ERROR, KUNTUR_ERROR_SYSTEM, "cannot use the store %s: %s",
                sqlite3_db_filename(db, "main"), sqlite3_errmsg(db));
    return false;
}

sqlite3 *database_open(const char *path, int flags, GError **error)
{
    g_autoptr(sqlite3) db = NULL;
    int result = sqlite3_open_v2(path, &db, flags | SQLITE_OPEN_NOMUTEX, NULL);

    if (result != SQLITE_OK) {
        g_set_error(error, KUNTUR_ERROR, KUNTUR_ERROR_SYSTEM, "cannot open the store %s: %s", path,
                    sqlite3_errstr(result));
        return NULL;
    }
    sqlite3_busy_timeout(db, BUSY_TIMEOUT_MS);
    return g_steal_pointer(&db);
}

sqlite3_stmt *database_prepare(sqlite3 *db, const char *sql, GError **error)
{
    sqlite3_stmt *statement = NULL;

    if (sqlite3_prepare_v2(db, sql, -1, &statement, NULL) != SQLITE_OK)
        database_fail(db, error);
    return statement;
}

bool database_run(sqlite3 *db, const char *sql, GError **error)
{
    return sqlite3_exec(db, sql, NULL, NULL, NULL) == SQLITE_OK || database_fail(db, error);
}

bool database_next_row(sqlite3_stmt *statement, GError **error)
{
    int result = sqlite3_step(statement);

    if (result != SQLITE_ROW && result != SQLITE_DONE)
        database_fail(sqlite3_db_handle(statement), error);
    return result == SQLITE_ROW;
}

Ad *database_column_ad(sqlite3_stmt *statement, int column, const Ad *parent, GError **error)
{
    const void *bytes = sqlite3_column_blob(statement, column);
    g_autoptr(GError) finding = NULL;
    Ad *ad = ad_from_bytes(bytes, sqlite3_column_bytes(statement, column), parent, &finding);

    if (!ad)
        store_damaged(sqlite3_db_filename(sqlite3_db_handle(statement), "main"), finding->message, error);
    return ad;
}
