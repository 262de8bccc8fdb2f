#include "server/web_office.h"
#include "base/home.h"
#include "base/log.h"
#include "job/attr.h"
#include "server/rows.h"
#include "wire/tls.h"
#include "wire/token.h"

static const char TOKEN_FILE[] = "web.token";

/* The source */

static const Job *job_at(const WebOffice *office, JobId id)
{
    const JobTable *table = queue_table(office->queue);

    if (id.proc != WHOLE_CLUSTER)
        return table_job(table, id);
    return table_cluster(table, id.cluster) ? table_first_from(table, (JobId){id.cluster, 0}) : NULL;
}

static const Ad *find_job(void *office, JobId id)
{
    const Job *job = job_at(office, id);

    return job ? job->ad : NULL;
}

static Ad *explain_job(void *owner, JobId id, bool is_thorough)
{
    const WebOffice *office = owner;
    const Job *job = job_at(office, id);

    if (!job->dormant)
        return (is_thorough ? row_for_reason : row_without_estimate)(office->sched, office->herald, job);

    Ad *row = ad_new(NULL);
    ad_set_string(row, ATTR(Reason), "not_materialized");
    ad_set_string(
        row, ATTR(Message),
        "Its submission's max_materialize or max_idle lets it in as earlier jobs of the cluster start or end.");
    return row;
}

static GPtrArray *list_machines(void *office)
{
    return fleet_describe(((WebOffice *)office)->fleet, false);
}

static GPtrArray *list_glideins(void *office)
{
    return glideins_describe(((WebOffice *)office)->glideins);
}

static int64_t count_commits(void *office)
{
    return journal_commit_count(((WebOffice *)office)->herald->journal);
}

static void on_job(const Job *job, bool is_gone, void *dashboard)
{
    if (is_gone)
        dashboard_drop_job(dashboard, job->id, job->ad);
    else
        dashboard_put_job(dashboard, job->id, cluster_of((Job *)job)->size, job->ad, true);
}

static void open_dashboard(WebOffice *office)
{
    const JobTable *table = queue_table(office->queue);
    WebSource source = {office->sched, office->history, office,        find_job,
                        explain_job,   list_machines,   list_glideins, count_commits};

    office->dashboard = dashboard_new(office->loop, &source);
    for (Job *job = table_first_from(table, (JobId){0}); job; job = table_first_from(table, job_id_after(job->id)))
        dashboard_put_job(office->dashboard, job->id, cluster_of(job)->size, job->ad, false);
    queue_observe(office->queue, on_job, office->dashboard);
}

/* The token */

static bool is_public(const WebOffice *office)
{
    return config_bool(office->herald->rulebook->config, "WEB_PUBLIC");
}

static bool make_token(WebOffice *office, GError **error)
{
    g_autofree char *path = home_file(TOKEN_FILE);
    g_autofree char *token = tls_new_secret();
    g_autofree char *line = g_strconcat(token, "\n", NULL);

    if (!g_file_set_contents_full(path, line, -1, G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE, 0600,
                                  error))
        return false;
    g_free(office->token);
    office->token = g_steal_pointer(&token);
    return true;
}

static bool load_token(WebOffice *office, GError **error)
{
    g_autofree char *path = home_file(TOKEN_FILE);
    g_autofree char *text = NULL;

    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return make_token(office, error);
    if (!g_file_get_contents(path, &text, NULL, error))
        return false;
    if (strlen(g_strstrip(text)) != TOKEN_DIGITS || text[strspn(text, "0123456789abcdef")])
        return fail(error, "%s holds no web token; delete it to have a new one made", path);
    office->token = g_steal_pointer(&text);
    return true;
}

/* The settings */

static char *bare_address(const WebOffice *office)
{
    char *host =
        address_is_wildcard(&office->asked) ? office->herald->rulebook->addresses.host_name : office->asked.host;
    g_autofree char *place = address_format(&(Address){host, office->port});

    return g_strdup_printf("http://%s/", place);
}

static bool listen_at(WebOffice *office, const Address *address, GError **error)
{
    if (g_strcmp0(address->host, office->asked.host) == 0 && address->port == office->asked.port)
        return true;
    address_clear(&office->asked);
    office->asked = (Address){g_strdup(address->host), address->port};
    if (!(office->port = dashboard_listen(office->dashboard, address, error))) {
        g_prefix_error(error, "change WEB_LISTEN; ");
        return false;
    }

    g_autofree char *text = bare_address(office);
    log_info("the dashboard is at %s", text);
    return true;
}

static bool serve(WebOffice *office, const Address *address, GError **error)
{
    if (!office->token && !load_token(office, error))
        return false;
    if (!office->dashboard)
        open_dashboard(office);
    dashboard_require(office->dashboard, is_public(office) ? NULL : office->token);
    return listen_at(office, address, error);
}

bool web_office_follow(WebOffice *office, GError **error)
{
    const Address *address = &office->herald->rulebook->addresses.web;

    if (address->host && serve(office, address, error))
        return true;
    web_office_close(office);
    return !address->host;
}

void web_office_close(WebOffice *office)
{
    if (office->dashboard)
        queue_stop_observing(office->queue, office->dashboard);
    g_clear_pointer(&office->dashboard, dashboard_free);
    g_clear_pointer(&office->token, g_free);
    address_clear(&office->asked);
}

static bool is_on(const WebOffice *office, GError **error)
{
    if (!office->dashboard && office->herald->rulebook->addresses.web.host)
        return fail(error, "the dashboard could not be started; `kuntur reconfig` tries again and says why");
    return office->dashboard ||
           fail(error, "the dashboard is off; put WEB_LISTEN = localhost:8642 in the configuration "
                       "file and run `kuntur reconfig`");
}

char *web_office_address(const WebOffice *office, GError **error)
{
    if (!is_on(office, error))
        return NULL;

    g_autofree char *address = bare_address(office);
    return is_public(office) ? g_steal_pointer(&address) : g_strconcat(address, "?token=", office->token, NULL);
}

bool web_office_renew(WebOffice *office, GError **error)
{
    return is_on(office, error) && make_token(office, error) && web_office_follow(office, error);
}
