#include "server/herald.h"
#include "base/clock.h"
#include "classad/eval.h"
#include "job/attr.h"
#include "server/mail.h"
#include "server/user_files.h"

/* A job's own log, and that of the DAG of which it is a node. Each is NULL if there is none, and so is the first if
 * they are one file. */
typedef struct {
    char *own, *nodes;
} LogPaths;

static char *log_path(const Ad *job, Name attribute)
{
    const char *path = ad_get_string(job, attribute, "");

    if (!*path)
        return NULL;
    return g_path_is_absolute(path) ? g_strdup(path) : g_build_filename(ad_get_string(job, ATTR(Iwd), "/"), path, NULL);
}

static LogPaths log_paths(const Ad *job)
{
    LogPaths paths = {log_path(job, ATTR(UserLog)), log_path(job, ATTR(DAGManNodesLog))};

    if (paths.own && g_strcmp0(paths.own, paths.nodes) == 0)
        g_clear_pointer(&paths.own, g_free);
    return paths;
}

static void log_paths_clear(LogPaths *paths)
{
    g_free(paths->own);
    g_free(paths->nodes);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LogPaths, log_paths_clear)

/* The mask lists the numbers of the events that are wanted; an empty one stands for all. */
static bool mask_admits(const char *mask, JobEvent event)
{
    if (!*mask)
        return true;
    for (char *rest; *mask; mask = rest + (*rest != '\0')) {
        if (g_ascii_strtoll(mask, &rest, 10) == event && rest != mask)
            return true;
    }
    return false;
}

static LogName log_name(const Ad *job, const char *path)
{
    return (LogName){ad_get_string(job, ATTR(Owner), "?"), path};
}

void herald_announce(const Herald *herald, JobEvent event, const Ad *job, int64_t when)
{
    const Rulebook *rulebook = herald->rulebook;
    const char *machine = strchr(ad_get_string(job, ATTR(RemoteHost), ""), '@');
    const char *host = machine ? machine + 1 : g_get_host_name();
    g_auto(LogPaths) paths = log_paths(job);
    double now = clock_wall();
    double time = (int64_t)now == when ? now : (double)when; /* for the logs that show fractions of a second */

    if (paths.own) {
        EventlogStyle style = rulebook->job_log_style;
        if (ad_get_bool(job, ATTR(UserLogUseXML), false))
            style.syntax = EVENTLOG_XML;
        eventlog_record(outbox_post(herald->outbox, log_name(job, paths.own)), style, event, job, host, time);
    }
    if (paths.nodes && mask_admits(ad_get_string(job, ATTR(DAGManNodesMask), ""), event)) {
        eventlog_record(outbox_post(herald->outbox, log_name(job, paths.nodes)), (EventlogStyle){0}, event, job, host,
                        time);
    }
    if (rulebook->pool_log) {
        eventlog_record(outbox_post(herald->outbox, (LogName){POOL_LOG_OWNER, rulebook->pool_log}),
                        rulebook->pool_log_style, event, job, host, time);
    }
    Mail *mail = mail_for_event(event, job, rulebook->config);
    if (mail)
        journal_after_batch(herald->journal, (Effect){mail_send, mail, NULL});
}

/* A DAG follows its provisioner's state and its own limits. NULL for any other attribute. */
static char *log_concerned(const Ad *job, Name edited)
{
    static const char LIMITS[] = "DAGMan_Max";

    if (g_ascii_strcasecmp(name_text(edited), "ProvisionerState") == 0)
        return log_path(job, ATTR(DAGManNodesLog));
    if (g_ascii_strncasecmp(name_text(edited), LIMITS, strlen(LIMITS)) == 0)
        return log_path(job, name_intern("DAG_NodesLog"));
    return NULL;
}

void herald_announce_edits(const Herald *herald, const Ad *job, const Ad *edits)
{
    for (size_t i = 0; i < ad_size(edits); i++) {
        g_autofree char *path = log_concerned(job, ad_attribute(edits, i)->name);
        if (path) {
            eventlog_record(outbox_post(herald->outbox, log_name(job, path)), (EventlogStyle){0}, EVENT_EDITED, job,
                            NULL, clock_wall());
        }
    }
}

typedef struct {
    Effect effect;
    int awaited;
} Meeting;

static void arrive(void *item, void *data G_GNUC_UNUSED)
{
    Meeting *meeting = item;

    if (--meeting->awaited)
        return;
    effect_run(meeting->effect);
    g_free(meeting);
}

static void after_both(const Herald *herald, const Ad *job, void (*wait)(Outbox *, LogName, Effect), Effect effect)
{
    g_auto(LogPaths) paths = log_paths(job);

    if (paths.own && paths.nodes) {
        effect = (Effect){arrive, g_memdup2(&(Meeting){effect, 2}, sizeof(Meeting)), NULL};
        wait(herald->outbox, log_name(job, paths.own), effect);
    }
    wait(herald->outbox, log_name(job, paths.nodes ? paths.nodes : paths.own), effect);
}

void herald_after_written(const Herald *herald, const Ad *job, Effect effect)
{
    after_both(herald, job, outbox_after_written, effect);
}

void herald_after_attempt(const Herald *herald, const Ad *job, Effect effect)
{
    after_both(herald, job, outbox_after_attempt, effect);
}

void herald_give_up(const Herald *herald, const Ad *job)
{
    g_auto(LogPaths) paths = log_paths(job);

    outbox_give_up(herald->outbox, log_name(job, paths.own));
    outbox_give_up(herald->outbox, log_name(job, paths.nodes));
}

char *herald_complaint(const Herald *herald, const Ad *job)
{
    g_auto(LogPaths) paths = log_paths(job);
    char *complaint = outbox_complaint(herald->outbox, log_name(job, paths.own));

    return complaint ? complaint : outbox_complaint(herald->outbox, log_name(job, paths.nodes));
}
