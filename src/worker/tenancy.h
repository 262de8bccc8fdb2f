/* Whether a worker runs each job as its submitter, and the scratch root that it then needs: one that every account can
 * pass through, and that only root can list or change. */
#pragma once
#include "config/config.h"
#include "worker/folder.h"

/* A worker does so if it is root, and serves a system pool or has joined by token. This sets the folder's has_tenants,
 * and moves its scratch root if the default is out of reach or too long for a job's sockets. */
bool tenancy_settle(WorkerFolder *folder, const Config *config, GError **error);

/* Whether it may run root's own jobs too, which only a token from root's personal pool allows. */
bool tenancy_serves_root(void);
