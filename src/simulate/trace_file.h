/* A trace's text, plain or gzipped, in pieces, so that one of any length takes little memory. A byte-order mark is
 * passed over, and a line may end in LF, CRLF or CR. A fault reads as the end of the file, until trace_file_check. */
#pragma once
#include "simulate/workload.h"

#include <stdio.h>

/* Of one line, or one job's JSON object. */
enum { TRACE_PIECE_LIMIT = 64 << 20 };

typedef struct TraceFile TraceFile;

/* The path "-" is standard input. Borrows both. NULL on error. */
TraceFile *trace_file_open(const char *path, const Progress *progress, GError **error);
void trace_file_close(TraceFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TraceFile, trace_file_close)

/* Of the next byte. */
Origin trace_file_origin(const TraceFile *file);

/* Gives the next byte that is no white space, and leaves it unread; or EOF. */
int trace_file_skip_blanks(TraceFile *file);

/* Reads one byte, or gives EOF. */
int trace_file_next(TraceFile *file);

/* Each reads the next piece, borrowed until the next call. An object that is not closed runs to the end of the file. */
const GString *trace_file_line(TraceFile *file);
const GString *trace_file_object(TraceFile *file);

/* Fails if the file could not be read, or is no text. */
bool trace_file_check(TraceFile *file, GError **error);
