#include "server/user_files.h"
#include "base/clock.h"
#include "base/mailbox.h"

#include <errno.h>

/* An append that takes longer than this gives up its lane, and keeps its thread to itself. */
static const double STUCK_AFTER = 0.25;
enum { LANES = 4 };

typedef struct {
    EventlogAppend append; /* owns the path and the records */
    AppendHandler *handler;
    void *item;
    int64_t end;
    int fault;
    double started;
    GArray *effects; /* to run when this task and all before it have left their lanes */
} Task;

struct UserFiles {
    GThreadPool *threads;
    Mailbox *finished;
    struct event *stuck_timer;
    GQueue waiting;
    GQueue lanes; /* the tasks under way that are not stuck, oldest first */
    guint threads_busy;
};

static void task_free(void *item)
{
    Task *task = item;

    g_free((char *)task->append.path);
    g_bytes_unref(task->append.records);
    g_array_unref(task->effects);
    g_free(task);
}

/* On a helper thread. */
static void perform(void *item, void *data)
{
    Task *task = item;
    UserFiles *files = data;

    task->end = eventlog_append(&task->append);
    task->fault = task->end < 0 ? errno : 0;
    mailbox_post(files->finished, task);
}

static void fill_lanes(UserFiles *files)
{
    while (files->lanes.length < LANES && files->waiting.length) {
        Task *task = g_queue_pop_head(&files->waiting);
        task->started = clock_boot();
        g_queue_push_tail(&files->lanes, task);
        files->threads_busy++;
        g_thread_pool_push(files->threads, task, NULL);
    }
    if (files->lanes.length) {
        const Task *oldest = g_queue_peek_head(&files->lanes);
        struct timeval delay = clock_delay(oldest->started + STUCK_AFTER - clock_boot());
        evtimer_add(files->stuck_timer, &delay);
    } else {
        evtimer_del(files->stuck_timer);
    }
}

static void leave_lane(UserFiles *files, GList *lane)
{
    Task *task = lane->data;
    Task *earlier = lane->prev ? lane->prev->data : NULL;

    g_queue_delete_link(&files->lanes, lane);
    fill_lanes(files);
    if (earlier) {
        g_array_append_vals(earlier->effects, task->effects->data, task->effects->len);
        return;
    }
    for (guint i = 0; i < task->effects->len; i++)
        effect_run(g_array_index(task->effects, Effect, i));
}

static void on_finished(void *item, void *data)
{
    Task *task = item;
    UserFiles *files = data;

    files->threads_busy--;
    task->handler(task->item, task->end, task->fault);

    GList *lane = g_queue_find(&files->lanes, task);
    if (lane)
        leave_lane(files, lane);
    task_free(task);
}

static void on_stuck(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data)
{
    UserFiles *files = data;

    leave_lane(files, files->lanes.head);
}

UserFiles *user_files_new(struct event_base *loop)
{
    UserFiles *files = g_new0(UserFiles, 1);

    g_thread_pool_set_max_unused_threads(LANES);
    files->threads = g_thread_pool_new(perform, files, -1, FALSE, NULL);
    files->finished = mailbox_new(loop, on_finished, files);
    files->stuck_timer = evtimer_new(loop, on_stuck, files);
    return files;
}

void user_files_free(UserFiles *files)
{
    event_free(files->stuck_timer);
    g_queue_clear_full(&files->waiting, task_free);
    g_queue_clear(&files->lanes);
    if (files->threads_busy)
        return; /* a stuck thread cannot be stopped, and will need the mailbox if it ever wakes */
    g_thread_pool_free(files->threads, FALSE, TRUE);
    mailbox_free(files->finished);
    g_free(files);
}

void user_files_append(UserFiles *files, const char *owner G_GNUC_UNUSED, const EventlogAppend *append,
                       AppendHandler *handler, void *item)
{
    Task *task = g_new(Task, 1);

    *task = (Task){.append = *append, .handler = handler, .item = item};
    task->append.path = g_strdup(append->path);
    g_bytes_ref(append->records);
    task->effects = g_array_new(FALSE, FALSE, sizeof(Effect));
    g_queue_push_tail(&files->waiting, task);
    fill_lanes(files);
}

void user_files_after(UserFiles *files, Effect effect)
{
    Task *newest = g_queue_peek_tail(&files->lanes);

    if (newest)
        g_array_append_val(newest->effects, effect);
    else
        effect_run(effect);
}

bool user_files_are_quiet(const UserFiles *files)
{
    return files->lanes.length == 0;
}
