/* Carries one call's bytes both ways between a TLS connection and a plain socket, in constant memory. They travel in
 * loads, each after its length in 32 big-endian bits. An empty load stands for hanging up, so that the connection can
 * outlive the call. */
#pragma once
#include <openssl/types.h>
#include <stdbool.h>

/* Borrows both; the former must not block. Returns when one end has hung up and the other has been given all that came
 * before, or when the network has been dead for half a minute. True if the connection is fit for another call. */
bool relay_run(SSL *remote, int local);
