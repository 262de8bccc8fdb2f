/* A board on standard output: bars that are drawn in place, or a line of words or of JSON for each row that has
 * changed. */
#pragma once
#include "cli/board.h"
#include "cli/live_lines.h"

typedef enum { VIEW_NOTHING, VIEW_BARS, VIEW_WORDS, VIEW_JSON } ViewForm;

typedef struct {
    ViewForm form;
    LiveLines lines;
    GArray *printed; /* of JobBar, by row */
} BoardView;

/* VIEW_BARS becomes VIEW_WORDS unless the output draws. */
BoardView board_view_new(ViewForm form);
void board_view_clear(BoardView *view);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(BoardView, board_view_clear)

void board_view_show(BoardView *view, Board *board);

/* Shows it for good: all rows, with the cursor below them. */
void board_view_finish(BoardView *view, Board *board);

/* The sum of the rows. Its time left is the longest, if that of each row that has jobs to run is known. */
JobBar board_total(const GPtrArray *rows);
