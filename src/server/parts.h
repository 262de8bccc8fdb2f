/* The server's state, joined up. Each part is given only the earlier ones that it needs; requests see them all. */
#pragma once
#include "server/glidein_office.h"
#include "server/local.h"
#include "server/periodic.h"
#include "server/tokens.h"
#include "server/web_office.h"
#include "store/history.h"

typedef struct {
    Rulebook rulebook;
    Store *store;
    History *history;
    Journal *journal;
    Outbox *outbox;
    Herald herald;
    Sched *sched;
    Transfers *transfers;
    Queue *queue;
    RunTable *runs;
    Fleet *fleet;
    LocalUniverse *local;
    Periodic *periodic;
    Tokens *tokens;
    GlideinOffice office;
    WebOffice web;
    struct event *wake_timer;
} Parts;

/* Reads back the pool in the home. The parts must be zeroed but for the rulebook, and must not move afterwards. */
bool parts_open(Parts *parts, struct event_base *loop, GError **error);
void parts_close(Parts *parts);

/* Carries out every decision that the scheduler will make now. */
void parts_dispatch(Parts *parts);

/* Hands all that has changed to the journal's writer, which must be ready. */
void parts_commit(Parts *parts);

/* Reads the configuration again, and has the workers do so. On error the old one stays in force. Returns its warnings,
 * which it also logs; NULL on error. */
GStrv parts_reconfigure(Parts *parts, GError **error);
