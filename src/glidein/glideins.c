#include "glidein/glideins.h"
#include "base/clock.h"
#include "base/home.h"
#include "base/log.h"
#include "glidein/likeness.h"
#include "glidein/postmortem.h"
#include "glidein/report.h"
#include "glidein/script.h"
#include "glidein/subprocess.h"
#include "job/attr.h"
#include "store/load.h"

enum {
    COMMAND_SECONDS = 120, /* Slurm's commands give up by themselves well within this */
    FORECAST_SHARE = 20,   /* forecasts take at most one part in this many of the server's time */
    MOST_KINDS = 100,
};

struct Glideins {
    struct event_base *loop;
    Sched *sched;
    const GlideinHost *host;
    void *owner;
    Planner *planner; /* each squad's owner is its WorkerLikeness */
    struct event *tick;
    double forecast_time;

    Step step;           /* the one under way */
    char *script;        /* for sbatch, while its allocation awaits the commit */
    Subprocess *command; /* NULL until then */
};

/* Allocations */

static void store_allocation(void *owner, const Allocation *allocation)
{
    Glideins *glideins = owner;
    g_autoptr(Ad) record = ad_new(NULL);

    ad_set_string(record, ATTR(Name), allocation->name);
    ad_set_int(record, name_intern("SlurmJob"), allocation->id);
    if (allocation->squad)
        ad_set_string(record, name_intern(PROSPECT_ATTRIBUTE), allocation->squad->kind->name);
    if (allocation->token)
        ad_set_string(record, name_intern("Token"), allocation->token);
    batch_put_record(glideins->host->batch(glideins->owner), RECORD_ALLOCATION, allocation->name, record);
}

static char *on_allocation_ended(void *owner, const Allocation *allocation, bool failed)
{
    Glideins *glideins = owner;
    char *cause = failed ? postmortem_examine(allocation) : NULL;

    if (failed)
        log_warning("glide-in %s: %s", allocation->squad->kind->name, cause);
    else
        postmortem_discard(allocation);
    batch_drop_record(glideins->host->batch(glideins->owner), RECORD_ALLOCATION, allocation->name);
    /* One that squeue has forgotten may have ended as NODE_FAIL while the server was away. */
    bool is_dead = allocation->phase == SLURM_OVER || allocation->phase == SLURM_FAILED;
    glideins->host->dismiss(glideins->owner, allocation->name, allocation->token, is_dead);
    return cause;
}

static void see_workers(Glideins *glideins)
{
    const GPtrArray *allocations = planner_allocations(glideins->planner);

    planner_set_time(glideins->planner, clock_boot());
    for (guint i = 0; i < allocations->len; i++) {
        Allocation *allocation = allocations->pdata[i];
        const Ad *ad = NULL;
        WorkerPresence presence = glideins->host->find_worker(glideins->owner, allocation->name, &ad);
        if (planner_see_worker(glideins->planner, allocation, presence) && allocation->squad)
            likeness_learn(allocation->squad->owner, ad);
    }
}

/* Slurm's commands */

static void take_submission(Glideins *glideins, const SubprocessResult *result)
{
    Allocation *allocation = glideins->step.allocation;
    int64_t id = slurm_read_id(result->output);
    const char *failure = result->failure ? result->failure : "sbatch printed no job id";

    if (id) {
        log_info("%s is Slurm job %" G_GINT64_FORMAT, allocation->name, id);
        planner_submitted(glideins->planner, allocation, id);
        return;
    }
    log_warning("%s: %s", allocation->name, failure);
    planner_refused(glideins->planner, allocation, failure,
                    !result->failure || result->was_killed || slurm_is_unsure(failure));
}

static void take_listing(Glideins *glideins, const SubprocessResult *result)
{
    g_autoptr(GArray) jobs = result->failure ? NULL : slurm_read_jobs(result->output);
    const char *failure = jobs || result->failure ? result->failure : "squeue printed no list of jobs";

    if (failure && !planner_trouble(glideins->planner))
        log_warning("%s", failure);
    planner_listed(glideins->planner, jobs, failure);
}

static void take_next_step(Glideins *glideins);

static void on_command_done(void *owner, const SubprocessResult *result)
{
    Glideins *glideins = owner;

    glideins->command = NULL;
    see_workers(glideins);
    if (glideins->step.kind == STEP_SUBMIT)
        take_submission(glideins, result);
    else if (glideins->step.kind == STEP_LIST)
        take_listing(glideins, result);
    else
        planner_cancelled(glideins->planner, result->failure);
    if (glideins->step.kind == STEP_CANCEL && result->failure)
        log_warning("%s", result->failure);
    take_next_step(glideins);
}

/* Takes over the command. */
static void run_command(Glideins *glideins, GStrv command, const char *input)
{
    g_auto(GStrv) environment = slurm_environment();
    SubprocessOrder order = {command, environment, input, COMMAND_SECONDS};

    glideins->command = subprocess_start(glideins->loop, &order, on_command_done, glideins);
    g_strfreev(command);
}

