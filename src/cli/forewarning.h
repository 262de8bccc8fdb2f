/* Says at submission that jobs would wait for ever, while the user is still there to mend it. */
#pragma once
#include "client/client.h"

/* Adds a sentence (to g_free), and returns true, if the cluster that has just been queued has jobs that no machine
 * could run. They are queued whatever the server answers, so a failure is passed over; the client is then good only for
 * freeing. */
bool forewarning_add(GPtrArray *warnings, Client *client, int cluster, int jobs);
