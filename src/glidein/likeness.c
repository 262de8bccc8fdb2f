#include "glidein/likeness.h"
#include "base/log.h"
#include "classad/parse.h"
#include "glidein/script.h"
#include "glidein/slurm.h"
#include "glidein/subprocess.h"

enum { GUESS_SECONDS = 60 };

struct WorkerLikeness {
    struct event_base *loop;
    Sched *sched;
    const GlideinKind *kind;
    SchedProspect *prospect;
    Subprocess *guess;
    char *problem;
};

WorkerLikeness *likeness_new(struct event_base *loop, Sched *sched, const GlideinKind *kind)
{
    return g_memdup2(&(WorkerLikeness){.loop = loop, .sched = sched, .kind = kind}, sizeof(WorkerLikeness));
}

void likeness_free(WorkerLikeness *likeness)
{
    if (likeness->prospect)
        sched_remove_prospect(likeness->sched, likeness->prospect);
    g_clear_pointer(&likeness->guess, subprocess_abandon);
    g_free(likeness->problem);
    g_free(likeness);
}

void likeness_learn(WorkerLikeness *likeness, const Ad *worker)
{
    g_autoptr(Ad) model = glidein_kind_model(likeness->kind, worker);
    SchedProspect *former = likeness->prospect;

    likeness->prospect = sched_add_prospect(likeness->sched, model, (unsigned)likeness->kind->most);
    if (former)
        sched_remove_prospect(likeness->sched, former);
    g_clear_pointer(&likeness->guess, subprocess_abandon);
    g_clear_pointer(&likeness->problem, g_free);
}

static void on_guessed(void *owner, const SubprocessResult *result)
{
    WorkerLikeness *likeness = owner;
    g_autoptr(GError) error = NULL;
    g_autoptr(Ad) ad = result->failure ? NULL : ad_parse_long(result->output, "the worker's ad", &error);

    likeness->guess = NULL;
    if (ad) {
        likeness_learn(likeness, ad);
        return;
    }
    g_free(likeness->problem);
    likeness->problem = g_strconcat("its workers could not start (mend that, then run `kuntur reconfig`): ",
                                    error ? error->message : result->failure, NULL);
    log_warning("glide-in %s: %s", likeness->kind->name, likeness->problem);
}

static GStrv with_number(GStrv environment, const char *variable, int64_t value)
{
    g_autofree char *text = g_strdup_printf("%" G_GINT64_FORMAT, value);

    return g_environ_setenv(environment, variable, text, TRUE);
}

static GStrv worker_environment(const GlideinKind *kind, const char *domain)
{
    GStrv environment = g_environ_setenv(slurm_environment(), "_CONDOR_FILESYSTEM_DOMAIN", domain, TRUE);

    environment = with_number(environment, "_CONDOR_NUM_CPUS", kind->cpus);
    environment = with_number(environment, "_CONDOR_MEMORY", kind->memory);
    return with_number(environment, "_CONDOR_MACHINE_RESOURCE_GPUs", slurm_gpus_asked(kind));
}

void likeness_guess(WorkerLikeness *likeness, const char *domain)
{
    g_auto(GStrv) environment = worker_environment(likeness->kind, domain);
    char *command[] = {(char *)script_program(), (char *)"glidein", (char *)"describe", NULL};

    g_clear_pointer(&likeness->guess, subprocess_abandon);
    likeness->guess = subprocess_start(likeness->loop, &(SubprocessOrder){command, environment, NULL, GUESS_SECONDS},
                                       on_guessed, likeness);
}

SchedProspect *likeness_prospect(const WorkerLikeness *likeness)
{
    return likeness->prospect;
}

const char *likeness_problem(const WorkerLikeness *likeness)
{
    return likeness->problem;
}
