/* The read-only dashboard, its API and its metrics (docs/api.md), served on the server's loop. It must hear of every
 * job in the queue, and of each change to one. */
#pragma once
#include "web/source.h"
#include "wire/address.h"

#include <event2/event.h>

typedef struct Dashboard Dashboard;

/* It answers nobody until it listens. Copies the source. */
Dashboard *dashboard_new(struct event_base *loop, const WebSource *source);
void dashboard_free(Dashboard *dashboard);

/* Leaves the address that it had, also on error. Returns the port; 0 on error. */
unsigned dashboard_listen(Dashboard *dashboard, const Address *address, GError **error);

/* Copies the token that callers must show; with NULL they need none. */
void dashboard_require(Dashboard *dashboard, const char *token);

/* `is_news` is false for a job that was there before the dashboard. */
void dashboard_put_job(Dashboard *dashboard, JobId id, int cluster_size, const Ad *job, bool is_news);
void dashboard_drop_job(Dashboard *dashboard, JobId id, const Ad *job);
