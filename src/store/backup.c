#include "store/backup.h"
#include "store/draft.h"
#include "store/schema.h"

static bool copy_store(const char *draft, void *db, GError **error)
{
    g_autoptr(sqlite3_stmt) copy = database_prepare(db, "VACUUM INTO ?", error);

    if (!copy)
        return false;
    sqlite3_bind_text(copy, 1, draft, -1, SQLITE_STATIC);
    return sqlite3_step(copy) == SQLITE_DONE || database_fail(db, error);
}

bool store_backup(const char *path, const char *target, GError **error)
{
    g_autoptr(sqlite3) db = database_open(path, SQLITE_OPEN_READONLY, error);

    return db && schema_check(db, error) && database_draft(target, copy_store, db, error);
}
