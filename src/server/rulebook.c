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

bool rulebook_init(Rulebook *rulebook, Config *config, GError **error)
{
    const char *pool_log = config_string(config, "EVENT_LOG");

    *rulebook = (Rulebook){
        .config = config,
        .job_rules = job_rules_new(config),
        .admission = admission_new(config, error),
        .pool_log = pool_log ? g_canonicalize_filename(pool_log, home_directory()) : NULL,
    };
    if (!rulebook->admission || !reach_read(&rulebook->reach, config, error) ||
        !read_style(config, "DEFAULT_USERLOG_FORMAT_OPTIONS", &rulebook->job_log_style, error) ||
        !read_style(config, "EVENT_LOG_FORMAT_OPTIONS", &rulebook->pool_log_style, error))
        return false;
    if (config_bool(config, "EVENT_LOG_USE_XML"))
        rulebook->pool_log_style.syntax = EVENTLOG_XML;
    return true;
}

void rulebook_clear(Rulebook *rulebook)
{
    g_clear_pointer(&rulebook->job_rules, job_rules_free);
    g_clear_pointer(&rulebook->admission, admission_free);
    g_clear_pointer(&rulebook->pool_log, g_free);
    reach_clear(&rulebook->reach);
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
