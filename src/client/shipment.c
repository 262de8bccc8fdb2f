#include "client/shipment.h"
#include "base/fd.h"
#include "client/client.h"
#include "sandbox/outputs.h"
#include "sandbox/send.h"
#include "sandbox/spooled.h"
#include "wire/message.h"

#include <stdio.h>
#include <sys/stat.h>

struct Shipment {
    GStringChunk *text;
    GPtrArray *entries; /* of SpoolEntry, in order; owns them */
    GHashTable *known;  /* a set of the same */
};

static guint hash_entry(const void *item)
{
    return g_str_hash(((const SpoolEntry *)item)->name);
}

/* The contents of two folders can have one name. */
static gboolean entries_equal(const void *left, const void *right)
{
    const SpoolEntry *a = left, *b = right;

    return g_str_equal(a->name, b->name) && g_strcmp0(a->path, b->path) == 0;
}

Shipment *shipment_new(void)
{
    Shipment *shipment = g_new(Shipment, 1);

    *shipment = (Shipment){g_string_chunk_new(BUFSIZ), g_ptr_array_new_with_free_func(g_free),
                           g_hash_table_new(hash_entry, entries_equal)};
    return shipment;
}

void shipment_free(Shipment *shipment)
{
    g_hash_table_unref(shipment->known);
    g_ptr_array_unref(shipment->entries);
    g_string_chunk_free(shipment->text);
    g_free(shipment);
}

static void add_entry(const SpoolEntry *entry, void *data)
{
    Shipment *shipment = data;
    SpoolEntry *kept = g_hash_table_lookup(shipment->known, entry);

    if (!kept) {
        kept = g_new0(SpoolEntry, 1);
        kept->name = g_string_chunk_insert(shipment->text, entry->name);
        kept->path = entry->path ? g_string_chunk_insert(shipment->text, entry->path) : NULL;
        g_ptr_array_add(shipment->entries, kept);
        g_hash_table_add(shipment->known, kept);
    }
    kept->is_program |= entry->is_program;
}

void shipment_add_job(Shipment *shipment, const Ad *job)
{
    spooled_list_entries(job, add_entry, shipment);
}

/* The client's part of a transfer, up to the server's RECORD_END. */
typedef void Errand(Flow *flow, const void *data);

static bool transfer(const Message *request, FlowDirection direction, Errand *errand, const void *data, GError **error)
{
    g_auto(Fd) socket = client_open_transfer(request, error);

    if (socket < 0)
        return false;
    g_autoptr(Conduit) conduit = conduit_new(socket);
    g_auto(Flow) flow = {conduit, direction, .limit_mb = -1};
    errand(&flow, data);
    if (flow.setback.message)
        return fail(error, "%s", flow.setback.message);
    return !conduit_fault(conduit) ||
           fail(error, "the server went away during the transfer; try again when it is back");
}

static Message *request_about(MessageType type, int cluster)
{
    Message *request = message_new(type);

    ad_set_int(request->head, FIELD(Cluster), cluster);
    return request;
}

static void send_entry(Flow *flow, const SpoolEntry *entry)
{
    if (!entry->path)
        conduit_write(flow->conduit, &(Record){RECORD_FOLDER, S_IRWXU, entry->name, strlen(entry->name)});
    else if (entry->is_program)
        send_file(flow, entry->path, entry->name, 0755);
    else
        send_tree(flow, entry->path, entry->name);
}

static void send_entries(Flow *flow, const void *data)
{
    const GPtrArray *entries = data;
    Record answer;

    for (guint i = 0; i < entries->len && flow_is_open(flow); i++)
        send_entry(flow, entries->pdata[i]);
    if (flow_is_open(flow) && flow_send_end(flow) && conduit_read(flow->conduit, &answer))
        flow_take_end(flow, &answer);
}

bool shipment_send(const Shipment *shipment, int cluster, GError **error)
{
    g_autoptr(Message) request = request_about(MSG_SPOOL, cluster);

    return transfer(request, FLOW_INPUT, send_entries, shipment->entries, error);
}

static void read_verdict(Flow *flow, const void *found)
{
    Record answer;

    *(bool *)found = conduit_read(flow->conduit, &answer) && answer.length == 0;
}

bool shipment_probe(int cluster, const char *folder, bool *found, GError **error)
{
    g_autoptr(Message) request = request_about(MSG_PROBE, cluster);

    ad_set_string(request->head, FIELD(File), folder);
    return transfer(request, FLOW_INPUT, read_verdict, found, error);
}

static void receive_outputs(Flow *flow, const void *depot)
{
    outputs_receive(flow, depot);
}

static bool fetch(const Ad *job, bool log, GError **error)
{
    g_autoptr(Manifest) manifest = manifest_new(job);
    g_autoptr(Message) request = message_new(MSG_FETCH);
    JobId id = job_id_of(job);
    g_autofree char *text = g_strdup_printf("%d.%d", id.cluster, id.proc);

    ad_set_string(request->head, FIELD(Jobs), text);
    ad_set_bool(request->head, FIELD(Log), log);
    return transfer(request, FLOW_OUTPUT, receive_outputs, &(Depot){.job = id, .manifest = manifest}, error);
}

bool shipment_fetch_outputs(const Ad *job, GError **error)
{
    return fetch(job, false, error);
}

bool shipment_fetch_log(const Ad *job, GError **error)
{
    g_autoptr(Ad) log = spooled_log_as_output(job);

    return !log || fetch(log, true, error);
}
