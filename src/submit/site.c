#include "submit/site.h"
#include "classad/eval.h"
#include "classad/inspect.h"
#include "job/attr.h"
#include "job/secrets.h"
#include "job/status.h"
#include "submit/guarded.h"
#include "submit/originals.h"
#include "submit/transform.h"

/* All of it is borrowed from the configuration. */
typedef struct {
    const char *name;
    const Expr *test;
    const Expr *reason; /* may be NULL */
    bool only_warns;
} SubmitRequirement;

struct Admission {
    GPtrArray *transforms;
    GArray *requirements;
    Ad *server; /* MY in a requirement, as in HTCondor; the job is TARGET */
};

static bool locate_at_setting(const Config *config, const char *setting, GError **error)
{
    Origin origin = config_origin(config, setting);

    return error_locate(error, &origin);
}

static bool add_transform(Admission *admission, const Config *config, const char *name, GError **error)
{
    g_autofree char *setting = g_strconcat("JOB_TRANSFORM_", name, NULL);
    Transform *transform = transform_from_config(config, name, config_macros(config), TRANSFORM_FOR_QUEUE, error);

    if (transform)
        g_ptr_array_add(admission->transforms, transform);
    else if (!macro_find(config_macros(config), name_intern(setting)))
        locate_at_setting(config, "JOB_TRANSFORM_NAMES", error);
    return transform;
}

/* Under another name, such as NAMES or Big_REASON, the requirement would be taken for a different setting. */
static bool add_requirement(Admission *admission, const Config *config, const char *name, GError **error)
{
    g_auto(GStrv) defined = config_members(config, "SUBMIT_REQUIREMENT_*");
    g_autofree char *setting = g_strconcat("SUBMIT_REQUIREMENT_", name, NULL);
    g_autofree char *reason = g_strconcat(setting, "_REASON", NULL);
    g_autofree char *warns = g_strconcat(setting, "_IS_WARNING", NULL);

    for (char **member = defined; *member; member++) {
        if (g_ascii_strcasecmp(*member, name) == 0 && config_expr(config, setting)) {
            SubmitRequirement requirement = {name, config_expr(config, setting), config_expr(config, reason),
                                             config_bool(config, warns)};
            g_array_append_val(admission->requirements, requirement);
            return true;
        }
    }
    fail(error, "there is no submit requirement %s; define %s, or correct the name", name, setting);
    return locate_at_setting(config, "SUBMIT_REQUIREMENT_NAMES", error);
}

Admission *admission_new(const Config *config, GError **error)
{
    g_autoptr(Admission) admission = g_new(Admission, 1);

    *admission = (Admission){g_ptr_array_new_with_free_func((GDestroyNotify)transform_free),
                             g_array_new(FALSE, FALSE, sizeof(SubmitRequirement)), ad_new(NULL)};
    for (const char *const *name = config_list(config, "JOB_TRANSFORM_NAMES"); *name; name++) {
        if (!add_transform(admission, config, *name, error))
            return NULL;
    }
    for (const char *const *name = config_list(config, "SUBMIT_REQUIREMENT_NAMES"); *name; name++) {
        if (!add_requirement(admission, config, *name, error))
            return NULL;
    }
    return g_steal_pointer(&admission);
}

void admission_free(Admission *admission)
{
    g_ptr_array_unref(admission->transforms);
    g_array_unref(admission->requirements);
    ad_unref(admission->server);
    g_free(admission);
}

bool site_has_transforms(const Admission *admission)
{
    return admission->transforms->len;
}

static bool is_first_status(const Expr *expr)
{
    Value value;

    return expr && expr_as_literal(expr, &value) && value.type == VALUE_INT &&
           (value.integer == JOB_IDLE || value.integer == JOB_HELD);
}

static bool check_changes(const Ad *before, const Ad *after, GError **error)
{
    g_autoptr(GArray) names = ads_differences(before, after);

    for (guint i = 0; i < names->len; i++) {
        Name name = g_array_index(names, Name, i);
        if (guard_of(name) == GUARD_IDENTITY)
            return fail(error, "JOB_TRANSFORM_NAMES changes %s, which only the server sets", name_text(name));
        if (name_equal(name, ATTR(JobStatus)) && !is_first_status(ad_lookup(after, name)))
            return fail(error, "JOB_TRANSFORM_NAMES sets JobStatus to neither %d nor %d", JOB_IDLE, JOB_HELD);
    }
    return true;
}

static bool apply_transforms(const Admission *admission, Rewrite *rewrite, GError **error)
{
    for (guint i = 0; i < admission->transforms->len; i++) {
        if (!transform_apply(admission->transforms->pdata[i], rewrite, error))
            return false;
    }
    return true;
}

Rewrite *site_transform(const Admission *admission, const Ad *whole, const AdmissionNotes *notes, GError **error)
{
    g_autoptr(Rewrite) rewrite = rewrite_new(whole, notes->faults);

    /* $(MY.Requirements) drops a string's quotes, so "true) || (true" would slip out of any clause added to it. */
    rewrite->is_binding = true;
    rewrite_touch(rewrite, ATTR(Requirements));
    if (site_has_transforms(admission) && ad_get_string(whole, ATTR(Requirements), NULL)) {
        fail(error, "Requirements is a string, which no machine can meet; remove the quotes around it");
        return NULL;
    }
    if (!apply_transforms(admission, rewrite, error) || !check_changes(whole, rewrite->ad, error)) {
        g_prefix_error(error, "the site's job transforms refuse the job: ");
        return NULL;
    }
    return originals_record(whole, rewrite->ad, error) ? g_steal_pointer(&rewrite) : NULL;
}

static char *explain(const Admission *admission, const SubmitRequirement *requirement, const Ad *job, bool decided)
{
    g_autoptr(Ad) masked = secrets_mask(job); /* a retry that is refused is held with this reason */
    g_auto(Value) reason =
        requirement->reason ? expr_eval(requirement->reason, admission->server, masked, NULL) : UNDEFINED_VALUE;
    const char *verdict = decided ? "is not met" : "is neither true nor false for the job";

    if (reason.type == VALUE_STRING && *reason.string)
        return g_strdup_printf("SUBMIT_REQUIREMENT_%s %s: %s", requirement->name, verdict, reason.string);
    return g_strdup_printf("SUBMIT_REQUIREMENT_%s %s", requirement->name, verdict);
}

bool site_judge(const Admission *admission, const Ad *job, const AdmissionNotes *notes, GError **error)
{
    for (guint i = 0; i < admission->requirements->len; i++) {
        const SubmitRequirement *requirement = &g_array_index(admission->requirements, SubmitRequirement, i);
        g_auto(Value) value = expr_eval(requirement->test, admission->server, job, NULL);
        bool holds;
        bool decided = value_to_bool(&value, &holds);
        if (decided && holds)
            continue;

        g_autofree char *sentence = explain(admission, requirement, job, decided);
        if (!decided)
            sentences_add(notes->faults, g_strdup(sentence));
        if (!requirement->only_warns)
            return fail(error, "%s", sentence);
        sentences_add(notes->warnings, g_steal_pointer(&sentence));
    }
    return true;
}
