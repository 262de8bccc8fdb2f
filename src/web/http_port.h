/* The HTTP port. It bounds what callers can take of the server: the size of a request, the time to send it, the
 * part of the loop's time that goes to answers, and the number of connections. When that is reached, the connection
 * that has been quiet for longest makes way. */
#pragma once
#include "wire/address.h"

#include <event2/event.h>
#include <event2/http.h>

typedef struct HttpPort HttpPort;

/* Gets each request, and must answer it before it returns. */
typedef void HttpHandler(struct evhttp_request *request, void *data);

/* NULL on error. */
HttpPort *http_port_open(struct event_base *loop, const Address *address, HttpHandler *handler, void *data,
                         GError **error);
void http_port_close(HttpPort *port);

/* The one that was picked, if the address had 0. */
unsigned http_port_number(const HttpPort *port);
