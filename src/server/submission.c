#include "server/submission.h"
#include "base/clock.h"
#include "classad/curb.h"
#include "classad/inspect.h"
#include "classad/pack.h"
#include "classad/print.h"
#include "job/attr.h"
#include "job/state.h"

/* For a cluster's ad and for a job's own. Together they must fit in the frame that starts the job. */
enum { AD_LIMIT = 8 << 20, AD_PART_LIMIT = PACK_PART_LIMIT / 5 };

/* For the jobs' own ads together, which wait in memory until the commit. A part takes about PART_BYTES. */
enum { SUBMISSION_LIMIT = 256 << 20, SUBMISSION_LIMIT_PER_JOB = 4 << 10, PART_BYTES = 48 };

/* Of the attributes in which Kuntur keeps its own state. */
static const char OWN_PREFIX[] = "Kuntur";

/* Of those that stand in for others during a run, as MATCH_EXP_Owner would for Owner. */
static const char MATCH_PREFIX[] = "MATCH_EXP_";

Submission *submission_new(int cluster)
{
    Submission *submission = g_new(Submission, 1);

    *submission = (Submission){cluster, g_ptr_array_new_with_free_func((GDestroyNotify)ad_unref), NULL, 0};
    return submission;
}

void submission_free(Submission *submission)
{
    g_clear_pointer(&submission->files, consignment_free);
    g_ptr_array_unref(submission->jobs);
    g_free(submission);
}

static int count_bytes(void *total, const char *bytes G_GNUC_UNUSED, size_t length)
{
    *(size_t *)total += length;
    return 0;
}

bool submission_check_size(const Ad *ad, GError **error)
{
    size_t size = 0;

    if (!names_check_room(error))
        return false;
    if (ad_measure(ad).parts > AD_PART_LIMIT)
        return fail(error, "a job's ad has more parts than the limit of %d; pass large data in files", AD_PART_LIMIT);
    ad_pack(&(msgpack_packer){&size, count_bytes}, ad);
    return size <= AD_LIMIT ||
           fail(error, "a job's ad takes %zu bytes, and the limit is %d MiB; pass large data in files", size,
                AD_LIMIT >> 20);
}

static bool has_reserved_prefix(Name name, void *unused G_GNUC_UNUSED)
{
    return g_ascii_strncasecmp(name_text(name), OWN_PREFIX, strlen(OWN_PREFIX)) == 0 ||
           g_ascii_strncasecmp(name_text(name), MATCH_PREFIX, strlen(MATCH_PREFIX)) == 0;
}

static void remove_reserved(Ad *ad)
{
    const Name reserved[] = {
        ATTR(ClusterId),   ATTR(Owner),
        ATTR(User),        ATTR(QDate),
        ATTR(GlobalJobId), ATTR(TotalSubmitProcs),
        ATTR(RemoteHost),  ATTR(EnteredCurrentStatus),
        ATTR(ProcId),      ATTR(JobMaterializeDate),
    };

    for (size_t i = 0; i < G_N_ELEMENTS(reserved); i++)
        ad_remove(ad, reserved[i]);
    ad_remove_if(ad, has_reserved_prefix, NULL);
}

size_t submission_weigh(const Ad *ad)
{
    ExprSize size = ad_measure(ad);

    return size.bytes + size.parts * PART_BYTES;
}

bool submission_add(Submission *submission, const GPtrArray *jobs, const Config *config, GError **error)
{
    int64_t limit = MIN(config_int(config, "MAX_JOBS_PER_SUBMISSION"), INT32_MAX - 1);

    if ((int64_t)submission->jobs->len + jobs->len > limit) {
        return fail(error, "the server's MAX_JOBS_PER_SUBMISSION is %" G_GINT64_FORMAT "; submit fewer jobs at a time",
                    limit);
    }
    for (guint i = 0; i < jobs->len; i++) {
        Ad *job = jobs->pdata[i];
        remove_reserved(job);
        ad_set_int(job, ATTR(ProcId), submission->jobs->len);
        g_ptr_array_add(submission->jobs, ad_ref(job));
        submission->bytes += submission_weigh(job);
    }
    if (submission->bytes > SUBMISSION_LIMIT + (size_t)submission->jobs->len * SUBMISSION_LIMIT_PER_JOB) {
        return fail(
            error,
            "the jobs' ads take more than the limit of %d MiB, and %d KiB for each job; pass large data in files",
            SUBMISSION_LIMIT >> 20, SUBMISSION_LIMIT_PER_JOB >> 10);
    }
    return names_check_room(error);
}

/* One expression serves the whole backlog; a job gets the string when it starts. */
static Expr *global_id(void)
{
    g_autoptr(GString) text = g_string_new("strcat(");
    g_autoptr(Expr) host = expr_new_string(g_get_host_name());

    expr_print(text, host, SYNTAX_NEW);
    g_string_append(text, ", \"#\", ClusterId, \".\", ProcId, \"#\", QDate)");
    return expr_parse(text->str, SYNTAX_NEW, NULL);
}

void submission_stamp(Submission *submission, Ad *cluster, const char *owner, const Config *config)
{
    const char *domain = config_string(config, "UID_DOMAIN");
    g_autofree char *user = g_strconcat(owner, "@", domain, NULL);
    int64_t now = (int64_t)clock_wall();

    remove_reserved(cluster);
    ad_set_int(cluster, ATTR(ClusterId), submission->cluster);
    ad_set_string(cluster, ATTR(Owner), owner);
    ad_set_string(cluster, ATTR(User), user);
    ad_set_int(cluster, ATTR(QDate), now);
    ad_set_int(cluster, ATTR(EnteredCurrentStatus), now);
    ad_set_int(cluster, ATTR(TotalSubmitProcs), submission->jobs->len);
    ad_set(cluster, ATTR(GlobalJobId), global_id());
    curb_sign(cluster, submission->cluster);
    for (guint i = 0; i < submission->jobs->len; i++) {
        ad_set_parent(submission->jobs->pdata[i], cluster);
        curb_sign(submission->jobs->pdata[i], submission->cluster);
    }
    if (submission->files)
        consignment_rewrite(submission->files, cluster, submission->jobs);
}

/* A status that is an expression could change behind the server's back. */
static bool check_status(const Ad *job, GError **error)
{
    const Expr *status = ad_lookup(job, ATTR(JobStatus));
    Value value;

    if (status && expr_as_literal(status, &value) && value.type == VALUE_INT &&
        (value.integer == JOB_IDLE || value.integer == JOB_HELD))
        return true;
    return fail(error, "a new job's JobStatus must be %d (idle) or %d (held); use the hold command instead", JOB_IDLE,
                JOB_HELD);
}

bool submission_check(const Submission *submission, const Ad *cluster, GError **error)
{
    for (guint i = 0; i < submission->jobs->len; i++) {
        if (!submission_check_size(submission->jobs->pdata[i], error) ||
            !check_status(submission->jobs->pdata[i], error))
            return false;
    }
    return submission_check_size(cluster, error);
}
