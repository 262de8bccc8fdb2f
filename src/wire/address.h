/* TCP addresses as people write them: host:port, or [::1]:port for IPv6. */
#pragma once
#include "base/error.h"

#include <netdb.h>

typedef struct {
    char *host; /* without brackets */
    unsigned port;
} Address;

/* A port that is not needed and not given reads as 0. On error the address is untouched. */
bool address_parse(const char *text, bool needs_port, Address *address, GError **error);
void address_clear(Address *address);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Address, address_clear)

/* The caller frees it. */
char *address_format(const Address *address);

/* Whether it stands for every interface: *, 0.0.0.0 or [::]. */
bool address_is_wildcard(const Address *address);

typedef struct addrinfo AddressList;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AddressList, freeaddrinfo)

/* May block for as long as the name service likes. NULL on error. */
AddressList *address_resolve(const Address *address, GError **error);