/* The allocation and its token are on disk before sbatch runs, so no crash can leave Slurm with an unknown job. */
static bool prepare_submission(Glideins *glideins, Allocation *allocation, GError **error)
{
    g_autofree char *folder = postmortem_folder();
    g_autofree char *log = postmortem_log(allocation);

    if (g_mkdir_with_parents(folder, 0700) < 0)
        return fail_errno(error, "cannot create %s", folder);

    g_autofree char *token = glideins->host->issue_token(glideins->owner, allocation->name, &allocation->token, error);
    if (*error)
        return false;
    glideins->script =
        script_write(allocation->squad->kind,
                     &(ScriptSetting){allocation->name, glideins->host->domain(glideins->owner), log, token});
    store_allocation(glideins, allocation);
    glideins->host->await_commit(glideins->owner);
    return true;
}

void glideins_on_commit(Glideins *glideins)
{
    const Allocation *allocation = glideins->step.allocation;
    g_autofree char *script = g_steal_pointer(&glideins->script);
    g_autofree char *folder = postmortem_folder();

    if (allocation->squad)
        run_command(glideins, slurm_submit_command(allocation->squad->kind, allocation->name, folder), script);
    else
        on_command_done(glideins, &(SubprocessResult){"", "its glide-in was removed meanwhile", false});
}

static void take_next_step(Glideins *glideins)
{
    Step step = glideins->step = planner_next(glideins->planner);
    g_autoptr(GError) error = NULL;

    if (step.kind != STEP_CANCEL)
        glideins->host->cancelled(glideins->owner);
    if (step.kind == STEP_LIST)
        run_command(glideins, slurm_list_command(), NULL);
    else if (step.kind == STEP_CANCEL || step.kind == STEP_WITHDRAW)
        run_command(glideins, slurm_cancel_command(step.ids, step.kind == STEP_WITHDRAW), NULL);
    else if (step.kind == STEP_SUBMIT && !prepare_submission(glideins, step.allocation, &error))
        on_command_done(glideins, &(SubprocessResult){"", error->message, false});
}

/* Each second */

static void forecast(Glideins *glideins)
{
    const GPtrArray *squads = planner_squads(glideins->planner);
    SchedDemand demands[MOST_KINDS];
    Squad *asking[MOST_KINDS];
    double start = clock_boot();
    guint count = 0;

    for (guint i = 0; i < squads->len && count < MOST_KINDS; i++) {
        asking[count] = squads->pdata[i];
        demands[count].prospect = likeness_prospect(asking[count]->owner);
        planner_ask(glideins->planner, asking[count], &demands[count]);
        count += demands[count].prospect != NULL;
    }
    sched_set_time(glideins->sched, clock_wall());
    sched_forecast(glideins->sched, demands, count);
    for (guint i = 0; i < count; i++)
        planner_answer(glideins->planner, asking[i], &demands[i]);
    glideins->forecast_time = start + FORECAST_SHARE * (clock_boot() - start);
}

static Ad *describe_squad(const Glideins *glideins, const Squad *squad)
{
    SchedProspect *prospect = likeness_prospect(squad->owner);
    Ad *report = report_squad(glideins->planner, squad, likeness_problem(squad->owner), clock_boot());

    if (prospect)
        ad_set_real(report, name_intern("Weight"), sched_prospect_weight(prospect));
    return report;
}

static void tell_news(void *item, void *data)
{
    const Squad *squad = item;
    const Glideins *glideins = data;
    g_autoptr(Ad) report = describe_squad(glideins, squad);
    g_autofree char *news = report_in_words(report);

    if (likeness_prospect(squad->owner))
        sched_set_prospect_news(glideins->sched, likeness_prospect(squad->owner), news);
}

static void tell_all_news(Glideins *glideins)
{
    g_ptr_array_foreach((GPtrArray *)planner_squads(glideins->planner), tell_news, glideins);
}

static void on_tick(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data)
{
    Glideins *glideins = data;

    see_workers(glideins);
    if (clock_boot() >= glideins->forecast_time)
        forecast(glideins);
    if (glideins->step.kind == STEP_NONE)
        take_next_step(glideins);
    tell_all_news(glideins);
    if (!planner_is_at_rest(glideins->planner))
        timer_set(glideins->tick, 1);
}

void glideins_refresh(Glideins *glideins)
{
    see_workers(glideins);
    tell_all_news(glideins);
}

/* Kinds */

static Squad *find_squad(const Glideins *glideins, const char *name)
{
    const GPtrArray *squads = planner_squads(glideins->planner);

    for (guint i = 0; i < squads->len; i++) {
        if (g_ascii_strcasecmp(((const Squad *)squads->pdata[i])->kind->name, name) == 0)
            return squads->pdata[i];
    }
    return NULL;
}

static void add_squad(Glideins *glideins, GlideinKind *kind)
{
    WorkerLikeness *likeness = likeness_new(glideins->loop, glideins->sched, kind);

    planner_add_squad(glideins->planner, kind, likeness);
    likeness_guess(likeness, glideins->host->domain(glideins->owner));
    timer_set(glideins->tick, 0);
}

