#include "server/mail.h"
#include "base/fd.h"
#include "base/log.h"
#include "classad/eval.h"
#include "classad/print.h"
#include "config/text.h"
#include "job/attr.h"
#include "job/id.h"
#include "job/status.h"
#include "server/spawner.h"
#include "server/steward.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

typedef enum { NOTIFY_NEVER, NOTIFY_ALWAYS, NOTIFY_COMPLETE, NOTIFY_ERROR, NOTIFY_START } Notification;

struct Mail {
    GStrv command;
    GString *body;
    char *owner;
};

static bool went_wrong(JobEvent event, const Ad *job)
{
    if (event == EVENT_HELD)
        return ad_get_int(job, ATTR(HoldReasonCode), 0) != REASON_USER_REQUEST;
    return event == EVENT_TERMINATED &&
           (ad_get_bool(job, ATTR(ExitBySignal), false) ||
            ad_get_int(job, ATTR(ExitCode), 0) != ad_get_int(job, ATTR(JobSuccessExitCode), 0));
}

static bool is_wanted(JobEvent event, const Ad *job)
{
    switch (ad_get_int(job, ATTR(JobNotification), NOTIFY_NEVER)) {
    case NOTIFY_ALWAYS:
        return event == EVENT_TERMINATED || event == EVENT_HELD || event == EVENT_ABORTED;
    case NOTIFY_COMPLETE:
        return event == EVENT_TERMINATED;
    case NOTIFY_ERROR:
        return went_wrong(event, job);
    case NOTIFY_START:
        return event == EVENT_EXECUTE && ad_get_int(job, ATTR(NumJobStarts), 0) == 1;
    default:
        return false;
    }
}

static void tell_event(GString *body, JobEvent event, const Ad *job)
{
    if (event == EVENT_EXECUTE)
        g_string_append_printf(body, "has started on %s", ad_get_string(job, ATTR(RemoteHost), ""));
    else if (event == EVENT_HELD)
        g_string_append_printf(body, "is held: %s", ad_get_string(job, ATTR(HoldReason), ""));
    else if (event == EVENT_ABORTED)
        g_string_append_printf(body, "was removed: %s", ad_get_string(job, ATTR(RemoveReason), ""));
    else if (ad_get_bool(job, ATTR(ExitBySignal), false))
        g_string_append_printf(body, "was killed by signal %d", (int)ad_get_int(job, ATTR(ExitSignal), 0));
    else
        g_string_append_printf(body, "exited normally with status %d", (int)ad_get_int(job, ATTR(ExitCode), 0));
}

static void tell_attributes(GString *body, const Ad *job, const char *list)
{
    g_auto(GStrv) names = text_split_list(list);

    for (char **name = names; *name; name++) {
        g_auto(Value) value = ad_eval(job, name_intern(*name));
        if (value.type == VALUE_UNDEFINED)
            continue;
        g_string_append_printf(body, "  %s = ", *name);
        value_print(body, &value, SYNTAX_OLD);
        g_string_append_c(body, '\n');
    }
}

static GString *body_for(JobEvent event, const Ad *job)
{
    GString *body = g_string_new(NULL);

    g_string_printf(body, "Job %d.%d, submitted on %s, ", job_id_of(job).cluster, job_id_of(job).proc,
                    g_get_host_name());
    tell_event(body, event, job);
    g_string_append(body, "\n\n");
    tell_attributes(body, job, "Cmd Args Arguments Iwd RemoteWallClockTime RemoteUserCpu RemoteSysCpu MemoryUsage");
    tell_attributes(body, job, ad_get_string(job, ATTR(EmailAttributes), ""));
    /* Some mail programs take a line that begins with a tilde for a command. */
    g_string_replace(body, "\n~", "\n ~", 0);
    return body;
}

/* Mail programs also take flags, files and pipes where an address is expected. */
static bool is_address(const char *word)
{
    return g_regex_match_simple("^\\w[\\w.+=%-]*(@[\\w.-]+)?\\z", word, G_REGEX_RAW, 0);
}

