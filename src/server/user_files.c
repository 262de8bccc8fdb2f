#include "server/user_files.h"
#include "base/clock.h"
#include "base/fd.h"
#include "base/mailbox.h"
#include "server/spawner.h"
#include "server/steward.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

/* An append that takes longer than this gives up its lane, and keeps its thread to itself. An account whose files are
 * getting stuck one after another has less patience for a while, or each of its thousand logs would cost others that
 * much. */
static const double STUCK_AFTER = 0.25;
static const double SUSPECT_STUCK_AFTER = 0.005;
static const double SUSPECT_FOR = 2;
enum { LANES = 4 };

/* With this many stuck, the next are not tried until one returns. The account's limit bounds the threads, and the
 * folder's keeps one dead mount from using that up. */
typedef enum { OF_FOLDER, OF_ACCOUNT, JAM_KINDS } JamKind;
static const guint MOST_STUCK[JAM_KINDS] = {32, 1024};

typedef struct {
    guint stuck;
    double last_stuck;
    GQueue behind; /* of Task */
} Jam;

typedef struct {
    EventlogAppend append; /* owns the path, and the records, of which a sync has none */
    char *owner;           /* NULL if the server does the work itself */
    AppendHandler *handler;
    void *item;
    int64_t end;
    int fault;
    char *jam_keys[JAM_KINDS];
    double stuck_at; /* when it is to leave its lane */
    GArray *effects; /* to run when this append and all before it have left their lanes */
} Task;

struct UserFiles {
    GThreadPool *threads;
    Mailbox *finished;
    struct event *stuck_timer;
    GQueue waiting;
    GQueue waiting_syncs; /* nobody waits for these */
    GQueue lanes;         /* the tasks under way that are not stuck, oldest first */
    GHashTable *jams;     /* key -> Jam, while any of its tasks is stuck */
    guint threads_busy;
    bool newest_next;
};

static void task_free(void *item)
{
    Task *task = item;

    g_free((char *)task->append.path);
    g_bytes_unref(task->append.records);
    g_free(task->owner);
    g_array_unref(task->effects);
    for (int kind = 0; kind < JAM_KINDS; kind++)
        g_free(task->jam_keys[kind]);
    g_free(task);
}

static void jam_free(void *item)
{
    Jam *jam = item;

    g_queue_clear_full(&jam->behind, task_free);
    g_free(jam);
}

/* A log that has been deleted since, or is no regular file, has nothing to sync. */
static int64_t sync_file(const char *path)
{
    struct stat status;

    if (stat(path, &status) < 0 || !S_ISREG(status.st_mode))
        return 0;
    g_auto(Fd) fd = open(path, O_WRONLY | O_NONBLOCK | O_CLOEXEC);
    return fd < 0 ? -1 : fdatasync(fd);
}

static int64_t append_or_sync(const EventlogAppend *append)
{
    return append->records ? eventlog_append(append) : sync_file(append->path);
}

/* A user's log is never rotated. */
static int64_t perform_for_server(GVariant *request, int fd G_GNUC_UNUSED)
{
    EventlogAppend append = {0};
    g_autoptr(GVariant) records = NULL;
    gboolean sync, uncertain;

    g_variant_get(request, "(^&aybbx@ay)", &append.path, &sync, &uncertain, &append.mark, &records);
    g_autoptr(GBytes) bytes = g_variant_get_size(records) ? g_variant_get_data_as_bytes(records) : NULL;
    append.records = bytes;
    append.sync = sync;
    append.uncertain = uncertain;
    return append_or_sync(&append);
}

const Chore chore_append = {"append", "(aybbxay)", perform_for_server};

static int64_t ask_steward(const char *owner, const EventlogAppend *append)
{
    g_autoptr(GBytes) bytes = append->records ? g_bytes_ref(append->records) : g_bytes_new(NULL, 0);
    GVariant *request = g_variant_new("(^aybbx@ay)", append->path, append->sync, append->uncertain, append->mark,
                                      g_variant_new_from_bytes(G_VARIANT_TYPE_BYTESTRING, bytes, TRUE));

    return steward_ask(owner, &chore_append, request, -1);
}

/* On a helper thread. */
static void perform(void *item, void *data)
{
    Task *task = item;
    UserFiles *files = data;

    task->end = task->owner ? ask_steward(task->owner, &task->append) : append_or_sync(&task->append);
    task->fault = task->end < 0 ? errno : 0;
    mailbox_post(files->finished, task);
}

/* Taking from both ends lets a newcomer pass a thousand logs on a dead mount, and still starves nobody. */
static Task *take_waiting(UserFiles *files)
{
    if (!files->waiting.length)
        return g_queue_pop_head(&files->waiting_syncs);
    files->newest_next = !files->newest_next;
    return files->newest_next ? g_queue_pop_head(&files->waiting) : g_queue_pop_tail(&files->waiting);
}

static void add_waiting(UserFiles *files, Task *task)
{
    g_queue_push_tail(task->append.records ? &files->waiting : &files->waiting_syncs, task);
}

static bool waits_behind_jam(UserFiles *files, Task *task)
{
    for (int kind = 0; kind < JAM_KINDS; kind++) {
        Jam *jam = g_hash_table_lookup(files->jams, task->jam_keys[kind]);
        if (jam && jam->stuck >= MOST_STUCK[kind]) {
            g_queue_push_tail(&jam->behind, task);
            return true;
        }
    }
    return false;
}

