/* Private to this folder: turns rows of jobs into ads, reading a cluster's ad once for all its jobs in a row. */
#pragma once
#include "store/database.h"

typedef struct {
    sqlite3_stmt *select;
    /* The cluster of the last job read. */
    int id;
    int size;
    Ad *ad;
} ClusterReader;

bool cluster_reader_init(ClusterReader *reader, sqlite3 *db, GError **error);
void cluster_reader_clear(ClusterReader *reader);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ClusterReader, cluster_reader_clear)

/* The job whose key and ad are the row's first two columns, with its cluster's ad as parent. NULL on error. */
Ad *cluster_reader_job(ClusterReader *reader, sqlite3_stmt *row, GError **error);
