#include "web/dashboard.h"
#include "web/cpu_budget.h"
#include "web/http_port.h"
#include "web/metrics.h"
#include "web/page_files.h"

#include <event2/buffer.h>

enum { HTTP_UNAUTHORIZED = 401, MOST_KEPT_BYTES = 8 << 20 };

static const char API[] = "/api/v1/", METRICS[] = "/metrics", JSON_TYPE[] = "application/json", BEARER[] = "Bearer ";

static const char *const HEADERS[][2] = {
    {"Content-Security-Policy", "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
                                "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"},
    {"X-Content-Type-Options", "nosniff"},
    {"Referrer-Policy", "no-referrer"},
    {"Cross-Origin-Resource-Policy", "same-origin"},
    {"Cache-Control", "no-store"},
};

/* An answer that is kept for other viewers. */
typedef struct {
    double expiry;
    int status;
    const char *type;
    char *body;
} KeptAnswer;

struct Dashboard {
    struct event_base *loop;
    PoolView known;
    struct event *sampler;
    HttpPort *port;
    char *token;
    GHashTable *answers; /* URI -> KeptAnswer; owns both */
    size_t kept_bytes;
};

/* Replies */

static void reply(struct evhttp_request *request, int status, const char *type, const char *body)
{
    struct evkeyvalq *headers = evhttp_request_get_output_headers(request);
    g_autofree char *length = g_strdup_printf("%zu", strlen(body));

    for (size_t i = 0; i < G_N_ELEMENTS(HEADERS); i++)
        evhttp_add_header(headers, HEADERS[i][0], HEADERS[i][1]);
    evhttp_add_header(headers, "Content-Type", type);
    evhttp_add_header(headers, "Content-Length", length);
    if (evhttp_request_get_command(request) != EVHTTP_REQ_HEAD)
        evbuffer_add(evhttp_request_get_output_buffer(request), body, strlen(body));
    evhttp_send_reply(request, status, NULL, NULL);
}

static int append_json(const char *bytes, size_t length, void *text)
{
    g_string_append_len(text, bytes, (gssize)length);
    return 0;
}

/* Takes over the value. */
static char *json_body(json_t *value)
{
    GString *text = g_string_new(NULL);

    json_dump_callback(value, append_json, text, JSON_COMPACT | JSON_REAL_PRECISION(15));
    json_decref(value);
    return g_string_free(g_string_append_c(text, '\n'), FALSE);
}

static char *error_body(const char *sentence)
{
    return json_body(json_pack("{so}", "error", shown_text(sentence)));
}

static void refuse(struct evhttp_request *request, int status, const char *sentence)
{
    g_autofree char *body = error_body(sentence);

    reply(request, status, JSON_TYPE, body);
}

/* Data */

static KeptAnswer answer_api(ApiRequest *asked, const char *path)
{
    g_autoptr(GError) error = NULL;
    ApiRoute *route = api_request_route(asked, path, &error);
    json_t *value = route ? route(asked, &error) : NULL;

    if (value)
        return (KeptAnswer){0, HTTP_OK, JSON_TYPE, json_body(value)};

    int status = g_error_matches(error, KUNTUR_ERROR, KUNTUR_ERROR_INPUT) ? HTTP_BADREQUEST : HTTP_INTERNAL;
    return (KeptAnswer){0, asked->is_unknown ? HTTP_NOTFOUND : status, JSON_TYPE, error_body(error->message)};
}

static void free_answer(void *answer)
{
    g_free(((KeptAnswer *)answer)->body);
    g_free(answer);
}

static const KeptAnswer *answer_for(Dashboard *dashboard, const char *uri, const char *path,
                                    const struct evkeyvalq *parameters)
{
    KeptAnswer *answer = g_hash_table_lookup(dashboard->answers, uri);

    if (answer && clock_boot() < answer->expiry)
        return answer;
    if (dashboard->kept_bytes > MOST_KEPT_BYTES) {
        g_hash_table_remove_all(dashboard->answers);
        dashboard->kept_bytes = 0;
    }

    ApiRequest asked = {&dashboard->known, .parameters = parameters, .began = budget_clock()};
    sched_set_time(dashboard->known.source.sched, clock_wall());
    answer = g_new(KeptAnswer, 1);
    *answer = g_str_equal(path, METRICS) ? (KeptAnswer){0, HTTP_OK, METRICS_TYPE, metrics_write(&asked)}
                                         : answer_api(&asked, path + strlen(API));
    answer->expiry = budget_expiry(asked.began);
    dashboard->kept_bytes += strlen(uri) + strlen(answer->body);
    g_hash_table_insert(dashboard->answers, g_strdup(uri), answer);
    return answer;
}

/* The time that it takes says nothing of where the two differ. */
static bool is_token(const char *shown, const char *token)
{
    volatile unsigned char difference = 0;

    if (!shown || strlen(shown) != strlen(token))
        return false;
    for (size_t i = 0; token[i]; i++)
        difference |= shown[i] ^ token[i];
    return !difference;
}

