/* The Unix socket in the pool's home. Each function returns a close-on-exec descriptor, or -1. */
#pragma once
#include "base/error.h"

/* Replaces any old socket, so the caller must hold the server's lock. The descriptor does not block. */
int socket_listen(GError **error);

/* The descriptor blocks. */
int socket_connect(GError **error);
