#include "cli/this_pool.h"
#include "base/home.h"
#include "server/addresses.h"
#include "wire/dial.h"

const Flag this_pool_flags[] = {
    {THIS_POOL_FLAG, "n|ame", "HOST", "the server's host, which must be this pool's"},
    {THIS_POOL_FLAG, "p|ool", "HOST", "the pool's host, which must be this pool's"},
    {0},
};

bool host_names_agree(const char *a, const char *b)
{
    size_t length = MIN(strlen(a), strlen(b));
    const char *rest = a[length] ? a + length : b + length;

    return g_ascii_strncasecmp(a, b, length) == 0 && (!*rest || (*rest == '.' && !memchr(a, '.', length)));
}

static bool is_this_host(const char *host)
{
    return host_names_agree(host, g_get_host_name()) || host_names_agree(host, "localhost") ||
           g_str_equal(host, "127.0.0.1") || g_str_equal(host, "::1");
}

/* Whether it is a name by which other machines know this one's server. */
static bool is_configured(const char *host)
{
    g_autoptr(Config) config = config_load(READER_SERVER, NULL);
    g_auto(Addresses) addresses = {0};

    return config && addresses_read(&addresses, config, NULL) &&
           ((addresses.listen.host && host_names_agree(host, addresses.listen.host)) ||
            (addresses.outside.host && host_names_agree(host, addresses.outside.host)));
}

/* The port is not compared: scripts give the collector's. */
static bool check_remote(const char *name, const char *host, GError **error)
{
    const Token *token = dial_token(error);

    if (!token)
        return false;
    return host_names_agree(host, token->server.host) || (is_this_host(host) && is_this_host(token->server.host)) ||
           fail(error, "\"%s\" is not %s, the pool of KUNTUR_TOKEN_FILE; give that, or another token", name,
                token->server.host);
}

bool this_pool_check(const char *name, GError **error)
{
    const char *at = strrchr(name, '@');
    g_auto(Address) named = {0};

    if (!address_parse(at ? at + 1 : name, false, &named, error))
        return false;
    if (dial_token_file())
        return check_remote(name, named.host, error);
    return is_this_host(named.host) || is_configured(named.host) ||
           fail(error, "\"%s\" is not this host, %s; to reach another pool, set KUNTUR_TOKEN_FILE to a token of it",
                name, g_get_host_name());
}

char *this_pool_describe(void)
{
    const Token *token = dial_token(NULL);
    g_autofree char *place = token ? address_format(&token->server) : g_strdup(home_directory());

    return g_strdup_printf("%s : <%s>", token ? token->server.host : g_get_host_name(), place);
}
