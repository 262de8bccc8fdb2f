#include "server/outbox.h"
#include "base/clock.h"
#include "base/log.h"
#include "server/user_files.h"
#include "store/load.h"

#include <errno.h>

enum {
    PARCEL_SIZE = 1 << 20,
    /* A log's mark tells a record from an identical one before it. Records carry the second of their event, so once
     * a log has been idle this long none can be repeated, and the log is forgotten. */
    LINGER_SECONDS = 3,
    HUNG_SECONDS = 3, /* after which a write that has not ended counts as a failed attempt */
};

/* Records of one log that are stored, and written, together. */
typedef struct {
    int64_t id;
    GBytes *records;
    GArray *after_written; /* effects */
    GArray *after_attempt;
} Parcel;

typedef struct {
    LogName name; /* owns the strings */
    Outbox *outbox;
    GString *unsealed;   /* the newest parcel's records, until it is sealed */
    GQueue parcels;      /* not yet written, oldest first */
    guint stored;        /* how many of them are on disk */
    guint writing;       /* how many of those are being written */
    int64_t mark;        /* where the written ones end */
    bool uncertain;      /* the stored parcels may be partly in the file */
    int fault;           /* the errno of the last attempt */
    double last_written; /* or when the write under way began */
    GArray *written;     /* the ids of the parcels that are written but still in the store */
    guint syncing;       /* how many of them the sync under way covers */
    int64_t synced_mark; /* where those end */
} Log;

struct Outbox {
    Journal *journal;
    UserFiles *files;
    const Rulebook *rulebook;
    GHashTable *logs;     /* a set of Log, by name */
    GHashTable *unsealed; /* a set of those with unsealed records */
    int64_t last_parcel;
    struct event *sweep_timer;
};

static void parcel_free(void *item)
{
    Parcel *parcel = item;

    g_bytes_unref(parcel->records);
    g_array_unref(parcel->after_written);
    g_array_unref(parcel->after_attempt);
    g_free(parcel);
}

static void add_parcel(Log *log, int64_t id, GBytes *records)
{
    Parcel *parcel = g_new(Parcel, 1);

    *parcel = (Parcel){id, records, effects_new(), effects_new()};
    g_queue_push_tail(&log->parcels, parcel);
}

static void log_free(void *item)
{
    Log *log = item;

    g_free((char *)log->name.owner);
    g_free((char *)log->name.path);
    if (log->unsealed)
        g_string_free(log->unsealed, TRUE);
    g_queue_clear_full(&log->parcels, parcel_free);
    g_array_unref(log->written);
    g_free(log);
}

static guint name_hash(const void *name)
{
    return g_str_hash(((const LogName *)name)->path);
}

static gboolean names_equal(const void *first, const void *second)
{
    const LogName *a = first, *b = second;

    return g_str_equal(a->path, b->path) && g_str_equal(a->owner, b->owner);
}

static Log *find_log(const Outbox *outbox, LogName name)
{
    return name.path ? g_hash_table_lookup(outbox->logs, &name) : NULL;
}

static Log *log_named(Outbox *outbox, LogName name)
{
    Log *log = find_log(outbox, name);

    if (!log) {
        log = g_new(Log, 1);
        *log = (Log){.name = {g_strdup(name.owner), g_strdup(name.path)},
                     .outbox = outbox,
                     .last_written = clock_boot(),
                     .written = g_array_new(FALSE, FALSE, sizeof(int64_t))};
        g_hash_table_add(outbox->logs, log);
    }
    return log;
}

static bool is_pools(const Log *log)
{
    return g_str_equal(log->name.owner, POOL_LOG_OWNER);
}

/* Syncing. Nobody waits for it, since until then the records are safe in the store. */

static void on_synced(void *item, int64_t end G_GNUC_UNUSED, int fault)
{
    Log *log = item;
    Batch *batch = journal_batch(log->outbox->journal);

    if (fault)
        log_warning("cannot sync the event log %s: %s", log->name.path, g_strerror(fault));
    for (guint i = 0; i < log->syncing; i++)
        batch_drop_parcel(batch, g_array_index(log->written, int64_t, i));
    batch_set_mark(batch, log->name, log->synced_mark);
    g_array_remove_range(log->written, 0, log->syncing);
    log->syncing = 0;
}

static bool wants_sync(const Log *log)
{
    return config_bool(log->outbox->rulebook->config, is_pools(log) ? "EVENT_LOG_FSYNC" : "ENABLE_USERLOG_FSYNC");
}

static void sync_written(Log *log)
{
    if (log->syncing || !log->written->len)
        return;
    log->syncing = log->written->len;
    log->synced_mark = log->mark;
    if (wants_sync(log))
        user_files_sync(log->outbox->files, log->name.owner, log->name.path, on_synced, log);
    else
        on_synced(log, 0, 0);
}

