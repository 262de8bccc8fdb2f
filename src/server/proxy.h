/* The server's end of a job's transfers, done with the rights of the job's owner: by a steward (server/steward.h) in a
 * system pool, and by the calling thread in a personal one. */
#pragma once
#include "sandbox/depot.h"

typedef struct Proxy Proxy;

/* Main thread only. NULL in a personal pool. */
Proxy *proxy_new(const Ad *job);
void proxy_free(Proxy *proxy);

/* These block, and take NULL for the proxy. To revoke a transfer, its socket must be interrupted as well. */
void proxy_serve(const Proxy *proxy, const Depot *depot, TransferMode mode, int socket);
void proxy_delete(const Proxy *proxy, const char *path); /* a file, or a folder and all in it */

/* The folder in the home for an owner's checkpoints and spooled files, which the server can list. The caller frees it.
 */
char *proxy_spool(const char *owner);

/* An owner for each such folder. The caller frees the list. */
GStrv proxy_spool_owners(void);
