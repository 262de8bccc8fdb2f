/* Followed jobs, summed up in a row for each DAG, named batch or other cluster. A DAG's row counts its nodes, and the
 * board finds their jobs by itself. The work done is in proportion to what changes. */
#pragma once
#include "cli/job_bar.h"
#include "client/feed.h"

#include <poll.h>

typedef struct Board Board;

typedef struct {
    char *name, *owner;
    int cluster; /* the first */
    bool is_dag;
    JobBar bar; /* its label has the owner too, if that is somebody else */
} BoardRow;

enum { BOARD_SOCKETS = 2 };

/* As feed_open. The handler hears of the nodes' jobs too. */
Board *board_open(const Selection *selection, PhaseHandler *handler, void *data, GError **error);
void board_free(Board *board);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Board, board_free)

/* Fills in what to give poll, and returns the timeout for it. */
int board_prepare_poll(const Board *board, struct pollfd sockets[BOARD_SOCKETS]);
bool board_read(Board *board, GError **error);
bool board_is_current(const Board *board);

/* The selected jobs themselves, among which a DAG is one job. */
const Feed *board_feed(const Board *board);

/* How many of those and of their nodes' jobs are held. */
int64_t board_count_held(const Board *board);

/* Brings the bars up to date, and lends out the BoardRows in the order in which they appeared. */
const GPtrArray *board_rows(Board *board);
