#include "sched/tally.h"

#include <math.h>
#include <stdbool.h>

typedef struct {
    double time;
    int64_t first; /* the number of its first event */
} TallyMark;

static guint mark_count(const Tally *tally)
{
    return tally->marks ? tally->marks->len : 0;
}

static const TallyMark *mark_at(const Tally *tally, guint index)
{
    return &g_array_index(tally->marks, TallyMark, index);
}

Tally tally_copy(const Tally *tally)
{
    return (Tally){tally->marks ? g_array_copy(tally->marks) : NULL, tally->expired, tally->total};
}

void tally_clear(Tally *tally)
{
    g_clear_pointer(&tally->marks, g_array_unref);
    *tally = (Tally){0};
}

void tally_step_time(Tally *tally, double seconds)
{
    for (guint i = 0; i < mark_count(tally); i++)
        g_array_index(tally->marks, TallyMark, i).time += seconds;
}

void tally_restore(Tally *tally, double time, int64_t first, int64_t count)
{
    TallyMark mark = {time, first};

    if (!tally->marks)
        tally->marks = g_array_new(FALSE, FALSE, sizeof mark);
    g_array_append_val(tally->marks, mark);
    tally->total = MAX(tally->total, first + count);
}

void tally_add(Tally *tally, double now, int64_t count, double grain)
{
    guint marks = mark_count(tally);

    if (marks > tally->expired && now <= mark_at(tally, marks - 1)->time + grain)
        tally->total += count;
    else
        tally_restore(tally, now, tally->total, count);
}

int64_t tally_recent(Tally *tally, double now, double window)
{
    while (tally->expired < mark_count(tally) && mark_at(tally, tally->expired)->time + window <= now)
        tally->expired++;
    if (tally->expired > mark_count(tally) / 2) {
        g_array_remove_range(tally->marks, 0, tally->expired);
        tally->expired = 0;
    }
    return tally->expired < mark_count(tally) ? tally->total - mark_at(tally, tally->expired)->first : 0;
}

double tally_time_of(const Tally *tally, int64_t event)
{
    guint low = tally->expired, high = mark_count(tally);

    while (high - low > 1) {
        guint middle = low + (high - low) / 2;
        if (mark_at(tally, middle)->first <= event)
            low = middle;
        else
            high = middle;
    }
    return mark_at(tally, low)->time;
}

/* "milliseconds:count ..." */
char *tally_format(const Tally *tally)
{
    GString *text = g_string_new(NULL);

    for (guint i = tally->expired; i < mark_count(tally); i++) {
        int64_t end = i + 1 < mark_count(tally) ? mark_at(tally, i + 1)->first : tally->total;
        g_string_append_printf(text, "%" G_GINT64_FORMAT ":%" G_GINT64_FORMAT " ",
                               (int64_t)ceil(mark_at(tally, i)->time * 1000), end - mark_at(tally, i)->first);
    }
    return g_string_free(text, FALSE);
}

void tally_parse(Tally *tally, const char *text)
{
    for (char *rest;; text = rest) {
        double time = (double)g_ascii_strtoll(text, &rest, 10) / 1000;
        if (*rest != ':')
            return;
        tally_add(tally, time, g_ascii_strtoll(rest + 1, &rest, 10), 0);
    }
}
