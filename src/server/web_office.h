/* What the dashboard (web/dashboard.h) gets of the server's other parts, and its settings and token. Without WEB_LISTEN
 * there is no dashboard, and nothing is kept for one. */
#pragma once
#include "server/glidein_office.h"
#include "web/dashboard.h"

typedef struct {
    struct event_base *loop;
    const Herald *herald;
    History *history;
    Sched *sched;
    Queue *queue;
    Fleet *fleet;
    Glideins *glideins;

    Dashboard *dashboard; /* NULL while it is off */
    Address asked;        /* the WEB_LISTEN in force */
    unsigned port;
    char *token;
} WebOffice;

/* Starts, moves or stops the dashboard as the settings say. On error it is off. The office must have the parts that it
 * borrows, with the queue loaded, and must not move afterwards. */
bool web_office_follow(WebOffice *office, GError **error);

/* It may be zeroed. */
void web_office_close(WebOffice *office);

/* The dashboard's address, with the token unless it is public. The caller frees it. NULL on error. */
char *web_office_address(const WebOffice *office, GError **error);

/* The old token stops working. */
bool web_office_renew(WebOffice *office, GError **error);
