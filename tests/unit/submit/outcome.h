/* Submits a text in a scratch folder, as cluster 7, and keeps what came of it. */
#pragma once
#include "submit/submit.h"

typedef struct {
    GPtrArray *jobs; /* of Ad */
    char *warnings;  /* one to a line */
    GError *error;
    bool begun;
} Outcome;

/* Runs the tests in a folder of their own, which holds the program `run`. */
int outcome_run_tests(void);

void outcome_write(const char *path, const char *text);

/* The file is job.sub. `executable = run` is read before it. The configuration may be NULL. */
Outcome *outcome_new(const char *description, const char *configuration);
void outcome_free(Outcome *outcome);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Outcome, outcome_free)

typedef struct {
    const char *description;
    /* The attributes to show, parted by blanks; NULL if the description must be refused. */
    const char *attributes;
    /* Their expressions, parted by blanks and the jobs by " | ", with @ for the folder; or the start of the error. */
    const char *expected;
    const char *configuration;
} Case;

/* clang-format off */
#define GIVES(text, names, values) {.description = (text), .attributes = (names), .expected = (values)}
#define REFUSED(text, message) {.description = (text), .expected = (message)}
/* clang-format on */

/* A zeroed case ends them. */
void outcome_check(const Case *cases);

/* Checks that two descriptions give the same jobs. */
void outcome_check_same(const char *description, const char *other);
