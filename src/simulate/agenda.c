#include "simulate/agenda.h"

#include <math.h>
#include <stdbool.h>

/* A shallow heap waits less for memory. */
enum { BRANCHES = 4 };

typedef struct {
    double time;
    guint64 serial;
    void *item;
} Appointment;

struct Agenda {
    GArray *heap;
    guint64 added;
};

Agenda *agenda_new(void)
{
    Agenda *agenda = g_new(Agenda, 1);

    *agenda = (Agenda){g_array_new(FALSE, FALSE, sizeof(Appointment)), 0};
    return agenda;
}

void agenda_free(Agenda *agenda)
{
    g_array_unref(agenda->heap);
    g_free(agenda);
}

static bool precedes(const Appointment *one, const Appointment *other)
{
    return one->time != other->time ? one->time < other->time : one->serial < other->serial;
}

/* Moves the hole up or down to where the appointment belongs. */
static void fill(GArray *heap, guint hole, Appointment appointment)
{
    Appointment *all = &g_array_index(heap, Appointment, 0);

    for (; hole > 0 && precedes(&appointment, &all[(hole - 1) / BRANCHES]); hole = (hole - 1) / BRANCHES)
        all[hole] = all[(hole - 1) / BRANCHES];
    for (guint child; (child = BRANCHES * hole + 1) < heap->len; hole = child) {
        for (guint sibling = child + 1, end = MIN(child + BRANCHES, heap->len); sibling < end; sibling++)
            child = precedes(&all[sibling], &all[child]) ? sibling : child;
        if (!precedes(&all[child], &appointment))
            break;
        all[hole] = all[child];
    }
    all[hole] = appointment;
}

void agenda_add(Agenda *agenda, double time, void *item)
{
    guint hole = agenda->heap->len;

    fill(g_array_set_size(agenda->heap, hole + 1), hole, (Appointment){time, agenda->added++, item});
}

double agenda_next_time(const Agenda *agenda)
{
    return agenda->heap->len > 0 ? g_array_index(agenda->heap, Appointment, 0).time : INFINITY;
}

void agenda_cancel(Agenda *agenda, const void *item)
{
    GArray *heap = agenda->heap;
    Appointment last = g_array_index(heap, Appointment, heap->len - 1);
    guint hole = 0;

    while (g_array_index(heap, Appointment, hole).item != item)
        hole++;
    g_array_set_size(heap, heap->len - 1);
    if (hole < heap->len)
        fill(heap, hole, last);
}

void *agenda_take(Agenda *agenda)
{
    void *item = g_array_index(agenda->heap, Appointment, 0).item;

    agenda_cancel(agenda, item);
    return item;
}
