#include "server/transfers.h"
#include "base/fd.h"
#include "base/mailbox.h"
#include "job/attr.h"
#include "proc/crew.h"
#include "server/proxy.h"

#include <fcntl.h>
#include <unistd.h>

/* A transfer takes a thread only when it has passed four gates, and waits at the first that is full.
 * The job's admits one, so that what an old run still writes cannot overtake a newer run. The account's bounds the
 * threads. Each of the others keeps transfers that are stuck from filling the next. */
typedef enum { GATE_OF_JOB, GATE_OF_CLUSTER, GATE_OF_SUBMITTER, GATE_OF_OWNER, GATE_KINDS } GateKind;

static const unsigned GATE_WIDTHS[GATE_KINDS] = {1, 128, 512, 2048};

static const gint64 PARTING_TIME = G_TIME_SPAN_SECOND; /* for interrupted threads to delete their staging files */

typedef struct {
    gint64 key;
    unsigned inside;
    GQueue waiting; /* of Transfer */
} Gate;

typedef struct {
    Depot depot;
    Proxy *proxy;
    GQuark owner;
    guint accounting_name; /* its hash */
    bool is_users;         /* the connection is a submitter's */
    TransferMode mode;
    int64_t run;
    Fd socket; /* -1 for a deletion: of the manifest's folder, or without one of the checkpoint */
    GateKind next_gate;
} Transfer;

struct Transfers {
    Crew *crew;
    Mailbox *finished;
    GHashTable *gates[GATE_KINDS]; /* key -> Gate, while anything is inside it */
    GHashTable *runs;              /* run -> GPtrArray that owns its Transfers */
    GHashTable *of_users;          /* owner -> how many connections of submitters are open */
    int64_t last_errand;           /* what belongs to no run is filed as a run of its own, below zero */

    GMutex lock; /* for the rest */
    GCond rested;
    unsigned busy; /* transfers that the crew has not finished */
};

static void transfer_free(void *item)
{
    Transfer *transfer = item;

    fd_close(&transfer->socket);
    g_clear_pointer(&transfer->depot.manifest, manifest_free);
    g_clear_pointer(&transfer->proxy, proxy_free);
    g_free(transfer->depot.checkpoint);
    g_free(transfer);
}

static void gate_free(void *item)
{
    Gate *gate = item;

    g_queue_clear(&gate->waiting);
    g_free(gate);
}

static void count_busy(Transfers *transfers, int change)
{
    g_mutex_lock(&transfers->lock);
    transfers->busy += change;
    g_cond_signal(&transfers->rested);
    g_mutex_unlock(&transfers->lock);
}

/* On a thread of the crew. */
static void carry_out(void *item, void *data)
{
    Transfer *transfer = item;
    Transfers *transfers = data;
    const Depot *depot = &transfer->depot;

    if (transfer->socket < 0)
        proxy_delete(transfer->proxy, depot->manifest ? depot->manifest->folder : depot->checkpoint);
    else
        proxy_serve(transfer->proxy, depot, transfer->mode, transfer->socket);
    mailbox_post(transfers->finished, transfer);
    count_busy(transfers, -1);
}

static Gate *gate_for(Transfers *transfers, const Transfer *transfer, GateKind kind)
{
    JobId job = transfer->depot.job;
    const gint64 keys[GATE_KINDS] = {(gint64)job.cluster << 32 | (uint32_t)job.proc, job.cluster,
                                     (gint64)transfer->owner << 32 | transfer->accounting_name, transfer->owner};
    Gate *gate = g_hash_table_lookup(transfers->gates[kind], &keys[kind]);

    if (!gate) {
        gate = g_new(Gate, 1);
        *gate = (Gate){keys[kind], 0, G_QUEUE_INIT};
        g_hash_table_insert(transfers->gates[kind], &gate->key, gate);
    }
    return gate;
}

static void advance(Transfers *transfers, Transfer *transfer)
{
    for (; transfer->next_gate < GATE_KINDS; transfer->next_gate++) {
        Gate *gate = gate_for(transfers, transfer, transfer->next_gate);
        if (gate->inside == GATE_WIDTHS[transfer->next_gate]) {
            g_queue_push_tail(&gate->waiting, transfer);
            return;
        }
        gate->inside++;
    }
    count_busy(transfers, +1);
    crew_add(transfers->crew, carry_out, transfer, transfers);
}

static void leave_gate(Transfers *transfers, const Transfer *transfer, GateKind kind)
{
    Gate *gate = gate_for(transfers, transfer, kind);

    gate->inside--;
    if (!g_queue_is_empty(&gate->waiting))
        advance(transfers, g_queue_pop_head(&gate->waiting));
    else if (gate->inside == 0)
        g_hash_table_remove(transfers->gates[kind], &gate->key);
}

static void count_of_user(Transfers *transfers, const Transfer *transfer, int change)
{
    void *owner = GUINT_TO_POINTER(transfer->owner);
    int count = GPOINTER_TO_INT(g_hash_table_lookup(transfers->of_users, owner));

    if (transfer->is_users)
        g_hash_table_insert(transfers->of_users, owner, GINT_TO_POINTER(count + change));
}

guint transfers_count_of_user(const Transfers *transfers, const char *owner)
{
    return GPOINTER_TO_INT(g_hash_table_lookup(transfers->of_users, GUINT_TO_POINTER(g_quark_try_string(owner))));
}

