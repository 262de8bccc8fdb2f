/* What the glide-ins (glidein/glideins.h) get of the server's other parts. */
#pragma once
#include "glidein/glideins.h"
#include "server/fleet.h"
#include "server/tokens.h"

typedef struct {
    const Rulebook *rulebook;
    Journal *journal;
    Tokens *tokens;
    Fleet *fleet;
    Glideins *glideins;
    GArray *removals; /* of Effect: run once scancel has been tried */
} GlideinOffice;

/* The office must have the parts that it borrows, and must not move afterwards. */
void glidein_office_open(GlideinOffice *office, struct event_base *loop, Sched *sched);

/* It may be zeroed. */
void glidein_office_close(GlideinOffice *office);
