/* The routes about batches, DAGs and jobs, in the queue or in the history. */
#include "job/attr.h"
#include "web/job_json.h"

static const JobSubset no_jobs;

static const Ad *queued_job(const PoolView *known, JobId id)
{
    return known->source.find_job(known->source.owner, id);
}

/* A new reference; NULL if it is nowhere, and on error. A whole cluster stands for its first job. */
static Ad *find_job(const PoolView *known, JobId id, GError **error)
{
    const Ad *job = queued_job(known, id) ? queued_job(known, id) : job_events_leaver(known->events, id);
    g_autoptr(GArray) ids = g_array_new(FALSE, FALSE, sizeof id);

    if (job)
        return ad_ref(job);
    id.proc = MAX(id.proc, 0); /* to select a whole cluster would read the place of each of its jobs */
    g_autoptr(HistoryCursor) cursor =
        history_cursor_new(known->source.history, g_array_append_val(ids, id), &(Clues){0}, false, error);
    return cursor ? history_cursor_next(cursor, error) : NULL;
}

/* 0, which no cluster has, for a text that is no cluster's number. */
static int32_t cluster_named(const char *text)
{
    JobId id;

    return job_id_parse(text, &id) && id.proc == WHOLE_CLUSTER ? id.cluster : 0;
}

/* Batches */

typedef struct {
    const JobSet *batch; /* NULL if none was found */
    JobSet forgotten;    /* stands in for one that the index does not have, as far as one of its jobs tells */
    Ad *job;             /* from which that borrows */
} FoundBatch;

