#include "classad/pack.h"
#include "job/tag.h"
#include "store/file.h"
#include "store/shelves.h"
#include "store/store_private.h"

typedef enum {
    SET_COUNTER,
    ADD_CLUSTER,
    PUT_JOB,
    ARCHIVE_JOB,
    TAG_ARCHIVED_JOB,
    DROP_JOB,
    TRIM_HISTORY,
    TRIM_TAGS,
    ADD_SUBMISSION,
    DROP_SUBMISSIONS,
    PUT_RECORD,
    DROP_RECORD,
    ADD_PARCEL,
    DROP_PARCEL,
    SET_MARK,
    DROP_MARK,
    CHANGE_KINDS,
} ChangeKind;

/* The parameters are the fields of a Change: ?1 key, ?2 bytes, ?3 number, ?4 name, ?5 path, ?6 time. */
static const char *const change_sql[CHANGE_KINDS] = {
    [SET_COUNTER] = "REPLACE INTO counters VALUES (?4, ?3)",
    [ADD_CLUSTER] = "INSERT INTO clusters VALUES (?1, ?3, ?2)",
    [PUT_JOB] = "REPLACE INTO jobs VALUES (?1, ?2)",
    [ARCHIVE_JOB] = "INSERT INTO history (key, ad) SELECT key, ad FROM jobs WHERE key = ?1",
    [TAG_ARCHIVED_JOB] = SHELVE_SQL("?1", "last_insert_rowid()"),
    [DROP_JOB] = "DELETE FROM jobs WHERE key = ?1",
    [TRIM_HISTORY] = ("DELETE FROM history WHERE position <= "
                      "min((SELECT max(position) FROM history) - ?1, (SELECT min(position) FROM history) + ?3)"),
    [TRIM_TAGS] = "DELETE FROM history_tags WHERE volume < (SELECT min(position) FROM history) / ?1",
    [ADD_SUBMISSION] = "REPLACE INTO submissions VALUES (?6, ?4, ?1, ?3)",
    [DROP_SUBMISSIONS] = "DELETE FROM submissions WHERE time <= ?6",
    [PUT_RECORD] = "REPLACE INTO records VALUES (?1, ?4, ?2)",
    [DROP_RECORD] = "DELETE FROM records WHERE kind = ?1 AND name = ?4",
    [ADD_PARCEL] = "INSERT INTO outbox VALUES (?1, ?4, ?5, ?2)",
    [DROP_PARCEL] = "DELETE FROM outbox WHERE id = ?1",
    [SET_MARK] = "REPLACE INTO log_marks VALUES (?4, ?5, ?3)",
    [DROP_MARK] = "DELETE FROM log_marks WHERE owner = ?4 AND path = ?5",
};

static const char CLUSTER_TRIGGER[] =
    "PRAGMA temp_store = MEMORY;"
    "CREATE TEMP TRIGGER drop_cluster AFTER DELETE ON history BEGIN DELETE FROM clusters WHERE id = old.key >> 32"
    " AND NOT EXISTS (SELECT 1 FROM history WHERE key BETWEEN id << 32 AND (id << 32) + 0xffffffff)"
    " AND NOT EXISTS (SELECT 1 FROM jobs WHERE key BETWEEN id << 32 AND (id << 32) + 0xffffffff); END";

typedef struct {
    ChangeKind kind;
    int64_t key;
    GBytes *bytes;
    size_t ad_start, ad_length; /* or else the bytes are these of the batch's `ads` */
    int64_t number;
    char *name;
    char *path;
    double time;
} Change;

struct Batch {
    GArray *changes;
    GString *ads; /* in one piece, so that a large batch leaves no holes among the jobs that stay in memory */
    int64_t retired;
};

struct Store {
    sqlite3 *db;
    sqlite3_stmt *statements[CHANGE_KINDS];
};

Store *store_open(const char *path, GError **error)
{
    g_autoptr(Store) store = g_new0(Store, 1);

    if (!(store->db = store_file_open(path, error)) || !database_run(store->db, CLUSTER_TRIGGER, error))
        return NULL;
    for (int kind = 0; kind < CHANGE_KINDS; kind++) {
        if (!(store->statements[kind] = database_prepare(store->db, change_sql[kind], error)))
            return NULL;
    }
    return g_steal_pointer(&store);
}

void store_free(Store *store)
{
    for (int kind = 0; kind < CHANGE_KINDS; kind++)
        sqlite3_finalize(store->statements[kind]);
    sqlite3_close_v2(store->db);
    g_free(store);
}

sqlite3 *store_database(const Store *store)
{
    return store->db;
}

/* A bind that fails leaves its parameter NULL, which the tables refuse. */
static bool apply(Store *store, const Batch *batch, const Change *change, GError **error)
{
    g_autoptr(Borrowed) statement = store->statements[change->kind];

    sqlite3_bind_int64(statement, 1, change->key);
    if (change->bytes) {
        sqlite3_bind_blob64(statement, 2, g_bytes_get_data(change->bytes, NULL), g_bytes_get_size(change->bytes),
                            SQLITE_STATIC);
    }
    if (change->ad_length)
        sqlite3_bind_blob64(statement, 2, batch->ads->str + change->ad_start, change->ad_length, SQLITE_STATIC);
    if (sqlite3_bind_parameter_count(statement) >= 3)
        sqlite3_bind_int64(statement, 3, change->number);
    if (change->name)
        sqlite3_bind_text(statement, 4, change->name, -1, SQLITE_STATIC);
    if (change->path)
        sqlite3_bind_text(statement, 5, change->path, -1, SQLITE_STATIC);
    if (sqlite3_bind_parameter_count(statement) >= 6)
        sqlite3_bind_double(statement, 6, change->time);
    return sqlite3_step(statement) == SQLITE_DONE || database_fail(store->db, error);
}