bool glideins_add(Glideins *glideins, const Ad *definition, GStrvBuilder *warnings, GError **error)
{
    g_autoptr(GlideinKind) kind = glidein_kind_read(definition, error);
    g_autofree char *sbatch = g_find_program_in_path("sbatch");

    if (!kind || !slurm_check_arguments(kind, warnings, error))
        return false;
    if (find_squad(glideins, kind->name))
        return fail(error, "there is a glide-in named %s already; remove it first, or choose another name", kind->name);
    if (planner_squads(glideins->planner)->len >= MOST_KINDS)
        return fail(error, "a pool can have at most %d kinds of glide-in; remove one first", MOST_KINDS);
    if (!sbatch)
        g_strv_builder_add(warnings, "sbatch is not on the server's PATH; install Slurm's commands, or start the "
                                     "server with a PATH that has them");

    g_autoptr(Ad) record = glidein_kind_write(kind);
    batch_put_record(glideins->host->batch(glideins->owner), RECORD_GLIDEIN, kind->name, record);
    add_squad(glideins, g_steal_pointer(&kind));
    return true;
}

bool glideins_remove(Glideins *glideins, const char *name, GError **error)
{
    Squad *squad = find_squad(glideins, name);

    if (!squad)
        return fail(error, "there is no glide-in named \"%.80s\"; `kuntur glidein list` shows those that are", name);
    batch_drop_record(glideins->host->batch(glideins->owner), RECORD_GLIDEIN, squad->kind->name);
    likeness_free(squad->owner);
    planner_remove_squad(glideins->planner, squad);
    timer_set(glideins->tick, 0);
    return true;
}

GPtrArray *glideins_describe(Glideins *glideins)
{
    const GPtrArray *squads = planner_squads(glideins->planner);
    GPtrArray *ads = g_ptr_array_new_with_free_func((GDestroyNotify)ad_unref);

    glideins_refresh(glideins); /* so that the list and `why` agree */
    for (guint i = 0; i < squads->len; i++)
        g_ptr_array_add(ads, describe_squad(glideins, squads->pdata[i]));
    return ads;
}

void glideins_on_reconfig(Glideins *glideins)
{
    const GPtrArray *squads = planner_squads(glideins->planner);

    for (guint i = 0; i < squads->len; i++)
        likeness_guess(((Squad *)squads->pdata[i])->owner, glideins->host->domain(glideins->owner));
}

/* From start to stop */

/* A pool is known by where it lives, so a new one in the same home clears up after one that was deleted. */
static char *name_prefix(void)
{
    g_autofree char *place = g_strconcat(g_get_host_name(), ":", home_directory(), NULL);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, place, -1);

    return g_strdup_printf("kuntur-%.8s-", digest);
}

Glideins *glideins_new(struct event_base *loop, Sched *sched, const GlideinHost *host, void *owner)
{
    static const PlannerHandlers handlers = {store_allocation, on_allocation_ended};
    g_autofree char *prefix = name_prefix();
    Glideins *glideins = g_new(Glideins, 1);

    *glideins = (Glideins){loop,
                           sched,
                           host,
                           owner,
                           planner_new(prefix, g_rand_new(), &handlers, glideins),
                           .tick = evtimer_new(loop, on_tick, glideins)};
    planner_set_time(glideins->planner, clock_boot());
    return glideins;
}

void glideins_free(Glideins *glideins)
{
    const GPtrArray *squads = planner_squads(glideins->planner);

    for (guint i = 0; i < squads->len; i++)
        likeness_free(((Squad *)squads->pdata[i])->owner);
    g_clear_pointer(&glideins->command, subprocess_abandon);
    g_free(glideins->script);
    event_free(glideins->tick);
    planner_free(glideins->planner);
    g_free(glideins);
}

static void load_kind(const Ad *record, void *glideins)
{
    g_autoptr(GError) error = NULL;
    GlideinKind *kind = glidein_kind_read(record, &error);

    if (kind)
        add_squad(glideins, kind);
    else
        log_warning("a stored glide-in is left out: %s", error->message);
}

static void load_allocation(const Ad *record, void *data)
{
    Glideins *glideins = data;
    Squad *squad = find_squad(glideins, ad_get_string(record, name_intern(PROSPECT_ATTRIBUTE), ""));
    Allocation *allocation = planner_restore(glideins->planner, squad, ad_get_string(record, ATTR(Name), ""),
                                             ad_get_int(record, name_intern("SlurmJob"), 0));

    allocation->token = ad_eval_string(record, name_intern("Token"));
    timer_set(glideins->tick, 0);
}

bool glideins_load(Glideins *glideins, Store *store, GError **error)
{
    return store_load_records(store, RECORD_GLIDEIN, load_kind, glideins, error) &&
           store_load_records(store, RECORD_ALLOCATION, load_allocation, glideins, error);
}