static void join_jams(UserFiles *files, const Task *task)
{
    for (int kind = 0; kind < JAM_KINDS; kind++) {
        Jam *jam = g_hash_table_lookup(files->jams, task->jam_keys[kind]);
        if (!jam) {
            jam = g_new0(Jam, 1);
            g_hash_table_insert(files->jams, g_strdup(task->jam_keys[kind]), jam);
        }
        jam->stuck++;
        if (task->append.records) /* a slow sync is nothing unusual */
            jam->last_stuck = clock_boot();
    }
}

static void leave_jams(UserFiles *files, const Task *task)
{
    for (int kind = 0; kind < JAM_KINDS; kind++) {
        Jam *jam = g_hash_table_lookup(files->jams, task->jam_keys[kind]);
        while (jam->behind.length)
            add_waiting(files, g_queue_pop_head(&jam->behind));
        if (--jam->stuck == 0)
            g_hash_table_remove(files->jams, task->jam_keys[kind]);
    }
}

static double patience_with(const UserFiles *files, const Task *task)
{
    const Jam *jam = g_hash_table_lookup(files->jams, task->jam_keys[OF_ACCOUNT]);
    bool is_suspect = jam && jam->stuck >= LANES && clock_boot() < jam->last_stuck + SUSPECT_FOR;

    return is_suspect ? SUSPECT_STUCK_AFTER : STUCK_AFTER;
}

/* NULL if the lanes are empty. */
static GList *next_to_be_stuck(const UserFiles *files)
{
    GList *next = files->lanes.head;

    for (GList *lane = next; lane; lane = lane->next) {
        if (((const Task *)lane->data)->stuck_at < ((const Task *)next->data)->stuck_at)
            next = lane;
    }
    return next;
}

static void fill_lanes(UserFiles *files)
{
    for (Task *task; files->lanes.length < LANES && (task = take_waiting(files));) {
        if (waits_behind_jam(files, task))
            continue;
        task->stuck_at = clock_boot() + patience_with(files, task);
        g_queue_push_tail(&files->lanes, task);
        files->threads_busy++;
        g_thread_pool_push(files->threads, task, NULL);
    }
    if (files->lanes.length) {
        const Task *next = next_to_be_stuck(files)->data;
        timer_set(files->stuck_timer, next->stuck_at - clock_boot());
    } else {
        evtimer_del(files->stuck_timer);
    }
}

static Task *append_at_or_before(const GList *lane)
{
    while (lane && !((const Task *)lane->data)->append.records)
        lane = lane->prev;
    return lane ? lane->data : NULL;
}

static void leave_lane(UserFiles *files, GList *lane)
{
    Task *task = lane->data;
    Task *earlier = append_at_or_before(lane->prev);

    g_queue_delete_link(&files->lanes, lane);
    fill_lanes(files);
    if (earlier)
        g_array_append_vals(earlier->effects, task->effects->data, task->effects->len);
    else
        effects_run(task->effects);
}

static void on_finished(void *item, void *data)
{
    Task *task = item;
    UserFiles *files = data;

    files->threads_busy--;
    task->handler(task->item, task->end, task->fault);

    GList *lane = g_queue_find(&files->lanes, task);
    if (lane) {
        leave_lane(files, lane);
    } else {
        leave_jams(files, task);
        fill_lanes(files);
    }
    task_free(task);
}

static void on_stuck(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data)
{
    UserFiles *files = data;
    GList *lane = next_to_be_stuck(files);

    join_jams(files, lane->data);
    leave_lane(files, lane);
}

UserFiles *user_files_new(struct event_base *loop)
{
    UserFiles *files = g_new0(UserFiles, 1);

    g_thread_pool_set_max_unused_threads(LANES);
    files->threads = g_thread_pool_new(perform, files, -1, FALSE, NULL);
    files->finished = mailbox_new(loop, on_finished, files);
    files->jams = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, jam_free);
    files->stuck_timer = evtimer_new(loop, on_stuck, files);
    return files;
}

void user_files_free(UserFiles *files)
{
    event_free(files->stuck_timer);
    g_queue_clear_full(&files->waiting, task_free);
    g_queue_clear_full(&files->waiting_syncs, task_free);
    g_queue_clear(&files->lanes);
    g_clear_pointer(&files->jams, g_hash_table_unref);
    if (files->threads_busy)
        return; /* a stuck thread cannot be stopped, and will need the mailbox if it ever wakes */
    g_thread_pool_free(files->threads, FALSE, TRUE);
    mailbox_free(files->finished);
    g_free(files);
}

void user_files_append(UserFiles *files, const char *owner, const EventlogAppend *append, AppendHandler *handler,
                       void *item)
{
    Task *task = g_new(Task, 1);
    g_autofree char *folder = g_path_get_dirname(append->path);

    *task = (Task){.append = *append, .handler = handler, .item = item};
    task->append.path = g_strdup(append->path);
    task->append.records = append->records ? g_bytes_ref(append->records) : NULL;
    task->owner = spawner_is_present() && !g_str_equal(owner, POOL_LOG_OWNER) ? g_strdup(owner) : NULL;
    task->effects = effects_new();
    task->jam_keys[OF_FOLDER] = g_strconcat(owner, "\n", folder, NULL);
    task->jam_keys[OF_ACCOUNT] = g_strdup(owner);
    add_waiting(files, task);
    fill_lanes(files);
}

void user_files_sync(UserFiles *files, const char *owner, const char *path, AppendHandler *handler, void *item)
{
    user_files_append(files, owner, &(EventlogAppend){.path = path}, handler, item);
}

void user_files_after(UserFiles *files, Effect effect)
{
    Task *newest = append_at_or_before(files->lanes.tail);

    effects_add_or_run(newest ? newest->effects : NULL, effect);
}

bool user_files_are_quiet(const UserFiles *files)
{
    return files->lanes.length == 0;
}
