#include "store/schema.h"
#include "store/shelves.h"

enum { APPLICATION_ID = 0x4b4e5452 }; /* "KNTR" */

/* A store's version is the number of these steps that it has taken. Released steps never change.
 * Ads are in the form of classad/pack.h, and a job's key is cluster * 2^32 + proc. */
static const char *const migrations[] = {
    "CREATE TABLE counters (name TEXT PRIMARY KEY, value INTEGER NOT NULL) WITHOUT ROWID;"
    /* A cluster's row stays until its last job has left the history. */
    "CREATE TABLE clusters (id INTEGER PRIMARY KEY, size INTEGER NOT NULL, ad BLOB NOT NULL);"
    "CREATE TABLE jobs (key INTEGER PRIMARY KEY, ad BLOB NOT NULL);"
    "CREATE TABLE history (position INTEGER PRIMARY KEY, key INTEGER NOT NULL, ad BLOB NOT NULL);"
    "CREATE INDEX history_by_key ON history (key);"
    "CREATE TABLE submitters (name TEXT PRIMARY KEY, ad BLOB NOT NULL) WITHOUT ROWID;"
    /* When each submitter submitted how many jobs, for as long as that counts. */
    "CREATE TABLE submissions (time REAL, submitter TEXT, serial INTEGER, jobs INTEGER NOT NULL,"
    " PRIMARY KEY (time, submitter, serial)) WITHOUT ROWID;"
    "CREATE TABLE machines (name TEXT PRIMARY KEY, ad BLOB NOT NULL) WITHOUT ROWID;"
    /* Event records that may not be in their logs yet, and where each busy log's known records end. */
    "CREATE TABLE outbox (id INTEGER PRIMARY KEY, owner TEXT NOT NULL, path TEXT NOT NULL, records BLOB NOT NULL);"
    "CREATE TABLE log_marks (owner TEXT, path TEXT, mark INTEGER NOT NULL, PRIMARY KEY (owner, path)) WITHOUT ROWID;",

    /* One table for all that is only an ad under a name. The kinds are RecordKind's. */
    "CREATE TABLE records (kind INTEGER, name TEXT, ad BLOB NOT NULL, PRIMARY KEY (kind, name)) WITHOUT ROWID;"
    "INSERT INTO records SELECT 1, name, ad FROM submitters UNION ALL SELECT 2, name, ad FROM machines;"
    "DROP TABLE submitters;"
    "DROP TABLE machines;",

    /* See shelves.h. */
    ("CREATE TABLE history_tags (volume INTEGER, tag INTEGER, shelf INTEGER, PRIMARY KEY (volume, tag, shelf))"
     " WITHOUT ROWID;"),
};

/* What a step does after its SQL, where it must read ads. */
static bool (*const sequels[G_N_ELEMENTS(migrations)])(sqlite3 *db, GError **error) = {[2] = shelves_fill};

static bool read_version(sqlite3 *db, size_t *version, GError **error)
{
    const char *path = sqlite3_db_filename(db, "main");
    g_autoptr(sqlite3_stmt) row = database_prepare(db,
                                                   "SELECT application_id, user_version, schema_version FROM "
                                                   "pragma_application_id, pragma_user_version, pragma_schema_version",
                                                   error);

    if (!row || !database_next_row(row, error))
        return false;
    *version = sqlite3_column_int(row, 1);
    if (sqlite3_column_int(row, 0) != APPLICATION_ID && sqlite3_column_int(row, 2) != 0)
        return fail(error, "%s is another program's database; move it away or choose another KUNTUR_HOME", path);
    if (*version > G_N_ELEMENTS(migrations)) {
        return fail(error, "the store %s has version %zu and this Kuntur knows %zu; run the newer Kuntur that wrote it",
                    path, *version, G_N_ELEMENTS(migrations));
    }
    return true;
}

bool schema_check(sqlite3 *db, GError **error)
{
    return read_version(db, &(size_t){0}, error);
}

bool schema_migrate(sqlite3 *db, GError **error)
{
    size_t version;

    if (!read_version(db, &version, error))
        return false;
    for (; version < G_N_ELEMENTS(migrations); version++) {
        g_autofree char *step = g_strdup_printf("BEGIN; %s PRAGMA application_id = %d; PRAGMA user_version = %zu",
                                                migrations[version], APPLICATION_ID, version + 1);
        if (!database_run(db, step, error) || (sequels[version] && !sequels[version](db, error)) ||
            !database_run(db, "COMMIT", error))
            return false;
    }
    return true;
}
