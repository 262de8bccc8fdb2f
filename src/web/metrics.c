#include "web/metrics.h"
#include "job/attr.h"

#include <math.h>

enum { MOST_NAMES = 100, LONGEST_NAME = 200, BYTES_PER_MIB = 1 << 20 };

typedef struct {
    GString *text;
    const char *family;
} Exposition;

static void begin(Exposition *out, const char *family, const char *help)
{
    out->family = family;
    g_string_append_printf(out->text, "# HELP kuntur_%s %s\n# TYPE kuntur_%s %s\n", family, help, family,
                           g_str_has_suffix(family, "_total") ? "counter" : "gauge");
}

/* Two names must not become one label, or Prometheus would drop a sample. So what cannot be shown as it is, and the
 * escape itself, is percent-encoded, and a long name ends in its digest. */
static void append_name(GString *text, const char *name)
{
    const char *at = name;

    while (*at && at - name < LONGEST_NAME) {
        gunichar letter = g_utf8_get_char_validated(at, -1);
        if (!g_unichar_validate(letter) || g_unichar_iscntrl(letter) || letter == '%') {
            g_string_append_printf(text, "%%%02X", (unsigned char)*at++);
            continue;
        }
        if (letter == '"' || letter == '\\')
            g_string_append_c(text, '\\');
        g_string_append_unichar(text, letter);
        at = g_utf8_next_char(at);
    }
    if (*at) {
        g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, name, -1);
        g_string_append_printf(text, "%%~%.16s", digest);
    }
}

/* The label, and the state, may be NULL. */
static void put(Exposition *out, const char *label, const char *name, const char *state, double value)
{
    char number[G_ASCII_DTOSTR_BUF_SIZE];

    g_string_append_printf(out->text, "kuntur_%s", out->family);
    if (label) {
        g_string_append_printf(out->text, "{%s=\"", label);
        append_name(out->text, name);
        g_string_append_printf(out->text, "\"%s%s%s}", state ? ",state=\"" : "", state ? state : "", state ? "\"" : "");
    }
    g_string_append_printf(out->text, " %s\n",
                           isinf(value) ? "+Inf" : g_ascii_formatd(number, sizeof number, "%.15g", value));
}

static void put_single(Exposition *out, const char *family, const char *help, double value)
{
    begin(out, family, help);
    put(out, NULL, NULL, NULL, value);
}

static void put_each(Exposition *out, const char *label, const char *const *words, const int64_t *values, int count)
{
    for (int i = 0; i < count; i++)
        put(out, label, words[i], NULL, (double)values[i]);
}

static void put_jobs(Exposition *out, const PoolView *known)
{
    const StepCounts *counts = job_events_counts(known->events);

    put_single(out, "jobs_submitted_total", "Jobs submitted.", (double)counts->steps[STEP_SUBMITTED]);
    put_single(out, "job_starts_total", "Runs begun.", (double)counts->steps[STEP_STARTED]);
    put_single(out, "job_evictions_total", "Runs after which the job waited again.",
               (double)counts->steps[STEP_EVICTED]);
    put_single(out, "job_holds_total", "Times that a job was held.", (double)counts->steps[STEP_HELD]);
    begin(out, "jobs_ended_total", "Jobs that have ended for good.");
    for (JobPhase phase = PHASE_SUCCEEDED; phase <= PHASE_REMOVED; phase++)
        put(out, "outcome", outcome_words[phase], NULL, (double)counts->outcomes[phase]);
    begin(out, "jobs", "Jobs in the queue.");
    put_each(out, "state", state_words, queue_index_all(known->index)->jobs, SHOWN_COUNT);
    begin(out, "waiting_jobs", "Jobs that wait or are held, by the reason that kuntur why gives.");
    for (WaitReason reason = 0; reason < WAIT_REASON_COUNT; reason++)
        put(out, "reason", wait_reason_word(reason), NULL, (double)known->overview.waiting[reason]);
    put_single(out, "batches", "Batches in the queue.", g_tree_nnodes(queue_index_batches(known->index, false)));
}

