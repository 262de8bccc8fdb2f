#include "server/addresses.h"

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

bool addresses_read(Addresses *addresses, const Config *config, GError **error)
{
    if (!read_address(config, "SERVER_LISTEN", true, &addresses->listen, error) ||
        !read_address(config, "SERVER_ADDRESS", false, &addresses->outside, error) ||
        !read_web_address(config, &addresses->web, error))
        return false;
    if (addresses->outside.host && address_is_wildcard(&addresses->outside)) {
        Origin origin = config_origin(config, "SERVER_ADDRESS");
        return fail_at(error, &origin, "SERVER_ADDRESS must be a name or an address that other machines can dial");
    }
    addresses->host_name = config_expand(config, "FULL_HOSTNAME", NULL, NULL);
    if (!addresses->host_name)
        addresses->host_name = g_strdup(g_get_host_name());
    return true;
}

void addresses_clear(Addresses *addresses)
{
    address_clear(&addresses->listen);
    address_clear(&addresses->outside);
    address_clear(&addresses->web);
    g_clear_pointer(&addresses->host_name, g_free);
}

Address addresses_advertised(const Addresses *addresses, const Address *listening)
{
    char *own = address_is_wildcard(listening) ? addresses->host_name : listening->host;

    return (Address){addresses->outside.host ? addresses->outside.host : own,
                     addresses->outside.port ? addresses->outside.port : listening->port};
}

bool addresses_listen_at(const Addresses *addresses, const Address *listening)
{
    return g_strcmp0(addresses->listen.host, listening->host) == 0 && addresses->listen.port == listening->port;
}
