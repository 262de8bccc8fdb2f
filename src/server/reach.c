#include "server/reach.h"

static bool read_address(const Config *config, const char *name, bool needs_port, Address *address, GError **error)
{
    const char *text = config_string(config, name);

    if (!text || address_parse(text, needs_port, address, error))
        return true;
    Origin origin = config_origin(config, name);
    g_prefix_error(error, "%s: ", name);
    return error_locate(error, &origin);
}

/* Only here may the port be 0, since nothing has to know it beforehand. */
static bool read_web_address(const Config *config, Address *address, GError **error)
{
    const char *text = config_string(config, "WEB_LISTEN");
    g_autofree char *host = text && g_str_has_suffix(text, ":0") ? g_strndup(text, strlen(text) - strlen(":0")) : NULL;

    if (host && address_parse(host, false, address, NULL) && !address->port)
        return true;
    return read_address(config, "WEB_LISTEN", true, address, error);
}

bool reach_read(Reach *reach, const Config *config, GError **error)
{
    if (!read_address(config, "SERVER_LISTEN", true, &reach->listen, error) ||
        !read_address(config, "SERVER_ADDRESS", false, &reach->outside, error) ||
        !read_web_address(config, &reach->web, error))
        return false;
    if (reach->outside.host && address_is_wildcard(&reach->outside)) {
        Origin origin = config_origin(config, "SERVER_ADDRESS");
        return fail_at(error, &origin, "SERVER_ADDRESS must be a name or an address that other machines can dial");
    }
    reach->host_name = config_expand(config, "FULL_HOSTNAME", NULL, NULL);
    if (!reach->host_name)
        reach->host_name = g_strdup(g_get_host_name());
    return true;
}

void reach_clear(Reach *reach)
{
    address_clear(&reach->listen);
    address_clear(&reach->outside);
    address_clear(&reach->web);
    g_clear_pointer(&reach->host_name, g_free);
}

Address reach_advertised(const Reach *reach, const Address *listening)
{
    char *own = address_is_wildcard(listening) ? reach->host_name : listening->host;

    return (Address){reach->outside.host ? reach->outside.host : own,
                     reach->outside.port ? reach->outside.port : listening->port};
}

bool reach_listens_at(const Reach *reach, const Address *listening)
{
    return g_strcmp0(reach->listen.host, listening->host) == 0 && reach->listen.port == listening->port;
}