static void put_machines(Exposition *out, const Overview *overview)
{
    const Supply *supplies = overview->supplies;

    begin(out, "machines", "Connected machines.");
    put_each(out, "state", duty_words, overview->duties, DUTY_COUNT);
    put_single(out, "cores", "Cores of the connected machines.", (double)supplies[SUPPLY_CORES].total);
    put_single(out, "used_cores", "Cores given to jobs.", (double)supplies[SUPPLY_CORES].used);
    put_single(out, "memory_bytes", "Memory of the connected machines.",
               (double)supplies[SUPPLY_MEMORY].total * BYTES_PER_MIB);
    put_single(out, "used_memory_bytes", "Memory given to jobs.", (double)supplies[SUPPLY_MEMORY].used * BYTES_PER_MIB);
    put_single(out, "gpus", "GPUs of the connected machines.", (double)supplies[SUPPLY_GPUS].total);
    put_single(out, "used_gpus", "GPUs given to jobs.", (double)supplies[SUPPLY_GPUS].used);
}

/* A family for one number of each of the first records in an array, which begin with their names. */
static void put_column(Exposition *out, const char *label, GArray *records, size_t offset)
{
    for (guint i = 0; i < MIN(records->len, MOST_NAMES); i++) {
        const char *record = records->data + (size_t)i * g_array_get_element_size(records);
        put(out, label, G_STRUCT_MEMBER(const char *, record, 0), NULL, G_STRUCT_MEMBER(double, record, offset));
    }
}

static void put_users(Exposition *out, const PoolView *known)
{
    GArray *users = known->overview.shares.submitters;

    put_single(out, "users", "Submitters that the pool knows.", users->len);
    begin(out, "user_cores", "Cores that a user has.");
    put_column(out, "user", users, offsetof(SubmitterShare, in_use));
    begin(out, "user_fair_share_cores",
          "Cores that a user would have if the connected machines were dealt out afresh.");
    put_column(out, "user", users, offsetof(SubmitterShare, fair_share));
    begin(out, "user_priority", "A user's effective priority; lower is better.");
    put_column(out, "user", users, offsetof(SubmitterShare, priority));
    begin(out, "user_core_seconds_total", "A user's accumulated usage.");
    put_column(out, "user", users, offsetof(SubmitterShare, weight_seconds));
    begin(out, "user_jobs", "A user's jobs in the queue.");
    for (guint i = 0; i < MIN(users->len, MOST_NAMES); i++) {
        const char *name = g_array_index(users, SubmitterShare, i).name;
        for (ShownState state = 0; state < SHOWN_DONE; state++)
            put(out, "user", name, state_words[state], (double)overview_jobs(known->index, name)->jobs[state]);
    }
}

static void put_policy(Exposition *out, const Shares *shares)
{
    begin(out, "group_cores", "Cores that a group and its subgroups have.");
    put_column(out, "group", shares->groups, offsetof(GroupShare, in_use));
    begin(out, "group_quota_cores", "The quota of a group and its subgroups.");
    put_column(out, "group", shares->groups, offsetof(GroupShare, quota));
    begin(out, "group_demand_cores", "Cores that a group and its subgroups have or wait for.");
    put_column(out, "group", shares->groups, offsetof(GroupShare, demand));
    begin(out, "concurrency_limit", "Units that a concurrency limit has.");
    put_column(out, "limit", shares->limits, offsetof(LimitShare, most));
    begin(out, "concurrency_limit_used", "Units of a concurrency limit that jobs hold.");
    put_column(out, "limit", shares->limits, offsetof(LimitShare, in_use));
}

static void put_glideins(Exposition *out, const GPtrArray *reports)
{
    static const char *const stages[] = {"pending", "starting", "running", "ending"};

    begin(out, "glidein_allocations", "A glide-in's allocations in Slurm.");
    for (guint i = 0; i < MIN(reports->len, MOST_NAMES); i++) {
        const Ad *report = reports->pdata[i];
        for (size_t k = 0; k < G_N_ELEMENTS(stages); k++) {
            put(out, "glidein", ad_get_string(report, ATTR(Name), ""), stages[k],
                ad_get_real(report, name_intern(stages[k]), 0));
        }
    }
}

char *metrics_write(const ApiRequest *asked)
{
    const PoolView *known = asked->known;
    const Overview *overview = api_request_overview(asked);
    Exposition out = {g_string_new(NULL), NULL};

    begin(&out, "build_info", "Always 1; the label gives Kuntur's version.");
    put(&out, "version", KUNTUR_VERSION, NULL, 1);
    put_single(&out, "start_time_seconds", "When the job counters began.", (double)known->started);
    put_single(&out, "store_commits_total", "Transactions written to the store.",
               (double)known->source.count_commits(known->source.owner));
    put_jobs(&out, known);
    put_machines(&out, overview);
    put_users(&out, known);
    put_policy(&out, &overview->shares);
    put_glideins(&out, overview->glideins);
    return g_string_free(out.text, FALSE);
}
