#include "classad/eval.h"
#include "store/backup.h"
#include "store/database.h"
#include "store/history.h"
#include "store/load.h"
#include "store/shelves.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    const char *name;
    void (*run)(void);
} Test;

static char *folder;

static char *store_path(void)
{
    return g_build_filename(folder, "store.db", NULL);
}

static void in_own_folder(const void *data)
{
    const Test *test = data;

    folder = g_dir_make_tmp("store-XXXXXX", NULL);
    test->run();

    g_autoptr(GDir) files = g_dir_open(folder, 0, NULL);
    for (const char *name; (name = g_dir_read_name(files));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        g_assert_cmpint(unlink(path), ==, 0);
    }
    g_assert_cmpint(rmdir(folder), ==, 0);
    g_free(folder);
}

static Store *open_store(void)
{
    g_autofree char *path = store_path();
    g_autoptr(GError) error = NULL;
    Store *store = store_open(path, &error);

    g_assert_no_error(error);
    return store;
}

static void commit(Store *store, Batch *batch)
{
    g_autoptr(GError) error = NULL;

    store_commit(store, batch, &error);
    g_assert_no_error(error);
    batch_free(batch);
}

static void add_cluster(Batch *batch, int id, int size)
{
    g_autoptr(Ad) ad = ad_new(NULL);

    ad_set_int(ad, name_intern("ClusterId"), id);
    batch_add_cluster(batch, id, size, ad);
    ad_remove(ad, name_intern("ClusterId"));
    for (int proc = 0; proc < size; proc++) {
        ad_set_int(ad, name_intern("ProcId"), proc);
        batch_put_job(batch, (JobId){id, proc}, ad);
    }
}

static void add_retirement(Batch *batch, JobId id)
{
    g_autoptr(Ad) ad = ad_new(NULL);

    ad_set_int(ad, name_intern("ClusterId"), id.cluster);
    batch_retire_job(batch, id, ad);
}

static void note_job(JobId id, int size, Ad *ad, void *notes)
{
    g_assert_cmpint(job_id_compare(id, job_id_of(ad)), ==, 0);
    g_string_append_printf(notes, "%d.%d/%d ", id.cluster, id.proc, size);
}

static void assert_queue(Store *store, const char *expected)
{
    g_autoptr(GString) notes = g_string_new(NULL);
    g_autoptr(GError) error = NULL;

    g_assert_true(store_load_jobs(store, note_job, notes, &error));
    g_assert_cmpstr(notes->str, ==, expected);
}

static void assert_history(const char *selection, bool forwards, const char *expected)
{
    g_autofree char *path = store_path();
    g_autoptr(GError) error = NULL;
    g_autoptr(GArray) ids = job_ids_parse(selection, NULL);
    g_autoptr(History) history = history_open(path, &error);
    g_autoptr(HistoryCursor) cursor = history_cursor_new(history, ids, &(Clues){0}, forwards, &error);
    g_autoptr(GString) notes = g_string_new(NULL);

    for (Ad *ad; (ad = history_cursor_next(cursor, &error)); ad_unref(ad))
        g_string_append_printf(notes, "%d.%d ", job_id_of(ad).cluster, job_id_of(ad).proc);
    g_assert_no_error(error);
    g_assert_cmpstr(notes->str, ==, expected);
}

static void test_jobs_move_from_the_queue_to_the_history(void)
{
    static const JobId leaving[] = {{2, 1}, {10, 0}, {2, 0}, {3, 1}};
    Store *first = open_store();
    Batch *batch = batch_new();

    add_cluster(batch, 10, 1);
    add_cluster(batch, 2, 3);
    add_cluster(batch, 3, 2);
    for (size_t i = 0; i < G_N_ELEMENTS(leaving); i++)
        add_retirement(batch, leaving[i]);
    commit(first, batch);
    store_free(first);

    g_autoptr(Store) store = open_store();
    assert_queue(store, "2.2/3 3.0/2 ");
    assert_history("", false, "3.1 2.0 10.0 2.1 ");
    assert_history("", true, "2.1 10.0 2.0 3.1 ");
    assert_history("2 3.1 3.0 99", false, "3.1 2.0 2.1 ");
    assert_history("10 2.1", true, "2.1 10.0 ");
}

