#include "cli/this_pool.h"

const Flag this_pool_flags[] = {
    {THIS_POOL_FLAG, "n|ame", "HOST", "the server's host, which must be this one"},
    {THIS_POOL_FLAG, "p|ool", "HOST", "the pool's host, which must be this one"},
    {0},
};

bool host_names_agree(const char *a, const char *b)
{
    size_t length = MIN(strlen(a), strlen(b));
    const char *rest = a[length] ? a + length : b + length;

    return g_ascii_strncasecmp(a, b, length) == 0 && (!*rest || (*rest == '.' && !memchr(a, '.', length)));
}

bool this_pool_check(const char *name, GError **error)
{
    const char *at = strrchr(name, '@');
    const char *start = at ? at + 1 : name;
    g_autofree char *host = g_strndup(start, strcspn(start, ":"));

    if (host_names_agree(host, g_get_host_name()) || host_names_agree(host, "localhost") ||
        g_str_equal(host, "127.0.0.1"))
        return true;
    return fail(error, "\"%s\" is not this host, %s; the commands reach only the pool in KUNTUR_HOME", name,
                g_get_host_name());
}