bool store_commit(Store *store, const Batch *batch, GError **error)
{
    bool sound = database_run(store->db, "BEGIN IMMEDIATE", error);

    for (guint i = 0; sound && i < batch->changes->len; i++)
        sound = apply(store, batch, &g_array_index(batch->changes, Change, i), error);
    if (sound && database_run(store->db, "COMMIT", error))
        return true;
    database_run(store->db, "ROLLBACK", NULL); /* fails harmlessly where SQLite has rolled back by itself */
    return false;
}

static void change_clear(void *data)
{
    Change *change = data;

    g_bytes_unref(change->bytes);
    g_free(change->name);
    g_free(change->path);
}

Batch *batch_new(void)
{
    Batch *batch = g_new0(Batch, 1);

    batch->changes = g_array_new(FALSE, FALSE, sizeof(Change));
    g_array_set_clear_func(batch->changes, change_clear);
    batch->ads = g_string_new(NULL);
    return batch;
}

void batch_free(Batch *batch)
{
    g_array_unref(batch->changes);
    g_string_free(batch->ads, TRUE);
    g_free(batch);
}

bool batch_is_empty(const Batch *batch)
{
    return batch->changes->len == 0;
}

static void add(Batch *batch, Change change)
{
    g_array_append_val(batch->changes, change);
}

static void add_with_ad(Batch *batch, const Ad *ad, Change change)
{
    change.ad_start = batch->ads->len;
    ad_pack_onto(batch->ads, ad);
    change.ad_length = batch->ads->len - change.ad_start;
    add(batch, change);
}

static void add_for_log(Batch *batch, LogName log, Change change)
{
    change.name = g_strdup(log.owner);
    change.path = g_strdup(log.path);
    add(batch, change);
}

void batch_set_counter(Batch *batch, const char *name, int64_t value)
{
    add(batch, (Change){.kind = SET_COUNTER, .name = g_strdup(name), .number = value});
}

void batch_add_cluster(Batch *batch, int id, int size, const Ad *ad)
{
    add_with_ad(batch, ad, (Change){.kind = ADD_CLUSTER, .key = id, .number = size});
}

void batch_put_job(Batch *batch, JobId id, const Ad *ad)
{
    add_with_ad(batch, ad, (Change){.kind = PUT_JOB, .key = job_key(id)});
}

void batch_drop_job(Batch *batch, JobId id)
{
    add(batch, (Change){.kind = DROP_JOB, .key = job_key(id)});
}

void batch_retire_job(Batch *batch, JobId id, const Ad *ad)
{
    Tag tags[MOST_JOB_TAGS];

    add(batch, (Change){.kind = ARCHIVE_JOB, .key = job_key(id)});
    for (size_t i = job_tags(ad, tags); i--;)
        add(batch, (Change){.kind = TAG_ARCHIVED_JOB, .key = tags[i]});
    batch_drop_job(batch, id);
    batch->retired++;
}

void batch_trim_history(Batch *batch, int64_t kept)
{
    enum { CATCHING_UP = 500 };

    if (!kept || !batch->retired)
        return;
    add(batch, (Change){.kind = TRIM_HISTORY, .key = kept, .number = batch->retired + CATCHING_UP});
    add(batch, (Change){.kind = TRIM_TAGS, .key = VOLUME_SIZE});
}

void batch_add_submission(Batch *batch, const SchedSubmission *submission)
{
    add(batch, (Change){.kind = ADD_SUBMISSION,
                        .name = g_strdup(submission->submitter),
                        .key = submission->serial,
                        .number = submission->jobs,
                        .time = submission->time});
}

void batch_drop_submissions(Batch *batch, double until)
{
    add(batch, (Change){.kind = DROP_SUBMISSIONS, .time = until});
}

void batch_put_record(Batch *batch, RecordKind kind, const char *name, const Ad *ad)
{
    add_with_ad(batch, ad, (Change){.kind = PUT_RECORD, .key = kind, .name = g_strdup(name)});
}

void batch_drop_record(Batch *batch, RecordKind kind, const char *name)
{
    add(batch, (Change){.kind = DROP_RECORD, .key = kind, .name = g_strdup(name)});
}

void batch_add_parcel(Batch *batch, int64_t id, LogName log, GBytes *records)
{
    add_for_log(batch, log, (Change){.kind = ADD_PARCEL, .key = id, .bytes = g_bytes_ref(records)});
}

void batch_drop_parcel(Batch *batch, int64_t id)
{
    add(batch, (Change){.kind = DROP_PARCEL, .key = id});
}

void batch_set_mark(Batch *batch, LogName log, int64_t mark)
{
    add_for_log(batch, log, (Change){.kind = SET_MARK, .number = mark});
}

void batch_drop_mark(Batch *batch, LogName log)
{
    add_for_log(batch, log, (Change){.kind = DROP_MARK});
}