static void test_a_failed_commit_leaves_nothing(void)
{
    g_autoptr(Store) store = open_store();
    g_autoptr(Batch) twice = batch_new();
    g_autoptr(GError) error = NULL;
    Batch *once = batch_new();

    add_cluster(twice, 1, 2);
    add_cluster(twice, 1, 2);
    g_assert_false(store_commit(store, twice, &error));
    g_assert_nonnull(strstr(error->message, "store.db"));
    add_cluster(once, 2, 1);
    commit(store, once);
    assert_queue(store, "2.0/1 ");
}

static void note_parcel(int64_t id, LogName log, GBytes *records, void *notes)
{
    g_string_append_printf(notes, "%d %s %s %.*s; ", (int)id, log.owner, log.path, (int)g_bytes_get_size(records),
                           (const char *)g_bytes_get_data(records, NULL));
}

static void note_mark(LogName log, int64_t mark, void *notes)
{
    g_string_append_printf(notes, "%s at %d; ", log.path, (int)mark);
}

static void test_the_outbox_and_counters_come_back(void)
{
    LogName kept = {"ann", "/kept"}, done = {"ann", "/done"};
    g_autoptr(GBytes) records = g_bytes_new_static("text", 4);
    g_autoptr(Store) store = open_store();
    g_autoptr(GString) notes = g_string_new(NULL);
    g_autoptr(GError) error = NULL;
    Batch *batch = batch_new();
    int64_t set = 0, unset = 5;

    batch_add_parcel(batch, 1, done, records);
    batch_add_parcel(batch, 2, kept, records);
    batch_drop_parcel(batch, 1);
    batch_set_mark(batch, done, 4);
    batch_set_mark(batch, kept, 10);
    batch_set_mark(batch, kept, 20);
    batch_drop_mark(batch, done);
    batch_set_counter(batch, "set", INT64_MAX);
    commit(store, batch);

    g_assert_true(store_load_parcels(store, note_parcel, notes, &error));
    g_assert_true(store_load_marks(store, note_mark, notes, &error));
    g_assert_cmpstr(notes->str, ==, "2 ann /kept text; /kept at 20; ");
    g_assert_true(store_load_counter(store, "set", &set, &error) && set == INT64_MAX);
    g_assert_true(store_load_counter(store, "unset", &unset, &error) && unset == 5);
}

static void test_the_file_is_private(void)
{
    g_autofree char *path = store_path();
    struct stat status;

    store_free(open_store());
    g_assert_cmpint(stat(path, &status), ==, 0);
    g_assert_cmpint(status.st_mode & 077, ==, 0);
}

static void assert_refused_untouched(const char *cause)
{
    g_autofree char *path = store_path();
    g_autofree char *before = NULL;
    g_autofree char *after = NULL;
    size_t length_before, length_after;
    g_autoptr(GError) error = NULL;

    g_assert_true(g_file_get_contents(path, &before, &length_before, NULL));
    g_assert_null(store_open(path, &error));
    g_assert_nonnull(strstr(error->message, cause));
    g_assert_nonnull(strstr(error->message, path));
    g_assert_true(g_file_get_contents(path, &after, &length_after, NULL));
    g_assert_cmpmem(before, length_before, after, length_after);
}

static void tamper(const char *sql)
{
    g_autofree char *path = store_path();
    g_autoptr(sqlite3) db = database_open(path, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, NULL);

    g_assert_true(database_run(db, sql, NULL));
}

static void test_a_newer_store_is_refused(void)
{
    store_free(open_store());
    tamper("PRAGMA user_version = 99");
    assert_refused_untouched("version 99");
}

static void test_a_foreign_file_is_refused(void)
{
    g_autofree char *path = store_path();

    tamper("CREATE TABLE recipes (name)");
    assert_refused_untouched("another program's database");
    g_assert_true(g_file_set_contents(path, "a shopping list, and no database at all", -1, NULL));
    assert_refused_untouched("not a database");
}

static int64_t count_rows(const char *sql)
{
    g_autofree char *path = store_path();
    g_autoptr(GError) error = NULL;
    g_autoptr(sqlite3) db = database_open(path, SQLITE_OPEN_READONLY, &error);
    g_autoptr(sqlite3_stmt) row = database_prepare(db, sql, &error);

    g_assert_true(database_next_row(row, &error));
    return sqlite3_column_int64(row, 0);
}

