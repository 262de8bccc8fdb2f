#include "cli/progress_bar.h"
#include "base/clock.h"
#include "cli/terminal.h"

#include <math.h>

static const double seconds_between_draws = 0.1;
static const char full[] = "##############################";

enum { WIDTH = sizeof full - 1, LINE_WIDTH = WIDTH + 20 };

void progress_bar_show(double fraction, void *data)
{
    ProgressBar *bar = data;

    if (clock_boot() < bar->next_draw)
        return;
    bar->next_draw = clock_boot() + seconds_between_draws;
    if (!terminal_draws(stderr))
        return;
    bar->draws++;
    if (isnan(fraction))
        fprintf(stderr, "\r%-11s [%*s%*s]", bar->label, bar->draws % WIDTH + 1, "#", WIDTH - 1 - bar->draws % WIDTH,
                "");
    else
        fprintf(stderr, "\r%-11s [%-*.*s] %3d%%", bar->label, WIDTH, (int)(fraction * WIDTH), full,
                (int)(fraction * 100));
}

void progress_bar_clear(ProgressBar *bar)
{
    if (bar->draws > 0)
        fprintf(stderr, "\r%*s\r", LINE_WIDTH, "");
}
