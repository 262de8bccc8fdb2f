/* Follows jobs and shows their progress until the caller has seen enough: the loop of `watch` and `wait`. It sleeps
 * until the server speaks, and on a terminal also wakes each second to count the time down. Ctrl-C leaves the last
 * bars on the screen and the jobs alone. */
#pragma once
#include "cli/board_view.h"

typedef struct {
    Selection selection; /* it is an error if one of its ids is of no job */
    ViewForm form;
    double timeout; /* in seconds; may be INFINITY. The jobs get one look, however short it is */
    /* Asked whenever the board is current. Returns the exit status, or PROGRESS_GOES_ON. */
    int (*judge)(Board *board, void *data);
    void *data;
    bool tells_trouble; /* a line on standard error for each of the first jobs that fail, and reasons for a hold */
} ProgressLoop;

enum { PROGRESS_GOES_ON = -1, PROGRESS_TIMED_OUT = 124 };

/* Returns the exit status. */
int progress_loop_run(const ProgressLoop *loop, GError **error);