static void retire(Store *store, JobId id, int64_t kept)
{
    Batch *batch = batch_new();

    add_retirement(batch, id);
    batch_trim_history(batch, kept);
    commit(store, batch);
}

static void test_the_history_forgets_its_oldest_jobs(void)
{
    g_autoptr(Store) store = open_store();
    g_autofree char *path = store_path();
    g_autoptr(GError) error = NULL;
    Batch *batch = batch_new();

    add_cluster(batch, 1, 1);
    add_cluster(batch, 2, 2);
    add_cluster(batch, 3, 3);
    commit(store, batch);
    retire(store, (JobId){1, 0}, 0);
    retire(store, (JobId){2, 0}, 0);
    retire(store, (JobId){3, 0}, 0);
    assert_history("", true, "1.0 2.0 3.0 ");

    g_autoptr(GArray) ids = job_ids_parse("1", NULL);
    g_autoptr(History) history = history_open(path, &error);
    g_autoptr(HistoryCursor) overtaken = history_cursor_new(history, ids, &(Clues){0}, true, &error);
    retire(store, (JobId){3, 1}, 1);
    assert_history("", true, "3.1 ");
    assert_queue(store, "2.1/2 3.2/3 ");
    g_assert_cmpint(count_rows("SELECT count(*) FROM clusters"), ==, 2);
    g_assert_null(history_cursor_next(overtaken, &error));
    g_assert_no_error(error);
}

/* Cluster 2's five jobs are far apart among those of cluster 1. */
static void fill_volumes(void)
{
    enum { GAP = VOLUME_SIZE / 2, JOBS = 4 * GAP + 1 };
    g_autoptr(Store) store = open_store();
    Batch *batch = batch_new();

    add_cluster(batch, 1, JOBS);
    add_cluster(batch, 2, 5);
    add_cluster(batch, 3, 100);
    for (int proc = 0; proc < JOBS; proc++) {
        if (proc % GAP == 0)
            add_retirement(batch, (JobId){2, proc / GAP});
        add_retirement(batch, (JobId){1, proc});
    }
    commit(store, batch);
}

static void assert_found(const char *constraint, bool forwards, const char *expected)
{
    g_autofree char *path = store_path();
    g_autoptr(GError) error = NULL;
    g_autoptr(GArray) no_ids = job_ids_parse("", NULL);
    g_autoptr(Expr) test = expr_parse(constraint, SYNTAX_NEW, NULL);
    g_auto(Clues) clues = clues_read(test);
    g_autoptr(History) history = history_open(path, &error);
    g_autoptr(HistoryCursor) cursor = history_cursor_new(history, no_ids, &clues, forwards, &error);
    g_autoptr(GString) notes = g_string_new(NULL);
    size_t read = 0;

    for (Ad *ad; (ad = history_cursor_next(cursor, &error)); ad_unref(ad), read++) {
        if (expr_holds(test, ad, NULL, NULL))
            g_string_append_printf(notes, "%d ", job_id_of(ad).proc);
    }
    g_assert_no_error(error);
    g_assert_cmpstr(notes->str, ==, expected);
    g_assert_cmpuint(read, <=, notes->len / 2 * SHELF_SIZE);
}

static void assert_index_whole(void)
{
    assert_found("ClusterId == 2", true, "0 1 2 3 4 ");
    assert_found("ClusterId == 2 || ClusterId == 4", false, "4 3 2 1 0 ");
    assert_found("ClusterId == 1 && ProcId == 7", false, "7 ");
    assert_found("Owner == \"ann\"", false, "");
}

static void test_a_search_reads_only_likely_jobs(void)
{
    store_free(open_store());
    assert_found("ClusterId == 2", false, "");
    fill_volumes();
    assert_index_whole();
    tamper("DROP TABLE history_tags; PRAGMA user_version = 2");
    store_free(open_store());
    assert_index_whole();
}

static void test_the_index_is_trimmed_with_the_history(void)
{
    fill_volumes();

    g_autoptr(Store) store = open_store();
    for (int proc = 0; proc < 60; proc++)
        retire(store, (JobId){3, proc}, VOLUME_SIZE * 3 / 4);
    assert_found("ClusterId == 2", true, "3 4 ");
    g_assert_cmpint(count_rows("SELECT min(volume) FROM history_tags"), ==, 1);
}

