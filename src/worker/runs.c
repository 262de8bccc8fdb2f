#include "worker/runs.h"

#include <math.h>
#include <unistd.h>

struct Runs {
    GHashTable *table; /* id -> Life; owns them */
    Habitat habitat;
};

static Life *find_or_add(Runs *runs, int64_t id)
{
    Life *life = g_hash_table_lookup(runs->table, &id);

    if (!life) {
        life = g_memdup2(&(Life){.id = id, .state = LIFE_UNKNOWN}, sizeof *life);
        g_hash_table_insert(runs->table, &life->id, life);
    }
    return life;
}

static int64_t run_id(const Ad *ad)
{
    return ad_get_int(ad, FIELD(Run), 0);
}

Runs *runs_new(const Terms *terms, const char *scratch_root, const LifeDriver *driver, void *owner)
{
    Runs *runs = g_new(Runs, 1);

    *runs = (Runs){g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free),
                   {.terms = terms, .scratch_root = scratch_root, .driver = driver, .owner = owner}};
    return runs;
}

void runs_take_tenants(Runs *runs, bool serves_root)
{
    runs->habitat.has_tenants = true;
    runs->habitat.serves_root = serves_root;
}

static void clear_run(void *id G_GNUC_UNUSED, void *life, void *habitat)
{
    life_clear(habitat, life);
}

void runs_free(Runs *runs)
{
    g_hash_table_foreach(runs->table, clear_run, &runs->habitat);
    g_hash_table_unref(runs->table);
    g_free(runs);
}

void runs_react(Runs *runs, int64_t id, const LifeEvent *event)
{
    Life *life = find_or_add(runs, id);

    life_react(&runs->habitat, life, event);
    if (life->state == LIFE_UNKNOWN) {
        life_clear(&runs->habitat, life);
        g_hash_table_remove(runs->table, &id);
    }
}

void runs_react_all(Runs *runs, const LifeEvent *event)
{
    g_autoptr(GList) all = g_hash_table_get_values(runs->table);

    for (const GList *item = all; item; item = item->next)
        runs_react(runs, ((const Life *)item->data)->id, event);
}

static LifeEvent read_order(const Message *order)
{
    switch (order->type) {
    case MSG_START:
        return (LifeEvent){SERVER_STARTS, .order = order};
    case MSG_STOP:
        return (LifeEvent){SERVER_STOPS, .action = ad_get_int(order->head, FIELD(Action), ACTION_VACATE),
                           .seconds = INFINITY};
    case MSG_FREEZE:
        return (LifeEvent){SERVER_FREEZES, .frozen = ad_get_bool(order->head, FIELD(Frozen), false)};
    default:
        return (LifeEvent){.type = SERVER_DROPS};
    }
}

void runs_obey(Runs *runs, const Message *order)
{
    LifeEvent event = read_order(order);

    runs_react(runs, run_id(order->head), &event);
}

void runs_welcome(Runs *runs, const Message *welcome)
{
    for (guint i = 0; i < welcome->ads->len; i++)
        runs_react(runs, run_id(welcome->ads->pdata[i]), &(LifeEvent){.type = SERVER_DROPS});
    runs_react_all(runs, &(LifeEvent){.type = SERVER_WELCOMES});
}

void runs_step_time(Runs *runs, double seconds)
{
    GHashTableIter lives;

    g_hash_table_iter_init(&lives, runs->table);
    for (Life *life; g_hash_table_iter_next(&lives, NULL, (void **)&life);) {
        if (life->stay)
            stay_step_time(life->stay, seconds);
    }
}

void runs_leave(Runs *runs, double grace)
{
    runs->habitat.leaving = true;
    runs_react_all(runs, &(LifeEvent){SERVER_STOPS, .action = ACTION_VACATE, .seconds = grace});
}

static void list_run(void *id G_GNUC_UNUSED, void *item, void *join)
{
    const Life *life = item;
    g_autoptr(Ad) ad = ad_new(NULL);

    ad_set_int(ad, FIELD(Run), life->id);
    if (life->state != LIFE_VOIDED)
        message_add(join, ad);
}

void runs_list(const Runs *runs, Message *join)
{
    g_hash_table_foreach(runs->table, list_run, join);
}

char *runs_tail_path(const Runs *runs, const Message *request, const Login **login)
{
    int64_t id = run_id(request->head);
    const Life *life = g_hash_table_lookup(runs->table, &id);

    *login = life && life->stay ? life->stay->login : NULL;
    return life ? life_output_path(life, (int)ad_get_int(request->head, FIELD(File), STDOUT_FILENO)) : NULL;
}

static gboolean is_busy(void *id G_GNUC_UNUSED, void *life, void *data G_GNUC_UNUSED)
{
    return ((const Life *)life)->state != LIFE_ENDED;
}

bool runs_are_busy(const Runs *runs)
{
    return g_hash_table_find(runs->table, is_busy, NULL);
}

bool runs_are_empty(const Runs *runs)
{
    return g_hash_table_size(runs->table) == 0;
}

static void export_run(void *id G_GNUC_UNUSED, void *item, void *reports)
{
    const Life *life = item;

    if (life->state != LIFE_ENDED)
        return;
    if (life->started)
        g_ptr_array_add(reports, life->started);
    g_ptr_array_add(reports, life->ended);
}

GPtrArray *runs_export(const Runs *runs)
{
    GPtrArray *reports = g_ptr_array_new();

    g_hash_table_foreach(runs->table, export_run, reports);
    return reports;
}

static Message *copy_report(const Message *report)
{
    Message *copy = message_new(report->type);

    ad_update(copy->head, report->head);
    return copy;
}

void runs_import(Runs *runs, const GPtrArray *reports)
{
    for (guint i = 0; i < reports->len; i++) {
        const Message *report = reports->pdata[i];
        const Message *before = i > 0 ? reports->pdata[i - 1] : NULL;
        int64_t id = run_id(report->head);
        if (report->type != MSG_ENDED || g_hash_table_contains(runs->table, &id))
            continue;
        Life *life = find_or_add(runs, id);
        life->state = LIFE_ENDED;
        life->ended = copy_report(report);
        if (before && before->type == MSG_STARTED)
            life->started = copy_report(before);
    }
}
