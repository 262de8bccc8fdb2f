/* Where the server listens for other machines, and the address by which tokens send them there. */
#pragma once
#include "config/config.h"
#include "wire/address.h"

/* A host is NULL where the setting is unset. */
typedef struct {
    Address listen;  /* SERVER_LISTEN */
    Address outside; /* SERVER_ADDRESS; its port is 0 if it gives none */
    Address web;     /* WEB_LISTEN; its port is 0 if any will do */
    char *host_name;
} Addresses;

/* They must be zeroed, and are to be cleared also on error. */
bool addresses_read(Addresses *addresses, const Config *config, GError **error);
void addresses_clear(Addresses *addresses);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Addresses, addresses_clear)

/* What a new token carries while the server listens there. It borrows its host from the arguments. */
Address addresses_advertised(const Addresses *addresses, const Address *listening);

/* Whether SERVER_LISTEN is still that. */
bool addresses_listen_at(const Addresses *addresses, const Address *listening);
