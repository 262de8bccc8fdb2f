/* A worker's runs, each from the server's order to start it until the server has stored its end. This finds the run
 * that an event concerns; what then happens is in worker/life.h. */
#pragma once
#include "worker/life.h"

typedef struct Runs Runs;

/* Borrows its arguments. The terms may be overwritten at any time. */
Runs *runs_new(const Terms *terms, const char *scratch_root, const LifeDriver *driver, void *owner);
void runs_free(Runs *runs);

/* From now on each job runs as its submitter. Root's are held unless the worker serves root. */
void runs_take_tenants(Runs *runs, bool serves_root);

/* What the server says: MSG_START, MSG_STOP, MSG_FREEZE or MSG_STORED; and MSG_WELCOME. */
void runs_obey(Runs *runs, const Message *order);
void runs_welcome(Runs *runs, const Message *welcome);

/* What the keeper, the couriers and the clock say. */
void runs_react(Runs *runs, int64_t id, const LifeEvent *event);
void runs_react_all(Runs *runs, const LifeEvent *event);

/* The clock has stepped: moves the dates of the runs under way with it. */
void runs_step_time(Runs *runs, double seconds);

/* Stops every run, giving it at most `grace` seconds, and evicts any that the server starts from now on. */
void runs_leave(Runs *runs, double grace);

/* Adds to a MSG_JOIN the runs whose end is not yet stored. */
void runs_list(const Runs *runs, Message *join);

/* The file that a MSG_TAIL asks for, for the caller to free; NULL if the run has none at the moment. *login is set to
 * whom the run belongs to, borrowed. */
char *runs_tail_path(const Runs *runs, const Message *request, const Login **login);

/* Whether any has a process or a transfer. */
bool runs_are_busy(const Runs *runs);
bool runs_are_empty(const Runs *runs);

/* The reports on the runs that have ended, and back. The caller frees the array; its messages are borrowed. */
GPtrArray *runs_export(const Runs *runs);
void runs_import(Runs *runs, const GPtrArray *reports);
