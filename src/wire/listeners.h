/* Listening for TCP on every address that a host's name stands for. */
#pragma once
#include "wire/address.h"

#include <event2/listener.h>

/* An array that owns an evconnlistener for each, which takes no connection until it is given a callback. A port of 0 is
 * set to the one that was picked. NULL on error. */
GPtrArray *listeners_open(struct event_base *loop, const char *host, unsigned *port, GError **error);
