/* The progress of some jobs as one line of text:
 *
 *     sweep  [#######X==!.........]  37/100 done, 2 failed, 8 running, 54 waiting, 1 held, 3m left
 *
 * cli/live_lines.h puts it on a terminal, and cli/pace.h gives the time left. The caller frees what is returned. */
#pragma once
#include "job/phase.h"

#include <stdio.h>

typedef struct {
    const char *label;      /* any bytes; NULL for none */
    int64_t counts[PHASES]; /* PHASE_UNSEEN is for what will never be submitted */
    double seconds_left;    /* NAN if unknown */
} JobBar;

/* A line for each, aligned, and inked and fitted for the stream. On a narrow terminal long labels are cut, and then
 * the bars are left out. */
char *job_bars_format(const JobBar *bars, size_t count, FILE *stream);

/* The words alone, from "37/100 done", with no newline. */
char *job_bar_words(const JobBar *bar);

/* The bar alone, without brackets. A phase that has any job gets a cell, as far as there are cells. */
void job_bar_append_cells(GString *out, const int64_t counts[PHASES], int width, FILE *stream);

int64_t count_all(const int64_t counts[PHASES]);
