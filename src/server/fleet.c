#include "server/fleet.h"
#include "base/clock.h"
#include "base/printable.h"
#include "job/attr.h"
#include "server/machine.h"
#include "server/slot.h"
#include "server/spawner.h"
#include "store/load.h"

struct Fleet {
    MachineContext context;
    GTree *machines; /* name -> Machine */
    struct event *patrol_timer;
    double last_patrol;
};

static Machine *machine_named(Fleet *fleet, const char *name)
{
    Machine *machine = g_tree_lookup(fleet->machines, name);

    if (!machine) {
        machine = machine_new(&fleet->context, name, g_str_equal(name, local_worker_name()));
        g_tree_insert(fleet->machines, machine->name, machine);
    }
    return machine;
}

static void on_patrol(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data)
{
    Fleet *fleet = data;
    g_autoptr(GPtrArray) forgotten = g_ptr_array_new();
    double lateness = clock_boot() - fleet->last_patrol - BEAT_INTERVAL;

    fleet->last_patrol = clock_boot();
    for (GTreeNode *node = g_tree_node_first(fleet->machines); node; node = g_tree_node_next(node)) {
        if (!machine_patrol(g_tree_node_value(node), MAX(lateness, 0)))
            g_ptr_array_add(forgotten, g_tree_node_key(node));
    }
    for (guint i = 0; i < forgotten->len; i++)
        g_tree_remove(fleet->machines, forgotten->pdata[i]);
}

static int compare_names(const void *a, const void *b, void *data G_GNUC_UNUSED)
{
    return strcmp(a, b);
}

Fleet *fleet_new(struct event_base *loop, Journal *journal, Queue *queue, RunTable *runs, Sched *sched)
{
    Fleet *fleet = g_new(Fleet, 1);

    *fleet = (Fleet){
        .context = {journal, queue, runs, sched, lease_renewer_new()},
        .machines = g_tree_new_full(compare_names, NULL, NULL, (GDestroyNotify)machine_free),
        .patrol_timer = event_new(loop, -1, EV_PERSIST, on_patrol, fleet),
        .last_patrol = clock_boot(),
    };
    evtimer_add(fleet->patrol_timer, &(struct timeval){.tv_sec = BEAT_INTERVAL});
    return fleet;
}

void fleet_free(Fleet *fleet)
{
    event_free(fleet->patrol_timer);
    g_tree_unref(fleet->machines);
    lease_renewer_free(fleet->context.renewer);
    g_free(fleet);
}

static void load_mode(const Ad *record, void *fleet)
{
    Machine *machine = machine_named(fleet, ad_get_string(record, FIELD(Machine), ""));

    machine->mode = ad_get_int(record, FIELD(Mode), MACHINE_OPEN);
    machine->resumes = ad_get_bool(record, FIELD(Resume), false);
}

bool fleet_load(Fleet *fleet, Store *store, GError **error)
{
    const JobTable *table = queue_table(fleet->context.queue);

    for (Job *job = table_first_from(table, (JobId){0}); job; job = table_first_from(table, job_id_after(job->id))) {
        const char *name;
        guint slot;
        if (!job_run(job->ad))
            continue;
        if (!slot_name_parse(ad_get_string(job->ad, ATTR(RemoteHost), ""), &name, &slot))
            return fail(error, "the store is damaged: job %d.%d runs on no machine", job->id.cluster, job->id.proc);
        Machine *machine = machine_named(fleet, name);
        machine->is_local = job_is_local(job->ad); /* even if the host has been renamed since */
        run_restore(fleet->context.runs, job, &machine->host, slot);
    }
    return store_load_records(store, RECORD_MACHINE, load_mode, fleet, error);
}

void fleet_join(Fleet *fleet, Peer *peer, const Message *join)
{
    const char *name = join->ads->len ? ad_get_string(join->ads->pdata[0], ATTR(Machine), NULL) : NULL;

    if (!name || !*name || name[strspn(name, PLAIN_CHARACTERS)])
        peer_refuse(peer, "a worker's ad must name its Machine");
    else if (peer_token(peer) && machine_named(fleet, name)->is_local)
        peer_refuse(peer, "that name is kept for the server's own jobs; give this worker another --name");
    else
        machine_join(machine_named(fleet, name), peer, join);
}

Host *fleet_local_host(const Fleet *fleet, guint *runs)
{
    Machine *machine = g_tree_lookup(fleet->machines, local_worker_name());

    *runs = machine ? machine->host.run_count : 0;
    return machine && machine->host.peer && !machine->is_leaving ? &machine->host : NULL;
}

bool fleet_set_mode(Fleet *fleet, const char *name, MachineMode mode, bool resume, GError **error)
{
    const char *after_slot = strrchr(name, '@');
    Machine *machine = g_tree_lookup(fleet->machines, after_slot ? after_slot + 1 : name);

    if (!machine || machine->is_local)
        return fail(error, "the pool has no machine \"%s\"; `kuntur status` lists those that it has", name);
    machine_set_mode(machine, mode, resume);
    return true;
}

const Ad *fleet_connected_ad(const Fleet *fleet, const char *name, bool *is_leaving)
{
    const Machine *machine = g_tree_lookup(fleet->machines, name);

    *is_leaving = machine && machine->is_leaving;
    return machine && machine->host.peer ? machine->host.ad : NULL;
}

void fleet_write_off(Fleet *fleet, const char *name, const char *cause)
{
    Machine *machine = g_tree_lookup(fleet->machines, name);

    if (machine)
        machine_write_off(machine, cause);
}

void fleet_broadcast(Fleet *fleet, const Message *message)
{
    for (GTreeNode *node = g_tree_node_first(fleet->machines); node; node = g_tree_node_next(node)) {
        const Machine *machine = g_tree_node_value(node);
        if (machine->host.peer)
            peer_send(machine->host.peer, message);
    }
}

void fleet_tail(const Run *run, const Ad *request, Message *reply, Effect answered)
{
    g_autoptr(Message) question = message_new(MSG_TAIL);

    ad_update(question->head, request);
    ad_set_int(question->head, FIELD(Run), run->id);
    machine_ask((Machine *)run->host, question, reply, answered);
}

GPtrArray *fleet_describe(const Fleet *fleet, bool with_dynamic)
{
    GPtrArray *ads = g_ptr_array_new_with_free_func((GDestroyNotify)ad_unref);

    for (GTreeNode *node = g_tree_node_first(fleet->machines); node; node = g_tree_node_next(node))
        machine_list_slots(g_tree_node_value(node), with_dynamic, ads);
    return ads;
}
