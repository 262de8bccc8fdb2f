#include "worker/errands.h"
#include "base/clock.h"
#include "base/mailbox.h"
#include "proc/crew.h"

#include <stdatomic.h>

enum { PATIENCE = 2 /* seconds */, POLL_MICROSECONDS = 2000 };

struct Errands {
    struct event_base *loop;
    Crew *crew;
    Mailbox *finished;
    atomic_uint working; /* errands that no thread is through with */
    unsigned open;       /* those that the loop is not through with */
};

typedef struct {
    ErrandStep *work;
    ErrandStep *done;
    void *item;
} Errand;

/* On a thread of the crew. */
static void run_errand(void *item, void *data)
{
    Errand *errand = item;
    Errands *errands = data;

    errand->work(errand->item);
    mailbox_post(errands->finished, errand);
    errands->working--;
}

static void on_finished(void *item, void *errands)
{
    g_autofree Errand *errand = item;

    ((Errands *)errands)->open--;
    errand->done(errand->item);
}

Errands *errands_new(struct event_base *loop)
{
    Errands *errands = g_new0(Errands, 1);

    errands->loop = loop;
    errands->finished = mailbox_new(loop, on_finished, errands);
    return errands;
}

void errands_free(Errands *errands)
{
    for (double deadline = clock_boot() + PATIENCE; errands->open > 0; g_usleep(POLL_MICROSECONDS)) {
        if (clock_boot() > deadline)
            return; /* a stuck thread can be neither joined nor robbed of its mailbox; it ends with the process */
        event_base_loop(errands->loop, EVLOOP_NONBLOCK);
    }
    g_clear_pointer(&errands->crew, crew_free);
    mailbox_free(errands->finished);
    g_free(errands);
}

void errands_add(Errands *errands, ErrandStep *work, ErrandStep *done, void *item)
{
    if (!errands->crew)
        errands->crew = crew_new(errands->loop);
    errands->working++;
    errands->open++;
    crew_add(errands->crew, run_errand, g_memdup2(&(Errand){work, done, item}, sizeof(Errand)), errands);
}

void errands_settle(const Errands *errands)
{
    double deadline = clock_boot() + PATIENCE;

    do
        g_usleep(POLL_MICROSECONDS);
    while (errands->working > 0 && clock_boot() < deadline);
}
