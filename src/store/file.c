#include "store/file.h"
#include "base/fd.h"
#include "store/draft.h"
#include "store/schema.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

/* From SQLite's file format: this byte of the header is 1 in a database that keeps no write-ahead log. */
enum { WRITE_VERSION_OFFSET = 18, WITHOUT_LOG = 1 };

static bool has_log(const char *path)
{
    g_autofree char *log = g_strconcat(path, "-wal", NULL);
    struct stat status;

    return stat(log, &status) == 0 && status.st_size > 0;
}

static bool write_empty_store(const char *draft, void *data G_GNUC_UNUSED, GError **error)
{
    g_autoptr(sqlite3) db = database_open(draft, SQLITE_OPEN_READWRITE, error);

    return db && database_run(db, "PRAGMA journal_mode = MEMORY; PRAGMA synchronous = OFF", error) &&
           schema_migrate(db, error);
}

/* SQLite would play another store's log into a restored backup, and delete the log of a store that is missing. */
static bool prepare_file(const char *path, GError **error)
{
    g_auto(Fd) fd = open(path, O_RDWR | O_CLOEXEC);
    char version = WITHOUT_LOG;

    if (fd < 0 && errno != ENOENT)
        return fail_errno(error, "cannot open the store %s", path);
    if (fd >= 0 && pread(fd, &version, 1, WRITE_VERSION_OFFSET) < 1)
        return store_damaged(path, "it has been cut short", error);
    if (version == WITHOUT_LOG && has_log(path))
        return fail(error, "%s-wal is left from another store; put that store back, or move the file away", path);
    return fd >= 0 || database_draft(path, write_empty_store, NULL, error);
}

static bool check_pages(sqlite3 *db, GError **error)
{
    g_autoptr(sqlite3_stmt) row = database_prepare(db, "PRAGMA quick_check(1)", error);

    if (!row || !database_next_row(row, error))
        return false;

    const char *finding = (const char *)sqlite3_column_text(row, 0);
    const char *last_line = strrchr(finding, '\n');
    return g_str_equal(finding, "ok") ||
           store_damaged(sqlite3_db_filename(db, "main"), last_line ? last_line + 1 : finding, error);
}

sqlite3 *store_file_open(const char *path, GError **error)
{
    bool crashed = has_log(path);
    g_autoptr(sqlite3) db = prepare_file(path, error) ? database_open(path, SQLITE_OPEN_READWRITE, error) : NULL;

    if (!db)
        return NULL;
    /* Closing would otherwise move what a crash left in the log into a file that is being refused. */
    sqlite3_db_config(db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, crashed, NULL);
    if (!schema_check(db, error) || !check_pages(db, error) ||
        !database_run(db, "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL", error) || !schema_migrate(db, error))
        return NULL;
    sqlite3_db_config(db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, false, NULL);
    return g_steal_pointer(&db);
}
