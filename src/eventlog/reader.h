/* Follows a job event log as it grows, reading each byte once. It takes the text, XML and JSON forms, whoever wrote
 * them, passes over whatever is not a record, and starts over when the file is replaced or cut short. */
#pragma once
#include "base/error.h"
#include "job/id.h"

typedef struct EventlogReader EventlogReader;

typedef struct {
    int event; /* a JobEvent, or another of HTCondor's numbers */
    JobId id;
    int subproc;
    const char *text; /* the whole record, with Unix line ends; borrowed until the next call */
} EventlogRecord;

/* NULL on error. */
EventlogReader *eventlog_reader_open(const char *path, GError **error);
void eventlog_reader_free(EventlogReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EventlogReader, eventlog_reader_free)

/* False when the log holds no further whole record for now, or, with *error set, when it cannot be read. */
bool eventlog_reader_next(EventlogReader *reader, EventlogRecord *record, GError **error);

/* Returns when the log may have changed, after `seconds` at the latest. */
void eventlog_reader_wait(EventlogReader *reader, double seconds);

/* The address in a record of an execution, for the caller to free; empty if it has none. */
char *eventlog_record_host(const EventlogRecord *record);