/* Writing */

static AppendHandler on_written;

static void write_stored(Log *log)
{
    const Config *config = log->outbox->rulebook->config;

    if (log->writing || !log->stored)
        return;

    GByteArray *joined = g_byte_array_new();
    log->last_written = clock_boot();
    for (GList *link = log->parcels.head; log->writing < log->stored; link = link->next, log->writing++) {
        const Parcel *parcel = link->data;
        g_byte_array_append(joined, g_bytes_get_data(parcel->records, NULL), g_bytes_get_size(parcel->records));
    }
    g_autoptr(GBytes) records = g_byte_array_free_to_bytes(joined);
    EventlogAppend append = {
        .path = log->name.path, .records = records, .uncertain = log->uncertain, .mark = log->mark};
    if (is_pools(log)) {
        append.sync = wants_sync(log); /* before a rotation takes the file away */
        append.rotate_at = config_int(config, "EVENT_LOG_MAX_SIZE");
        append.rotations = (int)config_int(config, "EVENT_LOG_MAX_ROTATIONS");
    }
    user_files_append(log->outbox->files, log->name.owner, &append, on_written, log);
}

/* Waiting mends a full disk, but not a folder that its owner has deleted or closed. */
static bool may_pass(int fault)
{
    return fault == ENOSPC || fault == EDQUOT || fault == EIO || fault == ESTALE || fault == EMFILE ||
           fault == ENFILE || fault == ENOMEM || fault == ENXIO || fault == ETIMEDOUT;
}

static char *complaint_about(const Log *log)
{
    const char *cause = log->fault == ENXIO       ? "nothing reads it"
                        : log->fault == ETIMEDOUT ? "it does not respond"
                                                  : g_strerror(log->fault);
    const char *effect = log->fault == ENOSPC || log->fault == EDQUOT
                             ? "make room there, as its events and finished jobs wait until then"
                         : may_pass(log->fault) ? "its events and finished jobs wait until that is mended"
                                                : "its events are dropped";

    return g_strdup_printf("cannot write the event log %s: %s; %s", log->name.path, cause, effect);
}

static void note_fault(Log *log, int fault)
{
    bool is_news = fault && fault != log->fault;

    log->fault = fault;
    if (is_news) {
        g_autofree char *complaint = complaint_about(log);
        log_warning("%s", complaint);
    }
}

/* The write goes on, but nobody who needs only an attempt waits for it any more. */
static void check_for_hang(Log *log)
{
    if (!log->writing || clock_boot() < log->last_written + HUNG_SECONDS)
        return;
    note_fault(log, ETIMEDOUT);
    for (GList *link = log->parcels.head; link; link = link->next)
        effects_run(((Parcel *)link->data)->after_attempt);
}

static void on_failed_for_now(Log *log)
{
    GList *link = log->parcels.head;

    for (; log->writing; log->writing--, link = link->next)
        effects_run(((Parcel *)link->data)->after_attempt);
}

static void on_written(void *item, int64_t end, int fault)
{
    Log *log = item;

    note_fault(log, fault);
    log->uncertain = may_pass(fault);
    log->last_written = clock_boot();
    if (log->uncertain) {
        on_failed_for_now(log); /* the sweep tries again */
        return;
    }
    log->mark = MAX(end, 0);
    for (; log->writing; log->writing--, log->stored--) {
        Parcel *parcel = g_queue_pop_head(&log->parcels);
        g_array_append_val(log->written, parcel->id);
        effects_run(parcel->after_attempt);
        effects_run(parcel->after_written);
        parcel_free(parcel);
    }
    if (is_pools(log))
        sync_written(log); /* recovery looks back over one rotation only */
    write_stored(log);
}

static void on_stored(void *item, void *data G_GNUC_UNUSED)
{
    Log *log = item;

    log->stored++;
    if (!log->uncertain)
        write_stored(log);
}

/* Retries a log that has failed, syncs one that has been written, and forgets one that is idle. */
static gboolean sweep_log(void *item, void *same G_GNUC_UNUSED, void *data G_GNUC_UNUSED)
{
    Log *log = item;

    check_for_hang(log);
    write_stored(log);
    sync_written(log);
    if (log->parcels.length || log->written->len || clock_boot() < log->last_written + LINGER_SECONDS)
        return FALSE;
    batch_drop_mark(journal_batch(log->outbox->journal), log->name);
    return TRUE;
}

static void on_sweep(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data)
{
    Outbox *outbox = data;

    g_hash_table_foreach_remove(outbox->logs, sweep_log, NULL);
}

static void flush_log(void *log, void *same G_GNUC_UNUSED, void *data G_GNUC_UNUSED)
{
    sync_written(log);
}

