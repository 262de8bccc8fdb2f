#include "cli/progress_bar.h"
#include "base/clock.h"

#include <math.h>

static const double seconds_between_draws = 0.1;
static const char full[] = "##############################";

enum { WIDTH = sizeof full - 1 };

/* With no fraction, a mark moves along the bar. */
static char *format_bar(const ProgressBar *bar, double fraction)
{
    int place = (int)(bar->draws % WIDTH);

    if (isnan(fraction))
        return g_strdup_printf("%-11s [%*s%-*s]\n", bar->label, place, "", WIDTH - place, "#");
    return g_strdup_printf("%-11s [%-*.*s] %3d%%\n", bar->label, WIDTH, (int)(fraction * WIDTH), full,
                           (int)(fraction * 100));
}

void progress_bar_show(double fraction, void *data)
{
    ProgressBar *bar = data;

    if (clock_boot() < bar->next_draw)
        return;

    g_autofree char *line = format_bar(bar, fraction);
    bar->lines.stream = stderr;
    live_lines_draw(&bar->lines, line);
    bar->draws++;
    bar->next_draw = clock_boot() + seconds_between_draws;
}

void progress_bar_clear(ProgressBar *bar)
{
    live_lines_erase(&bar->lines);
}
