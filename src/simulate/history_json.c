#include "simulate/history_json.h"
#include "base/printable.h"
#include "classad/eval.h"
#include "classad/parse.h"
#include "job/attr.h"
#include "job/id.h"
#include "job/resources.h"
#include "job/status.h"
#include "submit/guarded.h"

#include <jansson.h>
#include <math.h>

/* Of the job's last run; negative if it had none. A removed job has no CompletionDate. */
static double last_run_time(const Ad *job)
{
    double start = ad_get_real(job, ATTR(JobCurrentStartDate), 0), end = ad_get_real(job, ATTR(CompletionDate), 0);
    double all_runs = ad_get_real(job, ATTR(RemoteWallClockTime), 0);
    double last_run = ad_get_real(job, ATTR(LastRemoteWallClockTime), all_runs);

    if (start <= 0 && last_run <= 0)
        start = ad_get_real(job, ATTR(JobStartDate), 0);
    if (start > 0 && end >= start)
        return end - start;
    return last_run > 0 ? last_run : -1;
}

/* A job's Requirements and Rank speak of machines that the simulated pool does not have. */
static bool is_kept(Name name, const NameSet *wanted)
{
    const Name scheduled[] = {ATTR(Owner),
                              ATTR(JobPrio),
                              ATTR(DeferralTime),
                              ATTR(MaxJobRetirementTime),
                              ATTR(SuccessCheckpointExitCode),
                              name_intern("SuccessCheckpointExitBySignal")};
    Guard guard = guard_of(name);

    for (size_t i = 0; i < G_N_ELEMENTS(scheduled); i++) {
        if (name_equal(name, scheduled[i]))
            return true;
    }
    if (guard == GUARD_SUBMITTER || guard == GUARD_CLAIM)
        return true;
    return (guard == GUARD_NONE || guard == GUARD_KIND) && name_set_has(wanted, name) &&
           !name_equal(name, ATTR(Requirements)) && !name_equal(name, ATTR(Rank));
}

/* What an expression reads is not kept, so it gives way to its value, if it has one without a machine. */
static Expr *settle(const Ad *job, const Attribute *attribute)
{
    g_auto(Value) value = ad_eval(job, attribute->name);

    return value.type == VALUE_UNDEFINED || value.type == VALUE_ERROR ? expr_ref(attribute->expr)
                                                                      : expr_new_value(&value);
}

static Ad *extract_requests(const Ad *job, const NameSet *wanted)
{
    Resources provisioned = resources_provisioned(job);
    Ad *extract = ad_new(NULL);

    for (size_t i = 0; i < ad_size(job); i++) {
        if (is_kept(ad_attribute(job, i)->name, wanted))
            ad_set(extract, ad_attribute(job, i)->name, settle(job, ad_attribute(job, i)));
    }
    for (Resource resource = 0; resource < RESOURCE_COUNT; resource++) {
        Name request = resource_request_name(resource);
        if (!isnan(ad_get_real(extract, request, NAN)))
            continue;
        if (provisioned.amount[resource] > 0)
            ad_set_int(extract, request, provisioned.amount[resource]);
        else
            ad_remove(extract, request);
    }
    return extract;
}

static bool check_number(const Ad *job, Name name, double most, GError **error)
{
    double number = ad_get_real(job, name, -1);

    if (number >= 0 && number <= most)
        return true;
    return fail(error, "this job needs a number from 0 to %.0f in %s; print the history without -attributes", most,
                name_text(name));
}

static bool add_job(const Ad *job, const NameSet *wanted, Workload *workload, GError **error)
{
    const char *owner = ad_get_string(job, ATTR(Owner), NULL);
    int64_t universe = ad_get_int(job, ATTR(JobUniverse), 0);
    double run_time = last_run_time(job);

    if (!check_number(job, ATTR(ClusterId), INT32_MAX, error) || !check_number(job, ATTR(ProcId), INT32_MAX, error) ||
        !check_number(job, ATTR(QDate), WORKLOAD_LARGEST, error))
        return false;
    if (!owner)
        return fail(error, "this job needs a string in Owner; print the history without -attributes");
    if (run_time > WORKLOAD_LARGEST)
        return fail(error, "this job ran for more than %g seconds; correct its times", WORKLOAD_LARGEST);
    if (run_time < 0 || universe == JOB_UNIVERSE_LOCAL || universe == JOB_UNIVERSE_SCHEDULER) {
        workload->skipped++;
        return true;
    }

    g_autoptr(Ad) requests = extract_requests(job, wanted);
    const char *submitter = ad_get_string(requests, ATTR(AccountingGroup), "");
    JobId id = job_id_of(job);
    workload_add(workload, (WorkloadJob){id.cluster, id.proc, 0, ad_get_real(job, ATTR(QDate), 0), run_time, requests},
                 *submitter ? submitter : owner);
    return true;
}

/* Leaves out the attributes that are null or do not parse: few of a job's matter here. */
static Ad *ad_of_json(json_t *object)
{
    g_autoptr(GArray) attributes = attributes_new();
    Ad *ad = ad_new(NULL);

    for (void *member = json_object_iter(object); member; member = json_object_iter_next(object, member)) {
        json_t *value = json_object_iter_value(member);
        Expr *expr = json_is_null(value) ? NULL : expr_from_json(value, NULL);
        if (expr)
            g_array_append_vals(attributes, &(Attribute){name_intern(json_object_iter_key(member)), expr}, 1);
    }
    ad_set_all(ad, attributes);
    return ad;
}

/* HTCondor prints a job's arguments and environment as the bytes that they are, which JSON does not allow. */
static bool read_job(TraceFile *file, const NameSet *wanted, Workload *workload, GError **error)
{
    Origin origin = trace_file_origin(file);
    const GString *object = trace_file_object(file);
    g_autofree char *text = g_utf8_make_valid(object->str, (gssize)object->len);
    json_error_t fault;
    json_auto_t *json = json_loads(text, 0, &fault);

    if (!json) {
        g_autoptr(GString) cause = g_string_new(NULL);
        printable_append(cause, fault.text, SIZE_MAX);
        origin.line += MAX(fault.line, 1) - 1;
        return fail_at(error, &origin, "this is not valid JSON: %s", cause->str);
    }

    g_autoptr(Ad) job = ad_of_json(json);
    return add_job(job, wanted, workload, error) || error_locate(error, &origin);
}

bool history_json_read(TraceFile *file, const NameSet *wanted, Workload *workload, GError **error)
{
    bool in_array = false;

    for (int next; (next = trace_file_skip_blanks(file)) != EOF;) {
        Origin origin = trace_file_origin(file);
        if (next == '{') {
            if (!read_job(file, wanted, workload, error))
                return false;
        } else if (in_array ? next == ']' || next == ',' : next == '[') {
            in_array = trace_file_next(file) != ']';
        } else {
            return fail_at(error, &origin, "a job's JSON object should begin here; give what `history -json` prints");
        }
    }

    Origin end = trace_file_origin(file);
    return !in_array || fail_at(error, &end, "the list of jobs has no closing ]; the file may have been cut short");
}
