/* Makes the ads of a submission's jobs from its macros. For the first job of a queue statement every setter runs; for
 * the others, only those that read something that varies. */
#pragma once
#include "config/macro.h"
#include "job/id.h"
#include "submit/submit.h"

typedef struct Builder Builder;

/* Borrows its arguments. */
Builder *builder_new(const MacroTable *macros, const SubmitOptions *options, const Config *config, GPtrArray *warnings);
void builder_free(Builder *builder);

/* Starts a queue statement. Until the next, only live variables may change among the macros. */
void builder_start(Builder *builder, const Origin *statement);

/* Looks for mistakes in the job that the macros describe, and creates nothing. */
bool builder_rehearse(Builder *builder, GError **error);

/* The job that the macros describe, for the caller to unref. The first one founds the cluster's ad. NULL on error. */
Ad *builder_job(Builder *builder, JobId id, GError **error);