static void found_batch_clear(FoundBatch *found)
{
    g_clear_pointer(&found->job, ad_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FoundBatch, found_batch_clear)

static bool find_batch(ApiRequest *asked, const char *name, FoundBatch *found, GError **error)
{
    const PoolView *known = asked->known;
    int32_t cluster = cluster_named(name);

    if (cluster && (found->batch = queue_index_batch(known->index, cluster, NULL)))
        return true;
    if (!cluster || !(found->job = find_job(known, (JobId){cluster, WHOLE_CLUSTER}, error)))
        return api_request_lacks(asked, error, "batch", name);
    found->forgotten = (JobSet){batch_key(sched_submitter_of(known->source.sched, found->job), found->job), cluster,
                                cluster, job_runs_dag(found->job) ? cluster : job_parent_dag(found->job),
                                .submitted = ad_get_int(found->job, ATTR(QDate), 0)};
    found->batch = queue_index_batch(known->index, cluster, &found->forgotten.key);
    if (!found->batch)
        found->batch = &found->forgotten;
    return true;
}

/* The job that tells why the batch is not further along; NULL if there is none. */
static const Ad *first_delayed(const PoolView *known, const JobSet *batch)
{
    JobId id = {0};
    ShownState state = batch->queued.jobs[SHOWN_WAITING] ? SHOWN_WAITING : SHOWN_HELD;

    return queue_index_seek(known->index, &batch->queued, state, &id) ? queued_job(known, id) : NULL;
}

static json_t *show_batch(const PoolView *known, const JobSet *batch)
{
    g_autoptr(GError) unread = NULL;
    g_autoptr(Ad) dag = batch->dag ? find_job(known, (JobId){batch->dag, 0}, &unread) : NULL;
    const Ad *delayed = first_delayed(known, batch);
    bool is_finished = !subset_size(&batch->queued, SHOWN_COUNT);

    return shown_object((ShownField[]){
        {"id", json_integer(batch->id)},
        {"name", shown_text(batch->key.name)},
        {"user", shown_text(batch->key.user)},
        {"submitted", json_integer(batch->submitted)},
        {"finished", json_boolean(is_finished)},
        {"jobs",
         is_finished && !batch->left ? json_null() : shown_counts(&batch->queued, batch->left, batch->left_failed)},
        {"dag", shown_unless_zero(batch->dag)},
        {"nodes", job_json_nodes(dag)},
        {"reason", delayed ? job_json_reason(known, delayed) : json_null()},
        {0},
    });
}

json_t *route_batch(ApiRequest *asked, GError **error)
{
    g_auto(FoundBatch) found = {0};

    if (!find_batch(asked, asked->subject, &found, error))
        return NULL;

    json_t *batch = show_batch(asked->known, found.batch);
    const Ad *delayed = first_delayed(asked->known, found.batch);
    json_object_set_new(batch, "why", delayed ? job_json_why(asked->known, delayed) : json_null());
    return batch;
}

/* The cursor is the id of the page's first batch. */
json_t *route_batches(ApiRequest *asked, GError **error)
{
    const PoolView *known = asked->known;
    const char *name = api_request_text(asked, "user");
    const UserJobs *user = name ? queue_index_user(known->index, name) : NULL;
    g_auto(ListPage) page = {0};
    int finished = false;

    if (!list_page_open(&page, asked, error) ||
        !api_request_choice(asked, "finished", (const char *[]){"false", "true"}, 2, &finished, error))
        return NULL;
    if (name && !user)
        return list_page_show(&page, 0, 0);

    GTree *batches = !user ? queue_index_batches(known->index, finished) : finished ? user->finished : user->batches;
    GTreeNode *node =
        g_tree_lower_bound(batches, GINT_TO_POINTER(page.cursor ? MIN(page.cursor, INT32_MAX) : INT32_MAX));
    for (bool is_full = false; node && !is_full; node = g_tree_node_next(node), is_full = list_page_is_full(&page))
        json_array_append_new(page.items, show_batch(known, g_tree_node_value(node)));
    return list_page_show(&page, node ? GPOINTER_TO_INT(g_tree_node_key(node)) : 0, g_tree_nnodes(batches));
}

/* Single jobs */

json_t *route_job(ApiRequest *asked, GError **error)
{
    JobId id;
    g_autoptr(Ad) job = job_id_parse(asked->subject, &id) ? find_job(asked->known, id, error) : NULL;

    return job ? job_json_full(asked->known, job) : api_request_lacks(asked, error, "job", asked->subject);
}

json_t *route_dag(ApiRequest *asked, GError **error)
{
    const PoolView *known = asked->known;
    int32_t cluster = cluster_named(asked->subject);
    g_autoptr(Ad) job = cluster ? find_job(known, (JobId){cluster, 0}, error) : NULL;
    const JobSubset *nodes = queue_index_dag(known->index, cluster);

    if (!job || !job_runs_dag(job))
        return api_request_lacks(asked, error, "DAG", asked->subject);
    return json_pack("{si so so so}", "id", cluster, "job", job_json_full(known, job), "nodes", job_json_nodes(job),
                     "jobs", shown_counts(nodes ? nodes : &no_jobs, 0, 0));
}

/* Lists of jobs */

/* Whose jobs are asked for. At most one of the three is set. */
typedef struct {
    const char *user;
    int64_t dag;
    FoundBatch found;
} JobScope;

static void job_scope_clear(JobScope *scope)
{
    found_batch_clear(&scope->found);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(JobScope, job_scope_clear)

static bool read_scope(ApiRequest *asked, JobScope *scope, GError **error)
{
    const char *batch = api_request_text(asked, "batch");

    scope->user = api_request_text(asked, "user");
    if (!api_request_number(asked, "dag", 1, INT32_MAX, &scope->dag, error))
        return false;
    if (!!scope->user + !!scope->dag + !!batch > 1)
        return fail(error, "give only one of user, batch and dag");
    return !batch || find_batch(asked, batch, &scope->found, error);
}

static const JobSubset *subset_of(const QueueIndex *index, const JobScope *scope)
{
    const JobSubset *nodes = queue_index_dag(index, (int32_t)scope->dag);

    if (scope->dag)
        return nodes ? nodes : &no_jobs;
    if (scope->user)
        return overview_jobs(index, scope->user);
    return scope->found.batch ? &scope->found.batch->queued : queue_index_all(index);
}

/* The cursor is the id of the page's first job, with the cluster in its upper half. */
json_t *route_jobs(ApiRequest *asked, GError **error)
{
    const PoolView *known = asked->known;
    g_auto(JobScope) scope = {0};
    g_auto(ListPage) page = {0};
    int state = SHOWN_COUNT;

    if (!list_page_open(&page, asked, error) || !read_scope(asked, &scope, error) ||
        !api_request_choice(asked, "state", state_words, SHOWN_COUNT, &state, error))
        return NULL;

    const JobSubset *subset = subset_of(known->index, &scope);
    JobId id = {(int32_t)(page.cursor >> 32), (int32_t)(page.cursor & INT32_MAX)};
    bool has_more = queue_index_seek(known->index, subset, state, &id);
    for (bool is_full = false; has_more && !is_full; is_full = list_page_is_full(&page)) {
        json_array_append_new(page.items, job_json_brief(known, queued_job(known, id)));
        id = job_id_after(id);
        has_more = queue_index_seek(known->index, subset, state, &id);
    }
    return list_page_show(&page, has_more ? (int64_t)id.cluster << 32 | id.proc : 0, subset_size(subset, state));
}

/* The history's index is asked for jobs that have any attribute of this one. */
static Ad *model_job(const JobScope *scope)
{
    const BatchKey *key = scope->found.batch ? &scope->found.batch->key : NULL;
    Ad *model = ad_new(NULL);

    if (scope->user) {
        ad_set_string(model, ATTR(Owner), scope->user);
        ad_set_string(model, ATTR(AccountingGroup), scope->user);
    } else if (scope->dag) {
        ad_set_int(model, ATTR(DAGManJobId), scope->dag);
    } else if (key && key->name) {
        ad_set_int(model, ATTR(ClusterId), scope->found.batch->id);
        ad_set_string(model, ATTR(JobBatchName), key->name);
    } else if (key) {
        ad_set_int(model, ATTR(ClusterId), key->number);
        ad_set_int(model, ATTR(DAGManJobId), key->number);
    }
    return model;
}

static HistoryCursor *search_history(const PoolView *known, const JobScope *scope, GError **error)
{
    g_autoptr(Ad) model = model_job(scope);
    g_autoptr(GArray) any_id = g_array_new(FALSE, FALSE, sizeof(JobId));
    Tag tags[MOST_JOB_TAGS];
    guint count = job_tags(model, tags);
    g_auto(Clues)
        clues = {.tags = count ? g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(Tag)), tags, count) : NULL};

    return history_cursor_new(known->source.history, any_id, &clues, false, error);
}

