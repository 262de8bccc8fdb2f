#include "server/outbox.h"
#include "base/clock.h"
#include "base/log.h"
#include "classad/eval.h"
#include "eventlog/format.h"
#include "job/attr.h"
#include "server/user_files.h"
#include "store/load.h"

#include <errno.h>

enum {
    PARCEL_SIZE = 1 << 20,
    /* A log's mark tells a record from an identical one before it. Records carry the second of their event, so once
     * a log has been idle this long none can be repeated, and the log is forgotten. */
    LINGER_SECONDS = 3,
};

/* Records of one log that are stored, and written, together. */
typedef struct {
    int64_t id;
    GBytes *records;
    GArray *effects; /* to run once they are written */
} Parcel;

typedef struct {
    LogName name; /* owns the strings */
    Outbox *outbox;
    GString *unsealed; /* the newest parcel's records, until it is sealed */
    GQueue parcels;    /* not yet written, oldest first */
    guint stored;      /* how many of them are on disk */
    guint writing;     /* how many of those are being written */
    int64_t mark;
    bool uncertain; /* the stored parcels may be partly in the file */
    bool failing;
    double last_written;
} Log;

struct Outbox {
    Journal *journal;
    UserFiles *files;
    bool sync;
    GHashTable *logs;     /* a set of Log, by name */
    GHashTable *unsealed; /* a set of those with unsealed records */
    int64_t last_parcel;
    struct event *sweep_timer;
};

static void parcel_free(void *item)
{
    Parcel *parcel = item;

    g_bytes_unref(parcel->records);
    g_array_unref(parcel->effects);
    g_free(parcel);
}

static void add_parcel(Log *log, int64_t id, GBytes *records)
{
    Parcel *parcel = g_new(Parcel, 1);

    *parcel = (Parcel){id, records, g_array_new(FALSE, FALSE, sizeof(Effect))};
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

static Log *log_named(Outbox *outbox, LogName name)
{
    Log *log = g_hash_table_lookup(outbox->logs, &name);

    if (!log) {
        log = g_new(Log, 1);
        *log =
            (Log){.name = {g_strdup(name.owner), g_strdup(name.path)}, .outbox = outbox, .last_written = clock_boot()};
        g_hash_table_add(outbox->logs, log);
    }
    return log;
}

/* NULL if the job has none. */
static Log *log_of(Outbox *outbox, const Ad *job)
{
    const char *path = ad_get_string(job, ATTR(UserLog), "");

    if (!*path)
        return NULL;
    g_autofree char *joined =
        g_path_is_absolute(path) ? NULL : g_build_filename(ad_get_string(job, ATTR(Iwd), "/"), path, NULL);
    return log_named(outbox, (LogName){ad_get_string(job, ATTR(Owner), ""), joined ? joined : path});
}

/* Writing */

static AppendHandler on_written;

static void write_stored(Log *log)
{
    if (log->writing || !log->stored)
        return;

    GByteArray *joined = g_byte_array_new();
    for (GList *link = log->parcels.head; log->writing < log->stored; link = link->next, log->writing++) {
        const Parcel *parcel = link->data;
        g_byte_array_append(joined, g_bytes_get_data(parcel->records, NULL), g_bytes_get_size(parcel->records));
    }
    g_autoptr(GBytes) records = g_byte_array_free_to_bytes(joined);
    EventlogAppend append = {log->name.path, records, log->outbox->sync, log->uncertain, log->mark};
    user_files_append(log->outbox->files, log->name.owner, &append, on_written, log);
}

/* Waiting mends a full disk, but not a folder that its owner has deleted or closed. */
static bool may_pass(int fault)
{
    return fault == ENOSPC || fault == EDQUOT || fault == EIO || fault == ESTALE || fault == EMFILE ||
           fault == ENFILE || fault == ENOMEM;
}

static void retire_parcels(Log *log)
{
    for (; log->writing; log->writing--, log->stored--) {
        Parcel *parcel = g_queue_pop_head(&log->parcels);
        batch_drop_parcel(journal_batch(log->outbox->journal), parcel->id);
        for (guint i = 0; i < parcel->effects->len; i++)
            effect_run(g_array_index(parcel->effects, Effect, i));
        parcel_free(parcel);
    }
}

static void on_written(void *item, int64_t end, int fault)
{
    Log *log = item;

    if (fault && !log->failing) {
        log_warning("cannot write the event log %s: %s; its events %s", log->name.path, g_strerror(fault),
                    may_pass(fault) ? "and its finished jobs wait until it can be written" : "are dropped");
    }
    log->failing = fault != 0;
    log->uncertain = may_pass(fault);
    log->last_written = clock_boot();
    if (log->uncertain) {
        log->writing = 0; /* the sweep tries again */
        return;
    }
    log->mark = MAX(end, 0);
    batch_set_mark(journal_batch(log->outbox->journal), log->name, log->mark);
    retire_parcels(log);
    write_stored(log);
}

static void on_stored(void *item, void *data G_GNUC_UNUSED)
{
    Log *log = item;

    log->stored++;
    if (!log->uncertain)
        write_stored(log);
}

/* Retries a log that has failed, and forgets one that is idle. */
static gboolean sweep_log(void *item, void *same G_GNUC_UNUSED, void *data G_GNUC_UNUSED)
{
    Log *log = item;

    write_stored(log);
    if (log->parcels.length || clock_boot() < log->last_written + LINGER_SECONDS)
        return FALSE;
    batch_drop_mark(journal_batch(log->outbox->journal), log->name);
    return TRUE;
}

static void on_sweep(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data)
{
    Outbox *outbox = data;

    g_hash_table_foreach_remove(outbox->logs, sweep_log, NULL);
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

void outbox_post(Outbox *outbox, JobEvent event, const Ad *job, int64_t when)
{
    Log *log = log_of(outbox, job);

    if (!log)
        return;
    if (!log->unsealed) {
        log->unsealed = g_string_new(NULL);
        add_parcel(log, ++outbox->last_parcel, NULL);
        g_hash_table_add(outbox->unsealed, log);
    }
    const char *machine = strchr(ad_get_string(job, ATTR(RemoteHost), ""), '@');
    eventlog_format(log->unsealed, event, job, machine ? machine + 1 : g_get_host_name(), when);
    if (log->unsealed->len > PARCEL_SIZE)
        outbox_seal(outbox);
}

void outbox_after_job(Outbox *outbox, const Ad *job, Effect effect)
{
    Log *log = log_of(outbox, job);
    Parcel *newest = log ? g_queue_peek_tail(&log->parcels) : NULL;

    if (newest)
        g_array_append_val(newest->effects, effect);
    else
        effect_run(effect);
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

Outbox *outbox_new(struct event_base *loop, Journal *journal, bool sync)
{
    Outbox *outbox = g_new(Outbox, 1);

    *outbox = (Outbox){
        .journal = journal,
        .files = user_files_new(loop),
        .sync = sync,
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
