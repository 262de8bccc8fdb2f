#include "cli/job_bar.h"
#include "base/duration.h"
#include "base/printable.h"
#include "cli/columns.h"
#include "cli/terminal.h"

#include <inttypes.h>
#include <math.h>

/* A bar's width changes in steps, so that it does not twitch with the words. */
enum { WIDTH_STEP = 10, WIDEST_BAR = 30, SHORTEST_CUT_LABEL = 10, LONGEST_LABEL = 200 };

static const struct {
    JobPhase phase;
    char cell;
    Ink ink;
    const char *word;
} parts[] = {
    {PHASE_SUCCEEDED, '#', INK_GREEN, NULL},   {PHASE_FAILED, 'X', INK_RED, "failed"},
    {PHASE_REMOVED, 'X', INK_RED, "removed"},  {PHASE_LOST, '?', INK_RED, "unknown"},
    {PHASE_RUNNING, '=', INK_BLUE, "running"}, {PHASE_WAITING, '.', INK_FAINT, "waiting"},
    {PHASE_HELD, '!', INK_YELLOW, "held"},     {PHASE_UNSEEN, '-', INK_FAINT, "not run"},
};

enum { PARTS = G_N_ELEMENTS(parts) };

int64_t count_all(const int64_t counts[PHASES])
{
    int64_t total = 0;

    for (int i = 0; i < PARTS; i++)
        total += counts[parts[i].phase];
    return total;
}

/* No finer than the estimate deserves. */
static char *format_time_left(double seconds)
{
    double unit = seconds < 100 ? 1 : seconds < 6 * 3600 ? 60 : 3600;

    return duration_format((int64_t)(ceil(fmin(seconds, INT32_MAX) / unit) * unit));
}

char *job_bar_words(const JobBar *bar)
{
    GString *out = g_string_new(NULL);

    g_string_printf(out, "%" PRId64 "/%" PRId64 " done", bar->counts[PHASE_SUCCEEDED], count_all(bar->counts));
    for (int i = 0; i < PARTS; i++) {
        if (parts[i].word && bar->counts[parts[i].phase])
            g_string_append_printf(out, ", %" PRId64 " %s", bar->counts[parts[i].phase], parts[i].word);
    }
    if (bar->seconds_left > 0) {
        g_autofree char *time = format_time_left(bar->seconds_left);
        g_string_append_printf(out, ", %s left", time);
    }
    return g_string_free(out, FALSE);
}

/* The next cell goes to a part that has none, or else to the one that is furthest below its share. */
static int neediest_part(const int64_t counts[PHASES], const int cells[PARTS], int width)
{
    int64_t total = count_all(counts), greatest_lack = INT64_MIN;
    int neediest = 0;

    for (int i = 0; i < PARTS; i++) {
        int64_t count = counts[parts[i].phase], lack = count * width - cells[i] * total;
        if (count && !cells[i])
            return i;
        if (lack > greatest_lack) {
            greatest_lack = lack;
            neediest = i;
        }
    }
    return neediest;
}

void job_bar_append_cells(GString *out, const int64_t counts[PHASES], int width, FILE *stream)
{
    int cells[PARTS] = {0};

    if (!count_all(counts)) {
        g_string_append_printf(out, "%*s", width, "");
        return;
    }
    for (int i = 0; i < width; i++)
        cells[neediest_part(counts, cells, width)]++;
    for (int i = 0; i < PARTS; i++) {
        g_autofree char *run = g_strnfill(cells[i], parts[i].cell);
        if (cells[i])
            g_string_append_printf(out, "%s%s%s", terminal_ink(stream, parts[i].ink), run,
                                   terminal_ink(stream, INK_PLAIN));
    }
}

static int append_label(GString *out, const JobBar *bar, int limit)
{
    g_autoptr(GString) label = g_string_new(NULL);

    printable_append(label, bar->label ? bar->label : "", LONGEST_LABEL);
    return columns_append(out, label->str, limit);
}

typedef struct {
    int label, bar;
} Widths;

static Widths fit_widths(const JobBar *bars, size_t count, int columns)
{
    g_autoptr(GString) scratch = g_string_new(NULL);
    int label = 0, words = 0;

    for (size_t i = 0; i < count; i++) {
        g_autofree char *text = job_bar_words(&bars[i]);
        int width = append_label(scratch, &bars[i], columns / 3);
        label = MAX(label, width);
        words = MAX(words, (int)strlen(text));
    }

    int room = columns - 1 - words - (int)strlen("  []  ");
    if (room - WIDTH_STEP >= SHORTEST_CUT_LABEL)
        label = MIN(label, room - WIDTH_STEP);
    return (Widths){label, CLAMP((room - label) / WIDTH_STEP * WIDTH_STEP, 0, WIDEST_BAR)};
}

char *job_bars_format(const JobBar *bars, size_t count, FILE *stream)
{
    Widths widths = fit_widths(bars, count, terminal_size(stream).columns);
    GString *out = g_string_new(NULL);

    for (size_t i = 0; i < count; i++) {
        g_autofree char *words = job_bar_words(&bars[i]);
        int taken = append_label(out, &bars[i], widths.label);
        if (widths.label)
            g_string_append_printf(out, "%*s  ", widths.label - taken, "");
        if (widths.bar) {
            g_string_append_c(out, '[');
            job_bar_append_cells(out, bars[i].counts, widths.bar, stream);
            g_string_append(out, "]  ");
        }
        g_string_append_printf(out, "%s\n", words);
    }
    return g_string_free(out, FALSE);
}
