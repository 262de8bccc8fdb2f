#include "rig.h"
#include "classad/pack.h"
#include "classad/print.h"
#include "job/attr.h"

static void set_attributes(Ad *ad, const char *text)
{
    g_auto(GStrv) assignments = g_strsplit(text, ";", -1);

    for (char **assignment = assignments; *assignment; assignment++) {
        g_auto(GStrv) sides = g_strsplit(g_strstrip(*assignment), "=", 2);
        g_autoptr(GError) error = NULL;
        if (!sides[0])
            continue;
        Expr *expr = expr_parse(sides[1], SYNTAX_OLD, &error);
        g_assert_no_error(error);
        ad_set(ad, name_intern(g_strstrip(sides[0])), expr);
    }
}

Ad *ad_from_text(const char *text)
{
    Ad *ad = ad_new(NULL);

    set_attributes(ad, text);
    return ad;
}

static void free_machine(void *data)
{
    Machine *machine = data;

    g_free(machine->name);
    ad_unref(machine->ad);
    g_free(machine);
}

static void free_job(void *data)
{
    Job *job = data;

    ad_unref(job->ad);
    g_free(job);
}

Rig *rig_new(const char *settings)
{
    g_autofree char *text = g_strconcat("UID_DOMAIN = lab\n", settings, NULL);
    g_autoptr(GError) error = NULL;
    Rig *rig = g_new(Rig, 1);

    *rig = (Rig){
        .config = config_from_text(READER_SERVER, text, &error),
        .now = EPOCH,
        .machines = g_ptr_array_new_with_free_func(free_machine),
        .jobs = g_ptr_array_new_with_free_func(free_job),
        .records = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_bytes_unref),
        .trace = g_string_new(NULL),
    };
    g_assert_no_error(error);
    rig->sched = sched_new(policy_new(rig->config), rig->now);
    return rig;
}

void rig_free(Rig *rig)
{
    sched_free(rig->sched);
    config_free(rig->config);
    g_ptr_array_unref(rig->machines);
    g_ptr_array_unref(rig->jobs);
    g_hash_table_unref(rig->records);
    g_string_free(rig->trace, TRUE);
    g_free(rig);
}

void rig_pass(Rig *rig, double seconds)
{
    rig->now += seconds;
    sched_set_time(rig->sched, rig->now);
}

Machine *rig_add_machine(Rig *rig, const char *name, const char *attributes)
{
    Machine *machine = g_new(Machine, 1);

    *machine = (Machine){.name = g_strdup(name), .ad = ad_new(NULL)};
    set_attributes(machine->ad,
                   "Cpus = 1; Memory = 64000; Disk = 1000000; Start = true; Requirements = START; Rank = 0.0");
    set_attributes(machine->ad, attributes);
    ad_set_string(machine->ad, ATTR(Machine), name);
    ad_set_int(machine->ad, ATTR(TotalCpus), ad_get_int(machine->ad, ATTR(Cpus), 0));
    ad_set_int(machine->ad, ATTR(TotalMemory), ad_get_int(machine->ad, ATTR(Memory), 0));
    machine->handle = sched_add_machine(rig->sched, machine->ad, machine);
    g_ptr_array_add(rig->machines, machine);
    return machine;
}

void rig_remove_machine(Rig *rig, Machine *machine)
{
    sched_remove_machine(rig->sched, g_steal_pointer(&machine->handle));
    for (guint i = 0; i < rig->jobs->len; i++) {
        Job *job = rig->jobs->pdata[i];
        if (job->machine == machine)
            job->machine = NULL;
    }
}

static void enqueue(Rig *rig, Job *job)
{
    job->handle = sched_add_job(rig->sched, job->id, job->ad, job);
    job->state = WAITING;
}

Job *rig_submit_each(Rig *rig, const char *user, const char *attributes, const char *const *own)
{
    g_autoptr(Ad) cluster = ad_new(NULL);
    guint first = rig->jobs->len;

    ad_set_int(cluster, ATTR(ClusterId), ++rig->clusters);
    ad_set_string(cluster, ATTR(Owner), user);
    set_attributes(cluster, "RequestCpus = 1; RequestMemory = 128; RequestDisk = 1024; JobPrio = 0; Rank = 0.0;"
                            "Requirements = (TARGET.Disk >= RequestDisk) && (TARGET.Memory >= RequestMemory)");
    set_attributes(cluster, attributes);
    for (int32_t proc = 0; own[proc]; proc++) {
        Job *job = g_new(Job, 1);
        *job = (Job){.id = {rig->clusters, proc}, .ad = ad_new(cluster)};
        ad_set_int(job->ad, ATTR(ProcId), proc);
        set_attributes(job->ad, own[proc]);
        g_ptr_array_add(rig->jobs, job);
        enqueue(rig, job);
    }
    return rig->jobs->pdata[first];
}

