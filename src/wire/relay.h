/* Carries bytes both ways between a TLS connection and a plain socket, in constant memory. */
#pragma once
#include <openssl/types.h>

/* Borrows both, and neither may block. Returns when one of them has ended and the other has been given all that came
 * before, or when the network has been dead for half a minute. */
void relay_run(SSL *remote, int local);
