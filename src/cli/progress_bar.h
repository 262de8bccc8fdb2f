/* A bar on standard error for work that is measured by a fraction. Jobs, which are counted, have cli/job_bar.h. */
#pragma once
#include "cli/live_lines.h"

/* Begin with {.label = "Reading"}. */
typedef struct {
    const char *label;
    double next_draw;
    unsigned draws;
    LiveLines lines;
} ProgressBar;

/* Takes a ProgressBar, and a fraction that is NAN if it is unknown. It may be called as often as one likes. */
void progress_bar_show(double fraction, void *data);

/* Leaves the line empty. */
void progress_bar_clear(ProgressBar *bar);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ProgressBar, progress_bar_clear)
