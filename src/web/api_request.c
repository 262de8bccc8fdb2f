#include "web/api_request.h"
#include "web/cpu_budget.h"

#include <event2/http.h>
#include <inttypes.h>

enum { USUAL_LIMIT = 50, LARGEST_LIMIT = 500 };

static const double LONGEST_PAGE = 0.025; /* seconds */

#define PAGED "limit", "cursor"

/* A name that ends in a slash takes a subject. */
static const struct {
    const char *name;
    ApiRoute *answer;
    const char *parameters[7];
} routes[] = {
    {"pool", route_pool, {NULL}},
    {"timeline", route_timeline, {"user", "span"}},
    {"users", route_users, {"search", PAGED}},
    {"users/", route_user, {NULL}},
    {"machines", route_machines, {"search", PAGED}},
    {"batches", route_batches, {"user", "finished", PAGED}},
    {"batches/", route_batch, {NULL}},
    {"dags/", route_dag, {NULL}},
    {"jobs", route_jobs, {"state", "user", "batch", "dag", PAGED}},
    {"jobs/", route_job, {NULL}},
    {"history", route_history, {"user", "batch", "dag", PAGED}},
};

/* A mistyped filter would otherwise look like one that every job passes, and a repeated one like two. */
static bool check_parameters(const ApiRequest *asked, const char *const *known, GError **error)
{
    for (const struct evkeyval *given = asked->parameters->tqh_first; given; given = given->next.tqe_next) {
        if (!g_strv_contains(known, given->key)) {
            g_autofree char *list = g_strjoinv(", ", (char **)known);
            return fail(error, "this route has no parameter \"%s\"; it takes %s", given->key, *list ? list : "none");
        }
        if (evhttp_find_header(asked->parameters, given->key) != given->value)
            return fail(error, "the parameter \"%s\" is given twice; it takes one value", given->key);
    }
    return true;
}

ApiRoute *api_request_route(ApiRequest *asked, const char *path, GError **error)
{
    g_autoptr(GString) names = g_string_new(NULL);

    for (size_t i = 0; i < G_N_ELEMENTS(routes); i++) {
        const char *name = routes[i].name;
        bool takes_subject = g_str_has_suffix(name, "/");
        if (takes_subject ? g_str_has_prefix(path, name) : g_str_equal(path, name)) {
            asked->subject = takes_subject ? path + strlen(name) : NULL;
            return check_parameters(asked, routes[i].parameters, error) ? routes[i].answer : NULL;
        }
        g_string_append_printf(names, "%s%s%s", i ? ", " : "", name, takes_subject ? "ID" : "");
    }
    asked->is_unknown = true;
    fail(error, "there is no such route; below /api/v1/ are %s", names->str);
    return NULL;
}

const Overview *api_request_overview(const ApiRequest *asked)
{
    PoolView *known = asked->known;

    overview_refresh(&known->overview, &known->source, known->index);
    return &known->overview;
}

const char *api_request_text(const ApiRequest *asked, const char *parameter)
{
    const char *text = evhttp_find_header(asked->parameters, parameter);

    return text && *text ? text : NULL;
}

bool api_request_number(const ApiRequest *asked, const char *parameter, int64_t least, int64_t most, int64_t *number,
                        GError **error)
{
    const char *text = api_request_text(asked, parameter);

    return !text || g_ascii_string_to_signed(text, 10, least, most, number, NULL) ||
           fail(error, "%s must be a whole number from %" PRId64 " to %" PRId64, parameter, least, most);
}

bool api_request_choice(const ApiRequest *asked, const char *parameter, const char *const *words, int count, int *index,
                        GError **error)
{
    const char *text = api_request_text(asked, parameter);
    g_autoptr(GString) list = g_string_new(NULL);

    for (int i = 0; text && i < count; i++) {
        if (g_ascii_strcasecmp(text, words[i]) == 0) {
            *index = i;
            return true;
        }
        g_string_append_printf(list, "%s%s", i ? ", " : "", words[i]);
    }
    return !text || fail(error, "%s must be one of %s", parameter, list->str);
}

json_t *api_request_lacks(ApiRequest *asked, GError **error, const char *what, const char *name)
{
    asked->is_unknown = !*error;
    if (!*error)
        fail(error, "the pool knows no %s \"%s\"", what, name);
    return NULL;
}

bool list_page_open(ListPage *page, const ApiRequest *asked, GError **error)
{
    *page = (ListPage){asked, USUAL_LIMIT, 0, json_array()};
    return api_request_number(asked, "limit", 1, LARGEST_LIMIT, &page->limit, error) &&
           (api_request_number(asked, "cursor", 0, INT64_MAX, &page->cursor, NULL) ||
            fail(error, "cursor must be the \"next\" of an earlier page"));
}

void list_page_clear(ListPage *page)
{
    json_decref(page->items);
}

bool list_page_is_full(const ListPage *page)
{
    return (int64_t)json_array_size(page->items) >= page->limit || budget_clock() - page->asked->began > LONGEST_PAGE;
}

json_t *list_page_show(const ListPage *page, int64_t next, int64_t total)
{
    return json_pack("{sO so so}", "items", page->items, "next", next ? json_sprintf("%" PRId64, next) : json_null(),
                     "total", total < 0 ? json_null() : json_integer(total));
}

json_t *shown_counts(const JobSubset *subset, int64_t left, int64_t left_failed)
{
    json_t *counts = json_object();

    for (ShownState state = 0; state < SHOWN_COUNT; state++)
        json_object_set_new(counts, state_words[state],
                            json_integer(subset->jobs[state] + (state == SHOWN_DONE ? left : 0)));
    json_object_set_new(counts, "failed", json_integer(subset->failed + left_failed));
    json_object_set_new(counts, "total", json_integer(subset_size(subset, SHOWN_COUNT) + left));
    return counts;
}
