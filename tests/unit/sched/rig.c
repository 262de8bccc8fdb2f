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

Config *config_of(const char *settings)
{
    g_autofree char *text = g_strconcat("UID_DOMAIN = lab\n", settings, NULL);
    g_autoptr(GError) error = NULL;
    Config *config = config_from_text(READER_SERVER, text, &error);

    g_assert_no_error(error);
    return config;
}

Rig *rig_new(const char *settings)
{
    Rig *rig = g_new(Rig, 1);

    *rig = (Rig){
        .config = config_of(settings),
        .now = EPOCH,
        .machines = g_ptr_array_new_with_free_func(free_machine),
        .jobs = g_ptr_array_new_with_free_func(free_job),
        .records = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_bytes_unref),
        .submissions = g_array_new(FALSE, FALSE, sizeof(SchedSubmission)),
        .trace = g_string_new(NULL),
    };
    rig->groups = config_list(rig->config, "GROUP_NAMES");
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
    g_array_unref(rig->submissions);
    g_string_free(rig->trace, TRUE);
    g_free(rig);
}

void rig_reconfigure(Rig *rig, const char *settings)
{
    config_free(rig->config);
    rig->config = config_of(settings);
    rig->groups = config_list(rig->config, "GROUP_NAMES");
    sched_set_policy(rig->sched, policy_new(rig->config));
}

