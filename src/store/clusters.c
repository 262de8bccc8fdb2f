#include "store/clusters.h"

bool cluster_reader_init(ClusterReader *reader, sqlite3 *db, GError **error)
{
    *reader = (ClusterReader){.select = database_prepare(db, "SELECT size, ad FROM clusters WHERE id = ?", error)};
    return reader->select != NULL;
}

void cluster_reader_clear(ClusterReader *reader)
{
    sqlite3_finalize(reader->select);
    g_clear_pointer(&reader->ad, ad_unref);
}

static bool read_cluster(ClusterReader *reader, int id, GError **error)
{
    g_autoptr(Borrowed) row = reader->select;

    g_clear_pointer(&reader->ad, ad_unref);
    reader->id = id;
    reader->size = 0;
    sqlite3_bind_int(row, 1, id);
    if (database_next_row(row, error)) {
        reader->size = sqlite3_column_int(row, 0);
        reader->ad = database_column_ad(row, 1, NULL, error);
    }
    return !*error;
}

Ad *cluster_reader_job(ClusterReader *reader, sqlite3_stmt *row, GError **error)
{
    JobId id = job_of_key(sqlite3_column_int64(row, 0));

    if ((!reader->ad || reader->id != id.cluster) && !read_cluster(reader, id.cluster, error))
        return NULL;
    if (id.proc < reader->size)
        return database_column_ad(row, 1, reader->ad, error);

    g_autofree char *finding = g_strdup_printf("job %d.%d is in no cluster", id.cluster, id.proc);
    store_damaged(sqlite3_db_filename(sqlite3_db_handle(row), "main"), finding, error);
    return NULL;
}
