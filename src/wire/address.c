#include "wire/address.h"
#include "base/printable.h"

#include <arpa/inet.h>

static bool is_host(const char *host, bool in_brackets)
{
    if (in_brackets)
        return inet_pton(AF_INET6, host, &(struct in6_addr){0}) == 1;
    return g_str_equal(host, "*") || (*host && !host[strspn(host, PLAIN_CHARACTERS)]);
}

bool address_parse(const char *text, bool needs_port, Address *address, GError **error)
{
    bool in_brackets = *text == '[' && strchr(text, ']');
    g_autofree char *host = g_strndup(text + in_brackets, strcspn(text + in_brackets, in_brackets ? "]" : ":"));
    const char *rest = text + strlen(host) + (in_brackets ? strlen("[]") : 0);
    guint64 port = 0;
    bool has_port =
        *rest == ':' ? g_ascii_string_to_unsigned(rest + 1, 10, 1, G_MAXUINT16, &port, NULL) : !*rest && !needs_port;

    if (!has_port || !is_host(host, in_brackets))
        return fail(error,
                    "\"%s\" is not a host and a port from 1 to 65535; write it like pool.example.org:9618, "
                    "or [::1]:9618",
                    text);
    *address = (Address){g_steal_pointer(&host), port};
    return true;
}

void address_clear(Address *address)
{
    g_clear_pointer(&address->host, g_free);
}

char *address_format(const Address *address)
{
    return g_strdup_printf(strchr(address->host, ':') ? "[%s]:%u" : "%s:%u", address->host, address->port);
}

bool address_is_wildcard(const Address *address)
{
    return g_strv_contains((const char *[]){"*", "0.0.0.0", "::", NULL}, address->host);
}

AddressList *address_resolve(const Address *address, GError **error)
{
    struct addrinfo hints = {.ai_flags = AI_PASSIVE | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
    g_autofree char *port = g_strdup_printf("%u", address->port);
    AddressList *list = NULL;
    int status = getaddrinfo(g_str_equal(address->host, "*") ? NULL : address->host, port, &hints, &list);

    if (status == 0)
        return list;
    g_set_error(error, KUNTUR_ERROR, KUNTUR_ERROR_SYSTEM, "cannot find the host %s: %s", address->host,
                gai_strerror(status));
    return NULL;
}