double rig_sleep_time(const Rig *rig)
{
    return sched_wake_time(rig->sched) - rig->now;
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

Resources rig_free_on(const Machine *machine)
{
    g_autoptr(Ad) slot = ad_new(machine->ad);

    sched_describe_machine(machine->handle, slot);
    return resources_of_slot(slot);
}

static void enqueue(Rig *rig, Job *job)
{
    job->handle = sched_add_job(rig->sched, job->id, job->ad, job);
    job->state = WAITING;
}

static Job *admit(Rig *rig, const GPtrArray *ads)
{
    g_autoptr(GError) error = NULL;

    if (!sched_admit(rig->sched, ads, &error)) {
        g_string_assign(rig->trace, error->message);
        return NULL;
    }
    for (guint proc = 0; proc < ads->len; proc++) {
        Job *job = g_new(Job, 1);
        *job = (Job){.id = {rig->clusters, (int32_t)proc}, .ad = ad_ref(ads->pdata[proc]), .submit_time = rig->now};
        g_ptr_array_add(rig->jobs, job);
        enqueue(rig, job);
    }
    return rig->jobs->pdata[rig->jobs->len - ads->len];
}

Job *rig_submit_each(Rig *rig, const char *user, const char *attributes, const char *const *own)
{
    g_autoptr(Ad) cluster = ad_new(NULL);
    g_autoptr(GPtrArray) ads = g_ptr_array_new_with_free_func((GDestroyNotify)ad_unref);

    ad_set_int(cluster, ATTR(ClusterId), ++rig->clusters);
    ad_set_string(cluster, ATTR(Owner), user);
    set_attributes(cluster, "RequestCpus = 1; RequestMemory = 128; RequestDisk = 1024; JobPrio = 0; Rank = 0.0;"
                            "Requirements = (TARGET.Disk >= RequestDisk) && (TARGET.Memory >= RequestMemory)");
    set_attributes(cluster, attributes);
    for (int32_t proc = 0; own[proc]; proc++) {
        Ad *ad = ad_new(cluster);
        ad_set_int(ad, ATTR(ProcId), proc);
        set_attributes(ad, own[proc]);
        g_ptr_array_add(ads, ad);
    }
    return admit(rig, ads);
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
    if (job->state == RUNNING)
        sched_end_job(rig->sched, g_steal_pointer(&job->handle), rig->now);
    else
        sched_remove_job(rig->sched, g_steal_pointer(&job->handle));
    job->state = GONE;
    job->evicted = false;
    job->machine = NULL;
}

void rig_requeue(Rig *rig, Job *job)
{
    rig_remove(rig, job);
    enqueue(rig, job);
}

void rig_hold(Rig *rig, Job *job)
{
    rig_remove(rig, job);
    job->handle = sched_add_held_job(rig->sched, job->id, job->ad, job);
    job->state = HELD;
}

void rig_end(Rig *rig, const char *ids)
{
    g_autoptr(GArray) selectors = job_ids_parse(ids, NULL);

    for (guint i = 0; i < rig->jobs->len; i++) {
        Job *job = rig->jobs->pdata[i];
        for (guint j = 0; j < selectors->len; j++) {
            if (job->state == RUNNING && job_id_selects(g_array_index(selectors, JobId, j), job->id))
                rig_remove(rig, job);
        }
    }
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
    job->start_time = rig->now;
    ad_set_real(job->ad, ATTR(JobCurrentStartDate), rig->now);
    sched_provision_job(job->handle, job->ad);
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

static gboolean append_share(void *submitter, void *jobs, void *trace)
{
    g_string_append_printf(trace, "%.*s:%d ", (int)strcspn(submitter, "@"), (char *)submitter, GPOINTER_TO_INT(jobs));
    return FALSE;
}

const char *rig_shares(Rig *rig)
{
    g_autoptr(GTree) shares = g_tree_new((GCompareFunc)strcmp);

    rig_starts(rig);
    for (guint i = 0; i < rig->jobs->len; i++) {
        const Job *job = rig->jobs->pdata[i];
        char *submitter = job->state == RUNNING ? (char *)sched_job_submitter(job->handle) : NULL;
        if (submitter)
            g_tree_insert(shares, submitter, GINT_TO_POINTER(GPOINTER_TO_INT(g_tree_lookup(shares, submitter)) + 1));
    }
    g_tree_foreach(shares, append_share, g_string_truncate(rig->trace, 0));
    return g_strchomp(rig->trace->str);
}

const char *rig_evictions(Rig *rig)
{
    g_string_truncate(rig->trace, 0);
    for (SchedEviction eviction; sched_next_eviction(rig->sched, &eviction);) {
        Job *job = eviction.job;
        g_assert_true(job->state == RUNNING && !job->evicted);
        assert_like(eviction.reason, "Preempted for job *");
        job->evicted = true;
        g_string_append_printf(rig->trace, "%d.%d ", job->id.cluster, job->id.proc);
    }
    return g_strchomp(rig->trace->str);
}

void rig_vacate(Rig *rig)
{
    for (guint i = 0; i < rig->jobs->len; i++) {
        Job *job = rig->jobs->pdata[i];
        if (job->evicted)
            rig_requeue(rig, job);
    }
}

const char *rig_why(Rig *rig, const char *id)
{
    SchedWhy why = sched_why(rig->sched, rig_job(rig, id)->handle);

    g_string_printf(rig->trace, "%s: %s", wait_reason_word(why.reason), why.message);
    g_test_message("%s %s", id, rig->trace->str);
    return rig->trace->str;
}

const char *rig_warnings(Rig *rig)
{
    g_string_truncate(rig->trace, 0);
    for (char *warning; (warning = sched_next_warning(rig->sched)); g_free(warning))
        g_string_append_printf(rig->trace, "%s\n", warning);
    return g_strchomp(rig->trace->str);
}

void rig_change(Rig *rig, const char *user, SubmitterChange change, double value)
{
    g_assert_true(sched_change_submitter(rig->sched, user, change, value, NULL));
}

const char *as_pattern(const char *text, const char *pattern)
{
    return g_pattern_match_simple(pattern, text) ? pattern : text;
}

static void save_submissions(Rig *rig)
{
    g_autoptr(GArray) submissions = sched_take_submissions(rig->sched);

    for (guint i = 0; i < submissions->len; i++) {
        SchedSubmission submission = g_array_index(submissions, SchedSubmission, i);
        submission.submitter = g_intern_string(submission.submitter);
        g_array_append_val(rig->submissions, submission);
    }
    while (rig->submissions->len > 0 &&
           g_array_index(rig->submissions, SchedSubmission, 0).time <= sched_submissions_expiry(rig->sched))
        g_array_remove_index(rig->submissions, 0);
}

unsigned rig_save(Rig *rig)
{
    g_autoptr(GPtrArray) records = sched_take_changed_submitters(rig->sched);

    for (guint i = 0; i < records->len; i++) {
        const Ad *record = records->pdata[i];
        g_hash_table_insert(rig->records, ad_eval_string(record, ATTR(Name)),
                            g_string_free_to_bytes(ad_pack_onto(g_string_new(NULL), record)));
    }
    save_submissions(rig);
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
    for (guint i = 0; i < rig->submissions->len; i++)
        sched_restore_submission(rig->sched, &g_array_index(rig->submissions, SchedSubmission, i));
    for (guint i = 0; i < rig->jobs->len; i++) {
        Job *job = rig->jobs->pdata[i];
        job->evicted = false;
        if (job->state == WAITING)
            enqueue(rig, job);
        else if (job->state == HELD)
            job->handle = sched_add_held_job(rig->sched, job->id, job->ad, job);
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

Ad *description_of(const GPtrArray *ads, const char *user)
{
    for (guint i = 0; i < ads->len; i++) {
        const char *name = ad_get_string(ads->pdata[i], ATTR(Name), "");
        if (g_str_has_prefix(name, user) && (!name[strlen(user)] || g_str_equal(name + strlen(user), "@lab")))
            return ads->pdata[i];
    }
    g_error("there is no submitter %s", user);
}

Ad *rig_describe(Rig *rig, const char *user)
{
    g_autoptr(GPtrArray) ads = sched_describe_submitters(rig->sched);

    return ad_ref(description_of(ads, user));
}

const char *rig_show(Rig *rig, const char *user, const char *attribute)
{
    g_autoptr(Ad) ad = rig_describe(rig, user);
    g_auto(Value) value = ad_eval(ad, name_intern(attribute));

    value_print_bare(g_string_truncate(rig->trace, 0), &value);
    return rig->trace->str;
}

double rig_number(Rig *rig, const char *user, const char *attribute)
{
    g_autoptr(Ad) ad = rig_describe(rig, user);

    return ad_get_real(ad, name_intern(attribute), -1);
}
