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
} Reach;

/* The reach must be zeroed, and is to be cleared also on error. */
bool reach_read(Reach *reach, const Config *config, GError **error);
void reach_clear(Reach *reach);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reach, reach_clear)

/* What a new token carries while the server listens there. It borrows its host from the arguments. */
Address reach_advertised(const Reach *reach, const Address *listening);

/* Whether SERVER_LISTEN is still that. */
bool reach_listens_at(const Reach *reach, const Address *listening);
