/* Reads a store back when the server starts, before any commit. Handlers borrow what they are given, and `error`
 * must not be NULL. */
#pragma once
#include "store/store.h"

/* Leaves *value as it is if the counter was never set. */
bool store_load_counter(Store *store, const char *name, int64_t *value, GError **error);

typedef void RecordHandler(const Ad *record, void *data);

/* In order of name. */
bool store_load_records(Store *store, RecordKind kind, RecordHandler *handler, void *data, GError **error);

/* In order of serial. */
bool store_load_submissions(Store *store, void (*handler)(const SchedSubmission *submission, void *data), void *data,
                            GError **error);

/* The queue's jobs, in order. The parent of each ad is its cluster's, and `size` is how many jobs that began with. */
bool store_load_jobs(Store *store, void (*handler)(JobId id, int size, Ad *ad, void *data), void *data, GError **error);

bool store_load_marks(Store *store, void (*handler)(LogName log, int64_t mark, void *data), void *data, GError **error);

/* In order. */
bool store_load_parcels(Store *store, void (*handler)(int64_t id, LogName log, GBytes *records, void *data), void *data,
                        GError **error);
