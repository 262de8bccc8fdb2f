#include "server/rulebook.h"
#include "base/home.h"
#include "base/log.h"

static bool read_style(const Config *config, const char *setting, EventlogStyle *style, GError **error)
{
    Origin origin = {setting, 0};

    if (eventlog_style_parse(config_list(config, setting), style, error))
        return true;
    g_free(config_expand(config, setting, &origin, NULL));
    return error_locate(error, &origin);
}

/* The rulebook is to be cleared also on error. */
static bool read_rules(Rulebook *rulebook, Config *config, GError **error)
{
    const char *pool_log = config_string(config, "EVENT_LOG");

    *rulebook = (Rulebook){
        .config = config,
        .job_rules = job_rules_new(config),
        .admission = admission_new(config, error),
        .pool_log = pool_log ? g_canonicalize_filename(pool_log, home_directory()) : NULL,
    };
    if (!rulebook->admission || !addresses_read(&rulebook->addresses, config, error) ||
        !read_style(config, "DEFAULT_USERLOG_FORMAT_OPTIONS", &rulebook->job_log_style, error) ||
        !read_style(config, "EVENT_LOG_FORMAT_OPTIONS", &rulebook->pool_log_style, error))
        return false;
    if (config_bool(config, "EVENT_LOG_USE_XML"))
        rulebook->pool_log_style.syntax = EVENTLOG_XML;
    return true;
}

bool rulebook_adopt(Rulebook *rulebook, Config *config, GError **error)
{
    g_auto(Rulebook) fresh = {0};

    if (!read_rules(&fresh, config, error))
        return false;
    rulebook_clear(rulebook);
    *rulebook = fresh;
    fresh = (Rulebook){0};
    log_limit(config_int(config, "LOG_MAX_SIZE"));
    return true;
}

void rulebook_clear(Rulebook *rulebook)
{
    g_clear_pointer(&rulebook->job_rules, job_rules_free);
    g_clear_pointer(&rulebook->admission, admission_free);
    g_clear_pointer(&rulebook->pool_log, g_free);
    addresses_clear(&rulebook->addresses);
    g_clear_pointer(&rulebook->config, config_free);
}

AdmissionNotes notes_new(void)
{
    return (AdmissionNotes){g_ptr_array_new_with_free_func(g_free), g_ptr_array_new_with_free_func(g_free)};
}

void notes_clear(AdmissionNotes *notes)
{
    for (guint i = 0; i < notes->faults->len; i++)
        log_warning("%s", (const char *)notes->faults->pdata[i]);
    g_ptr_array_unref(notes->faults);
    g_ptr_array_unref(notes->warnings);
}
