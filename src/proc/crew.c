#include "proc/crew.h"
#include "base/clock.h"
#include "base/log.h"

#include <stdatomic.h>
#include <stdbool.h>

enum { FEWEST_THREADS = 4, MOST_THREADS_AT_FIRST = 16 };

static const double PATIENCE = 0.05; /* seconds that tasks may wait with none taken up */

struct Crew {
    GThreadPool *pool;
    struct event *check;
    atomic_bool progressed;
};

typedef struct {
    GFunc function;
    void *item;
    void *data;
} Task;

static void run_task(void *item, void *data)
{
    g_autofree Task *task = item;
    Crew *crew = data;

    crew->progressed = true;
    task->function(task->item, task->data);
}

static void check_soon(Crew *crew)
{
    crew->progressed = false;
    timer_set(crew->check, PATIENCE);
}

static void grow_if_stuck(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data)
{
    Crew *crew = data;
    int waiting = g_thread_pool_unprocessed(crew->pool);
    int threads = g_thread_pool_get_num_threads(crew->pool);
    g_autoptr(GError) error = NULL;

    if (waiting == 0)
        return;
    if (!crew->progressed && !g_thread_pool_set_max_threads(crew->pool, threads + MIN(threads, waiting), &error))
        log_warning("jobs are waiting behind others that are stuck on their files: %s", error->message);
    check_soon(crew);
}

Crew *crew_new(struct event_base *loop)
{
    Crew *crew = g_new0(Crew, 1);
    int threads = CLAMP(g_get_num_processors(), FEWEST_THREADS, MOST_THREADS_AT_FIRST);
    g_autoptr(GError) error = NULL;

    crew->pool = g_thread_pool_new(run_task, crew, threads, TRUE, &error);
    if (error)
        g_error("cannot start threads: %s", error->message);
    crew->check = evtimer_new(loop, grow_if_stuck, crew);
    return crew;
}

void crew_free(Crew *crew)
{
    g_thread_pool_free(crew->pool, FALSE, TRUE);
    event_free(crew->check);
    g_free(crew);
}

void crew_add(Crew *crew, GFunc task, void *item, void *data)
{
    g_thread_pool_push(crew->pool, g_memdup2(&(Task){task, item, data}, sizeof(Task)), NULL);
    if (!evtimer_pending(crew->check, NULL))
        check_soon(crew);
}