static void test_a_failed_migration_leaves_the_old_version(void)
{
    g_autofree char *path = store_path();

    fill_volumes();
    tamper("DROP TABLE history_tags; PRAGMA user_version = 2; UPDATE history SET ad = x'c1' WHERE position = 20000");
    g_autoptr(GError) error = NULL;
    g_assert_null(store_open(path, &error));
    g_assert_nonnull(strstr(error->message, "is damaged"));
    g_assert_cmpint(count_rows("PRAGMA user_version"), ==, 2);
    g_assert_cmpint(count_rows("SELECT count(*) FROM sqlite_schema WHERE name = 'history_tags'"), ==, 0);
}

static void fill_store(void)
{
    g_autoptr(Store) store = open_store();
    Batch *batch = batch_new();

    add_cluster(batch, 1, 3000);
    for (int proc = 0; proc < 1500; proc++)
        add_retirement(batch, (JobId){1, proc});
    commit(store, batch);
}

static void test_a_store_cut_short_is_refused(void)
{
    g_autofree char *path = store_path();

    fill_store();
    for (off_t size = 40960; size >= 0; size -= 10240) {
        g_assert_cmpint(truncate(path, size), ==, 0);
        assert_refused_untouched("is damaged");
    }
}

static void test_damage_to_any_page_in_use_is_found(void)
{
    enum { PAGE = 4096 };
    g_autofree char *path = store_path();
    g_autofree char *sound = NULL;
    size_t size;

    fill_store();
    tamper("VACUUM");
    g_assert_true(g_file_get_contents(path, &sound, &size, NULL));
    for (size_t page = 0; page < size; page += PAGE) {
        g_autofree char *damaged = g_memdup2(sound, size);
        memset(damaged + page, 0xee, PAGE);
        g_assert_true(g_file_set_contents_full(path, damaged, (gssize)size, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
        assert_refused_untouched("is damaged");
    }
}

static void test_a_backup_is_not_mixed_with_an_old_log(void)
{
    g_autofree char *path = store_path();
    g_autofree char *log = g_strconcat(path, "-wal", NULL);
    g_autofree char *backup = g_strconcat(path, ".backup", NULL);

    fill_store();
    g_assert_true(store_backup(path, backup, NULL));
    g_assert_cmpint(rename(backup, path), ==, 0);
    g_assert_true(g_file_set_contents(log, "what a crash left", -1, NULL));
    assert_refused_untouched("left from another store");
    g_assert_cmpint(unlink(log), ==, 0);
    store_free(open_store());
    assert_history("1.1499", true, "1.1499 ");
}

int main(int argc, char **argv)
{
    static const Test tests[] = {
        {"/store/jobs-move-to-the-history", test_jobs_move_from_the_queue_to_the_history},
        {"/store/a-failed-commit-leaves-nothing", test_a_failed_commit_leaves_nothing},
        {"/store/the-outbox-and-counters-come-back", test_the_outbox_and_counters_come_back},
        {"/store/the-file-is-private", test_the_file_is_private},
        {"/store/a-newer-store-is-refused", test_a_newer_store_is_refused},
        {"/store/the-history-forgets-its-oldest-jobs", test_the_history_forgets_its_oldest_jobs},
        {"/store/a-search-reads-only-likely-jobs", test_a_search_reads_only_likely_jobs},
        {"/store/the-index-is-trimmed", test_the_index_is_trimmed_with_the_history},
        {"/store/a-failed-migration-leaves-the-old-version", test_a_failed_migration_leaves_the_old_version},
        {"/store/a-store-cut-short-is-refused", test_a_store_cut_short_is_refused},
        {"/store/damage-to-any-page-is-found", test_damage_to_any_page_in_use_is_found},
        {"/store/a-backup-is-not-mixed-with-an-old-log", test_a_backup_is_not_mixed_with_an_old_log},
        {"/store/a-foreign-file-is-refused", test_a_foreign_file_is_refused},
    };

    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(tests); i++)
        g_test_add_data_func(tests[i].name, &tests[i], in_own_folder);
    return g_test_run();
}
