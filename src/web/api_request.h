/* One request of the API: what it may read, what it asks for, and the routes that answer it. */
#pragma once
#include "web/job_events.h"
#include "web/json_values.h"
#include "web/overview.h"
#include "web/timeline.h"

#include <event2/keyvalq_struct.h>

/* All that the dashboard knows. */
typedef struct {
    WebSource source;
    int64_t started;
    QueueIndex *index;
    JobEvents *events;
    Timeline *timeline;
    Overview overview;
} PoolView;

typedef struct {
    PoolView *known;
    const char *subject; /* what follows the route's name and a slash; else NULL */
    const struct evkeyvalq *parameters;
    double began;    /* by budget_clock */
    bool is_unknown; /* the error is that there is no such thing */
} ApiRequest;

/* The pool as of now, or nearly. */
const Overview *api_request_overview(const ApiRequest *asked);

/* NULL if it is not given, or empty. */
const char *api_request_text(const ApiRequest *asked, const char *parameter);

/* Each leaves the result as it is if the parameter is not given. */
bool api_request_number(const ApiRequest *asked, const char *parameter, int64_t least, int64_t most, int64_t *number,
                        GError **error);
bool api_request_choice(const ApiRequest *asked, const char *parameter, const char *const *words, int count, int *index,
                        GError **error);

/* Sets the error, and returns NULL. */
json_t *api_request_lacks(ApiRequest *asked, GError **error, const char *what, const char *name);

/* A page of a list. Each list chooses what the numbers of its cursors stand for. */
typedef struct {
    const ApiRequest *asked;
    int64_t limit;
    int64_t cursor; /* 0 for the first page */
    json_t *items;
} ListPage;

/* The page must be zeroed, and is to be cleared also on error. */
bool list_page_open(ListPage *page, const ApiRequest *asked, GError **error);
void list_page_clear(ListPage *page);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ListPage, list_page_clear)

/* It has its limit of items, or has taken so long that the loop must go on. */
bool list_page_is_full(const ListPage *page);

/* `next` is 0 on the last page, and `total` negative if it is not known. */
json_t *list_page_show(const ListPage *page, int64_t next, int64_t total);

/* Returns a new reference; NULL on error. */
typedef json_t *ApiRoute(ApiRequest *asked, GError **error);

/* The route at this path below /api/v1/, with its parameters checked and the subject set. NULL on error. */
ApiRoute *api_request_route(ApiRequest *asked, const char *path, GError **error);

/* route_pool.c */
ApiRoute route_pool, route_timeline, route_users, route_user, route_machines;

/* route_jobs.c */
ApiRoute route_batches, route_batch, route_dag, route_jobs, route_history, route_job;

/* A subset's Counts, with so many more jobs that have left, and of those failed. */
json_t *shown_counts(const JobSubset *subset, int64_t left, int64_t left_failed);