static int add_recipients(GStrvBuilder *command, const Ad *job, const Config *config)
{
    const char *domain = config_string(config, config_string(config, "EMAIL_DOMAIN") ? "EMAIL_DOMAIN" : "UID_DOMAIN");
    g_auto(GStrv) users = text_split_list(ad_get_string(job, ATTR(NotifyUser), ad_get_string(job, ATTR(Owner), "")));
    int count = 0;

    for (char **user = users; *user; user++) {
        g_autofree char *address = strchr(*user, '@') ? g_strdup(*user) : g_strconcat(*user, "@", domain, NULL);
        if (is_address(address)) {
            g_strv_builder_add(command, address);
            count++;
        } else {
            log_warning("job %d.%d: no mail goes to \"%s\", which is not an address", job_id_of(job).cluster,
                        job_id_of(job).proc, *user);
        }
    }
    return count;
}

Mail *mail_for_event(JobEvent event, const Ad *job, const Config *config)
{
    if (!is_wanted(event, job))
        return NULL;

    g_autoptr(GStrvBuilder) command = g_strv_builder_new();
    /* HTCondor's subject, which people's filters look for. */
    g_autofree char *subject =
        g_strdup_printf("[Condor] Condor Job %d.%d", job_id_of(job).cluster, job_id_of(job).proc);
    g_strv_builder_add_many(command, config_string(config, "MAIL"), "-s", subject, NULL);
    if (!add_recipients(command, job, config))
        return NULL;

    Mail *mail = g_new(Mail, 1);
    *mail = (Mail){g_strv_builder_end(command), body_for(event, job), g_strdup(ad_get_string(job, ATTR(Owner), ""))};
    return mail;
}

/* The body is a file rather than a pipe, so that a program that does not read cannot hold up the server. */
static bool hand_over(GStrv command, const char *text, GError **error)
{
    g_auto(Fd) body = memfd_create("mail", MFD_CLOEXEC);

    if (body < 0 || !fd_write_all(body, text, strlen(text)) || lseek(body, 0, SEEK_SET) < 0)
        return fail_errno(error, "cannot write its text");
    return g_spawn_async_with_fds(NULL, command, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_STDOUT_TO_DEV_NULL, NULL, NULL,
                                  NULL, body, -1, -1, error);
}

static void mail_free(Mail *mail)
{
    g_strfreev(mail->command);
    g_string_free(mail->body, TRUE);
    g_free(mail->owner);
    g_free(mail);
}

static void complain(const Mail *mail, const char *cause)
{
    log_warning("cannot send \"%s\": %s; MAIL names the program to use", mail->command[2], cause);
}

static int64_t perform_for_server(GVariant *request, int fd G_GNUC_UNUSED)
{
    g_auto(GStrv) command = NULL;
    g_autoptr(GError) error = NULL;
    const char *body;

    g_variant_get(request, "(^aay^&ay)", &command, &body);
    if (hand_over(command, body, &error))
        return 0;
    errno = g_error_matches(error, G_SPAWN_ERROR, G_SPAWN_ERROR_NOENT) ? ENOENT : ENOEXEC;
    return -1;
}

const Chore chore_mail = {"mail", "(aayay)", perform_for_server};

/* On a thread of its own. */
static void *ask_steward(void *item)
{
    Mail *mail = item;

    if (steward_ask(mail->owner, &chore_mail, g_variant_new("(^aay^ay)", mail->command, mail->body->str), -1) < 0)
        complain(mail, g_strerror(errno));
    mail_free(mail);
    return NULL;
}

void mail_send(void *item, void *unused G_GNUC_UNUSED)
{
    Mail *mail = item;
    g_autoptr(GError) error = NULL;
    g_autoptr(GThread) thread = spawner_is_present() ? g_thread_try_new(NULL, ask_steward, mail, &error) : NULL;

    if (thread)
        return;
    if (error || !hand_over(mail->command, mail->body->str, &error))
        complain(mail, error->message);
    mail_free(mail);
}