static bool may_read(const Dashboard *dashboard, struct evhttp_request *request, const struct evkeyvalq *parameters)
{
    const char *header = evhttp_find_header(evhttp_request_get_input_headers(request), "Authorization");
    bool is_bearer = header && g_ascii_strncasecmp(header, BEARER, strlen(BEARER)) == 0;

    return !dashboard->token || is_token(evhttp_find_header(parameters, "token"), dashboard->token) ||
           (is_bearer && is_token(header + strlen(BEARER), dashboard->token));
}

static void serve_data(Dashboard *dashboard, struct evhttp_request *request, const char *path)
{
    const char *query = evhttp_uri_get_query(evhttp_request_get_evhttp_uri(request));
    struct evkeyvalq parameters;
    bool is_readable = evhttp_parse_query_str(query ? query : "", &parameters) == 0;

    if (!may_read(dashboard, request, &parameters)) {
        evhttp_add_header(evhttp_request_get_output_headers(request), "WWW-Authenticate", "Bearer realm=\"Kuntur\"");
        refuse(request, HTTP_UNAUTHORIZED, "this needs the pool's web token; `kuntur web` prints an address with it");
    } else if (!is_readable) {
        refuse(request, HTTP_BADREQUEST, "the query must be name=value pairs with & between them");
    } else {
        evhttp_remove_header(&parameters, "token");
        const KeptAnswer *answer = answer_for(dashboard, evhttp_request_get_uri(request), path, &parameters);
        reply(request, answer->status, answer->type, answer->body);
    }
    evhttp_clear_headers(&parameters);
}

static void on_request(struct evhttp_request *request, void *dashboard)
{
    const char *encoded = evhttp_uri_get_path(evhttp_request_get_evhttp_uri(request));
    g_autofree char *path = g_uri_unescape_string(encoded, NULL);
    const char *type = NULL, *file = path ? page_file(path, &type) : NULL;

    if (!(evhttp_request_get_command(request) & (EVHTTP_REQ_GET | EVHTTP_REQ_HEAD))) {
        evhttp_add_header(evhttp_request_get_output_headers(request), "Allow", "GET, HEAD");
        refuse(request, HTTP_BADMETHOD, "the dashboard is read-only; it takes GET and HEAD");
    } else if (!path) {
        refuse(request, HTTP_BADREQUEST, "the path's percent-encoding is wrong");
    } else if (g_str_has_prefix(path, API) || g_str_equal(path, METRICS)) {
        serve_data(dashboard, request, path);
    } else if (file) {
        reply(request, HTTP_OK, type, file);
    } else {
        refuse(request, HTTP_NOTFOUND, "there is nothing here; try /, /api/v1/pool or /metrics");
    }
}

/* Life */

static void on_sample(evutil_socket_t fd G_GNUC_UNUSED, short what G_GNUC_UNUSED, void *data)
{
    PoolView *known = data;

    sched_set_time(known->source.sched, clock_wall());

    g_auto(Shares) shares = sched_shares(known->source.sched);
    timeline_add(known->timeline, (int64_t)clock_wall(), &shares);
}

Dashboard *dashboard_new(struct event_base *loop, const WebSource *source)
{
    Dashboard *dashboard = g_new(Dashboard, 1);

    *dashboard = (Dashboard){
        loop,
        .known = {*source, (int64_t)clock_wall(), queue_index_new(), job_events_new(), .timeline = timeline_new()},
        .sampler = event_new(loop, -1, EV_PERSIST, on_sample, &dashboard->known),
        .answers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_answer),
    };
    evtimer_add(dashboard->sampler, &(struct timeval){.tv_sec = TIMELINE_INTERVAL});
    event_active(dashboard->sampler, EV_TIMEOUT, 0);
    return dashboard;
}

void dashboard_free(Dashboard *dashboard)
{
    g_clear_pointer(&dashboard->port, http_port_close);
    event_free(dashboard->sampler);
    g_hash_table_unref(dashboard->answers);
    overview_clear(&dashboard->known.overview);
    timeline_free(dashboard->known.timeline);
    job_events_free(dashboard->known.events);
    queue_index_free(dashboard->known.index);
    g_free(dashboard->token);
    g_free(dashboard);
}

unsigned dashboard_listen(Dashboard *dashboard, const Address *address, GError **error)
{
    g_clear_pointer(&dashboard->port, http_port_close);
    dashboard->port = http_port_open(dashboard->loop, address, on_request, dashboard, error);
    return dashboard->port ? http_port_number(dashboard->port) : 0;
}

void dashboard_require(Dashboard *dashboard, const char *token)
{
    g_free(dashboard->token);
    dashboard->token = g_strdup(token);
}

void dashboard_put_job(Dashboard *dashboard, JobId id, int cluster_size, const Ad *job, bool is_news)
{
    PoolView *known = &dashboard->known;
    ShownState before =
        queue_index_put(known->index, id, cluster_size, sched_submitter_of(known->source.sched, job), job);

    if (is_news)
        job_events_note(known->events, id, before, job);
}

void dashboard_drop_job(Dashboard *dashboard, JobId id, const Ad *job)
{
    queue_index_remove(dashboard->known.index, id);
    if (shown_state_of(job) == SHOWN_DONE)
        job_events_note_leaver(dashboard->known.events, id, job);
}