static bool is_in_scope(const PoolView *known, const JobScope *scope, const Ad *job)
{
    BatchKey key = batch_key(sched_submitter_of(known->source.sched, job), job);
    const JobSet *batch = scope->found.batch;
    int32_t cluster = job_id_of(job).cluster;

    if (scope->dag)
        return job_parent_dag(job) == scope->dag;
    if (scope->user)
        return g_str_equal(key.user, scope->user);
    return !batch || cluster == batch->id || batch_covers(batch, cluster, &key);
}

/* The cursor is the place in the history of the last job that was looked at. */
json_t *route_history(ApiRequest *asked, GError **error)
{
    const PoolView *known = asked->known;
    g_auto(JobScope) scope = {0};
    g_auto(ListPage) page = {0};
    g_autoptr(HistoryCursor) cursor = list_page_open(&page, asked, error) && read_scope(asked, &scope, error)
                                          ? search_history(known, &scope, error)
                                          : NULL;

    if (!cursor)
        return NULL;
    if (page.cursor)
        history_cursor_rewind(cursor, page.cursor);
    for (int64_t place = 0;; place = history_cursor_place(cursor)) {
        g_autoptr(Ad) job = history_cursor_next(cursor, error);
        if (!job)
            return *error ? NULL : list_page_show(&page, 0, -1);
        if (place && list_page_is_full(&page))
            return list_page_show(&page, place, -1);
        if (is_in_scope(known, &scope, job))
            json_array_append_new(page.items, job_json_brief(known, job));
    }
}
