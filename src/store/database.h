/* Private to this folder: SQLite with GError and cleanup by scope. */
#pragma once
#include "classad/ad.h"
#include "job/id.h"

#include <sqlite3.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3, sqlite3_close_v2)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3_stmt, sqlite3_finalize)

/* A statement that is kept for reuse, and reset when its user's scope ends. */
typedef sqlite3_stmt Borrowed;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Borrowed, sqlite3_reset)

/* Each gives NULL or false on error, with a message that names the file. */
sqlite3 *database_open(const char *path, int flags, GError **error);
sqlite3_stmt *database_prepare(sqlite3 *db, const char *sql, GError **error);
bool database_run(sqlite3 *db, const char *sql, GError **error);
bool database_fail(sqlite3 *db, GError **error);
bool store_damaged(const char *path, const char *finding, GError **error);

/* Steps to the next row. At the end, and on error, it returns false; `error` tells which and must not be NULL. */
bool database_next_row(sqlite3_stmt *statement, GError **error);

Ad *database_column_ad(sqlite3_stmt *statement, int column, const Ad *parent, GError **error);

/* A job's key orders rows as job_id_compare orders ids. */
static inline int64_t job_key(JobId id)
{
    return (int64_t)id.cluster << 32 | id.proc;
}

static inline JobId job_of_key(int64_t key)
{
    return (JobId){(int32_t)(key >> 32), (int32_t)(key & INT32_MAX)};
}
