#include "wire/listeners.h"

#include <errno.h>

/* It is in the same place for both families. */
static in_port_t *port_in(void *address)
{
    G_STATIC_ASSERT(offsetof(struct sockaddr_in, sin_port) == offsetof(struct sockaddr_in6, sin6_port));
    return &((struct sockaddr_in *)address)->sin_port;
}

static bool is_repeated(const AddressList *addresses, const AddressList *address)
{
    for (const AddressList *earlier = addresses; earlier != address; earlier = earlier->ai_next) {
        if (earlier->ai_addrlen == address->ai_addrlen &&
            !memcmp(earlier->ai_addr, address->ai_addr, address->ai_addrlen))
            return true;
    }
    return false;
}

static struct evconnlistener *listen_at(struct event_base *loop, const AddressList *address, unsigned flags,
                                        unsigned *port)
{
    struct sockaddr_storage place;
    socklen_t length = address->ai_addrlen;

    *port_in(memcpy(&place, address->ai_addr, length)) = htons(*port);

    struct evconnlistener *listener = evconnlistener_new_bind(
        loop, NULL, NULL, flags | LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC | LEV_OPT_REUSEABLE, SOMAXCONN,
        (struct sockaddr *)&place, (int)length);
    if (listener && getsockname(evconnlistener_get_fd(listener), (struct sockaddr *)&place, &length) == 0)
        *port = ntohs(*port_in(&place));
    return listener;
}

/* A name often has an address that this machine cannot use, such as IPv6 where that is switched off. */
GPtrArray *listeners_open(struct event_base *loop, const char *host, unsigned *port, GError **error)
{
    Address wanted = {(char *)host, *port};
    g_autofree char *text = address_format(&wanted);
    g_autoptr(AddressList) addresses = address_resolve(&wanted, error);
    g_autoptr(GPtrArray) listeners = g_ptr_array_new_with_free_func((GDestroyNotify)evconnlistener_free);
    bool is_sound = true;

    if (!addresses)
        return NULL;
    for (const AddressList *address = addresses; address && is_sound; address = address->ai_next) {
        unsigned flags = address->ai_family == AF_INET6 && addresses->ai_next ? LEV_OPT_BIND_IPV6ONLY : 0;
        if (is_repeated(addresses, address))
            continue;
        struct evconnlistener *listener = listen_at(loop, address, flags, port);
        is_sound = listener || errno == EADDRNOTAVAIL || errno == EAFNOSUPPORT;
        if (listener)
            g_ptr_array_add(listeners, listener);
    }
    if (is_sound && listeners->len)
        return g_steal_pointer(&listeners);
    fail_errno(error, "cannot listen on %s", text);
    return NULL;
}