void outbox_flush(Outbox *outbox)
{
    if (outbox_is_quiet(outbox))
        g_hash_table_foreach(outbox->logs, flush_log, NULL);
}

/* Posting */

static gboolean seal_log(void *item, void *same G_GNUC_UNUSED, void *data G_GNUC_UNUSED)
{
    Log *log = item;
    Parcel *parcel = g_queue_peek_tail(&log->parcels);

    parcel->records = g_string_free_to_bytes(g_steal_pointer(&log->unsealed));
    batch_add_parcel(journal_batch(log->outbox->journal), parcel->id, log->name, parcel->records);
    journal_after(log->outbox->journal, (Effect){on_stored, log, NULL});
    return TRUE;
}

void outbox_seal(Outbox *outbox)
{
    g_hash_table_foreach_remove(outbox->unsealed, seal_log, NULL);
}

GString *outbox_post(Outbox *outbox, LogName name)
{
    Log *log = log_named(outbox, name);

    if (log->unsealed && log->unsealed->len > PARCEL_SIZE)
        outbox_seal(outbox);
    if (!log->unsealed) {
        log->unsealed = g_string_new(NULL);
        add_parcel(log, ++outbox->last_parcel, NULL);
        g_hash_table_add(outbox->unsealed, log);
    }
    return log->unsealed;
}

/* Waiting */

static Parcel *newest_parcel(const Outbox *outbox, LogName name)
{
    Log *log = find_log(outbox, name);

    return log ? g_queue_peek_tail(&log->parcels) : NULL;
}

void outbox_after_written(Outbox *outbox, LogName name, Effect effect)
{
    Parcel *newest = newest_parcel(outbox, name);

    effects_add_or_run(newest ? newest->after_written : NULL, effect);
}

void outbox_after_attempt(Outbox *outbox, LogName name, Effect effect)
{
    Parcel *newest = newest_parcel(outbox, name);

    effects_add_or_run(newest ? newest->after_attempt : NULL, effect);
}

void outbox_give_up(Outbox *outbox, LogName name)
{
    const Log *log = find_log(outbox, name);

    for (const GList *link = log ? log->parcels.head : NULL; link; link = link->next) {
        effects_run(((Parcel *)link->data)->after_attempt);
        effects_run(((Parcel *)link->data)->after_written);
    }
}

char *outbox_complaint(const Outbox *outbox, LogName name)
{
    const Log *log = find_log(outbox, name);

    return log && log->fault ? complaint_about(log) : NULL;
}

static void await_writes(void *item, void *data)
{
    g_autofree Effect *effect = item;
    Outbox *outbox = data;

    user_files_after(outbox->files, *effect);
}

void outbox_after_all(Outbox *outbox, Effect effect)
{
    outbox_seal(outbox);
    journal_after(outbox->journal, (Effect){await_writes, g_memdup2(&effect, sizeof effect), outbox});
}

bool outbox_is_quiet(const Outbox *outbox)
{
    return user_files_are_quiet(outbox->files);
}

/* Starting and stopping */

Outbox *outbox_new(struct event_base *loop, Journal *journal, const Rulebook *rulebook)
{
    Outbox *outbox = g_new(Outbox, 1);

    *outbox = (Outbox){
        .journal = journal,
        .files = user_files_new(loop),
        .rulebook = rulebook,
        .logs = g_hash_table_new_full(name_hash, names_equal, log_free, NULL),
        .unsealed = g_hash_table_new(NULL, NULL),
        .sweep_timer = event_new(loop, -1, EV_PERSIST, on_sweep, outbox),
    };
    evtimer_add(outbox->sweep_timer, &(struct timeval){.tv_sec = 1});
    return outbox;
}

void outbox_free(Outbox *outbox)
{
    event_free(outbox->sweep_timer);
    user_files_free(outbox->files);
    g_hash_table_unref(outbox->unsealed);
    g_hash_table_unref(outbox->logs);
    g_free(outbox);
}

static void load_mark(LogName name, int64_t mark, void *outbox)
{
    log_named(outbox, name)->mark = mark;
}

static void load_parcel(int64_t id, LogName name, GBytes *records, void *data)
{
    Outbox *outbox = data;
    Log *log = log_named(outbox, name);

    add_parcel(log, id, g_bytes_ref(records));
    log->stored++;
    log->uncertain = true;
    outbox->last_parcel = id;
}

bool outbox_load(Outbox *outbox, Store *store, GError **error)
{
    if (!store_load_marks(store, load_mark, outbox, error) || !store_load_parcels(store, load_parcel, outbox, error))
        return false;
    g_hash_table_foreach_remove(outbox->logs, sweep_log, NULL);
    return true;
}