static void on_finished(void *item, void *data)
{
    Transfer *transfer = item;
    Transfers *transfers = data;
    int64_t run = transfer->run;
    GPtrArray *of_run = g_hash_table_lookup(transfers->runs, &run);

    for (int kind = GATE_KINDS - 1; kind >= 0; kind--)
        leave_gate(transfers, transfer, kind);
    count_of_user(transfers, transfer, -1);
    g_ptr_array_remove_fast(of_run, transfer);
    if (of_run->len == 0)
        g_hash_table_remove(transfers->runs, &run);
}

static void add_transfer(Transfers *transfers, Transfer *transfer, const Ad *job)
{
    JobId id = job_id_of(job);
    const char *owner = ad_get_string(job, ATTR(Owner), "");
    g_autofree char *spool = proxy_spool(owner);
    GPtrArray *of_run = g_hash_table_lookup(transfers->runs, &transfer->run);

    transfer->depot.job = id;
    transfer->depot.checkpoint = g_strdup_printf("%s/%d.%d", spool, id.cluster, id.proc);
    transfer->proxy = proxy_new(job);
    transfer->owner = g_quark_from_string(owner);
    transfer->accounting_name = g_str_hash(ad_get_string(job, ATTR(AccountingGroup), ""));
    count_of_user(transfers, transfer, +1);
    if (!of_run) {
        of_run = g_ptr_array_new_with_free_func(transfer_free);
        g_hash_table_insert(transfers->runs, g_memdup2(&transfer->run, sizeof transfer->run), of_run);
    }
    g_ptr_array_add(of_run, transfer);
    advance(transfers, transfer);
}

void transfers_serve(Transfers *transfers, int fd, const Message *request, const Ad *job)
{
    int64_t mode = ad_get_int(request->head, FIELD(Mode), 0);

    if (mode < TRANSFER_INPUTS || mode > TRANSFER_CHECKPOINT || fcntl(fd, F_SETFL, 0) < 0) {
        close(fd);
        return;
    }

    Transfer *transfer = g_new0(Transfer, 1);
    transfer->depot.manifest = manifest_new(job);
    transfer->mode = mode;
    transfer->run = ad_get_int(request->head, FIELD(Run), 0);
    transfer->socket = fd;
    add_transfer(transfers, transfer, job);
}

static void add_errand(Transfers *transfers, int fd, TransferMode mode, const Ad *job)
{
    Transfer *errand = g_new(Transfer, 1);

    *errand = (Transfer){{.manifest = manifest_new(job)}, .mode = mode, .run = --transfers->last_errand, .socket = fd};
    errand->is_users = fd >= 0;
    add_transfer(transfers, errand, job);
}

void transfers_serve_user(Transfers *transfers, int fd, TransferMode mode, const Ad *job)
{
    if (fcntl(fd, F_SETFL, 0) == 0)
        add_errand(transfers, fd, mode, job);
    else
        fd_close(&fd);
}

void transfers_discard_folder(Transfers *transfers, const Ad *job)
{
    add_errand(transfers, -1, 0, job);
}

static void revoke_run(void *run G_GNUC_UNUSED, void *item, void *data G_GNUC_UNUSED)
{
    GPtrArray *of_run = item;

    for (guint i = 0; of_run && i < of_run->len; i++) {
        Transfer *transfer = of_run->pdata[i];
        transfer->depot.revoked = true;
        conduit_interrupt(transfer->socket);
    }
}

void transfers_end_run(Transfers *transfers, int64_t run)
{
    revoke_run(NULL, g_hash_table_lookup(transfers->runs, &run), NULL);
}

void transfers_forget_job(Transfers *transfers, const Ad *job)
{
    if (!manifest_wants_checkpoints(job))
        return;

    Transfer *deletion = g_new0(Transfer, 1);
    deletion->run = --transfers->last_errand;
    deletion->socket = -1;
    add_transfer(transfers, deletion, job);
}

Transfers *transfers_new(struct event_base *loop)
{
    Transfers *transfers = g_new0(Transfers, 1);

    transfers->crew = crew_new(loop);
    transfers->finished = mailbox_new(loop, on_finished, transfers);
    for (int kind = 0; kind < GATE_KINDS; kind++)
        transfers->gates[kind] = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, gate_free);
    transfers->runs = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    transfers->of_users = g_hash_table_new(NULL, NULL);
    g_mutex_init(&transfers->lock);
    g_cond_init(&transfers->rested);
    return transfers;
}

static bool await_rest(Transfers *transfers)
{
    gint64 deadline = g_get_monotonic_time() + PARTING_TIME;

    g_mutex_lock(&transfers->lock);
    while (transfers->busy > 0 && g_cond_wait_until(&transfers->rested, &transfers->lock, deadline))
        continue;
    bool rested = transfers->busy == 0;
    g_mutex_unlock(&transfers->lock);
    return rested;
}

void transfers_free(Transfers *transfers)
{
    g_hash_table_foreach(transfers->runs, revoke_run, NULL);
    if (!await_rest(transfers))
        return; /* a stuck thread cannot be stopped, and will need all this if it ever wakes */
    crew_free(transfers->crew);
    mailbox_free(transfers->finished);
    for (int kind = 0; kind < GATE_KINDS; kind++)
        g_hash_table_unref(transfers->gates[kind]);
    g_hash_table_unref(transfers->runs);
    g_hash_table_unref(transfers->of_users);
    g_mutex_clear(&transfers->lock);
    g_cond_clear(&transfers->rested);
    g_free(transfers);
}