Job *rig_submit(Rig *rig, const char *user, int count, const char *attributes)
{
    g_autofree const char **own = g_new0(const char *, count + 1);

    for (int i = 0; i < count; i++)
        own[i] = "";
    return rig_submit_each(rig, user, attributes, own);
}

Job *rig_job(const Rig *rig, const char *id)
{
    JobId wanted;

    g_assert_true(job_id_parse(id, &wanted));
    for (guint i = 0; i < rig->jobs->len; i++) {
        Job *job = rig->jobs->pdata[i];
        if (job_id_compare(job->id, wanted) == 0)
            return job;
    }
    g_error("there is no job %s", id);
}

void rig_remove(Rig *rig, Job *job)
{
    sched_remove_job(rig->sched, g_steal_pointer(&job->handle));
    job->state = GONE;
    job->machine = NULL;
}

void rig_requeue(Rig *rig, Job *job)
{
    rig_remove(rig, job);
    enqueue(rig, job);
}

Job *rig_start(Rig *rig)
{
    SchedStart start;

    if (!sched_next_start(rig->sched, &start))
        return NULL;

    Job *job = start.job;
    g_assert_cmpint(job->state, ==, WAITING);
    job->state = RUNNING;
    job->machine = start.machine;
    job->grant = start.grant;
    return job;
}

const char *rig_starts(Rig *rig)
{
    g_string_truncate(rig->trace, 0);
    for (const Job *job; (job = rig_start(rig));)
        g_string_append_printf(rig->trace, "%d.%d@%s ", job->id.cluster, job->id.proc, job->machine->name);
    return g_strchomp(rig->trace->str);
}

const char *rig_turns(Rig *rig)
{
    g_string_truncate(rig->trace, 0);
    for (const Job *job; (job = rig_start(rig));) {
        const char *submitter = sched_job_submitter(job->handle);
        g_string_append_printf(rig->trace, "%.*s ", (int)strcspn(submitter, "@"), submitter);
    }
    return g_strchomp(rig->trace->str);
}

unsigned rig_save(Rig *rig)
{
    g_autoptr(GPtrArray) records = sched_take_changed_submitters(rig->sched);

    for (guint i = 0; i < records->len; i++) {
        const Ad *record = records->pdata[i];
        g_hash_table_insert(rig->records, ad_eval_string(record, ATTR(Name)), ad_to_bytes(record));
    }
    return records->len;
}

static void restore_submitter(void *name G_GNUC_UNUSED, void *bytes, void *sched)
{
    g_autoptr(Ad) record = ad_from_bytes(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), NULL, NULL);

    sched_restore_submitter(sched, record);
}

void rig_restart(Rig *rig, double away)
{
    rig_save(rig);
    sched_free(rig->sched);
    rig->now += away;
    rig->sched = sched_new(policy_new(rig->config), rig->now);
    g_hash_table_foreach(rig->records, restore_submitter, rig->sched);
    for (guint i = 0; i < rig->jobs->len; i++) {
        Job *job = rig->jobs->pdata[i];
        if (job->state == WAITING)
            enqueue(rig, job);
        else if (job->state == RUNNING)
            job->handle = sched_add_running_job(rig->sched, job->id, job->ad, &job->grant, job);
    }
    for (guint i = 0; i < rig->machines->len; i++) {
        Machine *machine = rig->machines->pdata[i];
        if (machine->handle)
            machine->handle = sched_add_machine(rig->sched, machine->ad, machine);
    }
    for (guint i = 0; i < rig->jobs->len; i++) {
        const Job *job = rig->jobs->pdata[i];
        if (job->machine)
            sched_place_job(rig->sched, job->handle, job->machine->handle);
    }
}

static Ad *describe(Rig *rig, const char *user)
{
    g_autoptr(GPtrArray) ads = sched_describe_submitters(rig->sched);
    g_autofree char *name = g_strconcat(user, "@lab", NULL);

    for (guint i = 0; i < ads->len; i++) {
        if (g_str_equal(ad_get_string(ads->pdata[i], ATTR(Name), ""), name))
            return ad_ref(ads->pdata[i]);
    }
    g_error("there is no submitter %s", name);
}

const char *rig_show(Rig *rig, const char *user, const char *attribute)
{
    g_autoptr(Ad) ad = describe(rig, user);
    g_auto(Value) value = ad_eval(ad, name_intern(attribute));

    value_print_bare(g_string_truncate(rig->trace, 0), &value);
    return rig->trace->str;
}

double rig_number(Rig *rig, const char *user, const char *attribute)
{
    g_autoptr(Ad) ad = describe(rig, user);

    return ad_get_real(ad, name_intern(attribute), -1);
}
