#include "server/herald.h"
#include "base/clock.h"
#include "classad/eval.h"
#include "job/attr.h"
#include "server/mail.h"

/* NULL if the job has no log. The caller frees it. */
static char *log_path(const Ad *job)
{
    const char *path = ad_get_string(job, ATTR(UserLog), "");

    if (!*path)
        return NULL;
    return g_path_is_absolute(path) ? g_strdup(path) : g_build_filename(ad_get_string(job, ATTR(Iwd), "/"), path, NULL);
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
    g_autofree char *path = log_path(job);
    double now = clock_wall();
    double time = (int64_t)now == when ? now : (double)when; /* for the logs that show fractions of a second */

    if (path) {
        EventlogStyle style = rulebook->job_log_style;
        if (ad_get_bool(job, ATTR(UserLogUseXML), false))
            style.syntax = EVENTLOG_XML;
        eventlog_record(outbox_post(herald->outbox, log_name(job, path)), style, event, job, host, time);
    }
    if (rulebook->pool_log) {
        eventlog_record(outbox_post(herald->outbox, (LogName){POOL_LOG_OWNER, rulebook->pool_log}),
                        rulebook->pool_log_style, event, job, host, time);
    }
    Mail *mail = mail_for_event(event, job, rulebook->config);
    if (mail)
        journal_after_batch(herald->journal, (Effect){mail_send, mail, NULL});
}

void herald_after_written(const Herald *herald, const Ad *job, Effect effect)
{
    g_autofree char *path = log_path(job);

    outbox_after_written(herald->outbox, log_name(job, path), effect);
}

void herald_after_attempt(const Herald *herald, const Ad *job, Effect effect)
{
    g_autofree char *path = log_path(job);

    outbox_after_attempt(herald->outbox, log_name(job, path), effect);
}

void herald_give_up(const Herald *herald, const Ad *job)
{
    g_autofree char *path = log_path(job);

    outbox_give_up(herald->outbox, log_name(job, path));
}

char *herald_complaint(const Herald *herald, const Ad *job)
{
    g_autofree char *path = log_path(job);

    return outbox_complaint(herald->outbox, log_name(job, path));
}
