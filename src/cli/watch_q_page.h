/* One screenful of condor_watch_q, laid out as HTCondor's. */
#pragma once
#include "cli/log_tracker.h"

typedef struct {
    char *title;
    int64_t counts[LOGGED_STATES];
    int64_t total;
    JobId first_active, last_active;
} PageRow;

typedef struct {
    const char *heading; /* of the first column */
    bool table, row_bars, total_bar, summary, in_percent, updated_at, coloured;
} PageStyle;

/* Of the rows, which are PageRow, and the sum of all, shown or not. Each line has its newline. The caller frees it. */
char *watch_q_page(const GPtrArray *rows, const PageRow *sum, const PageStyle *style, const char *now);
