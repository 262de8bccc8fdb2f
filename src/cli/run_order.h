/* What `kuntur run` is asked to run, and its submission. The submit library makes the ads, so the site's defaults and
 * rules apply as to any job; the words and the environment go in afterwards, where no macro can touch them. */
#pragma once
#include "cli/run_output.h"
#include "client/client.h"
#include "config/config.h"

/* As timeout(1) and the shells have them. */
enum { EXIT_OUT_OF_TIME = 124, EXIT_NO_STATUS = 125, EXIT_CANNOT_EXECUTE = 126, EXIT_NOT_FOUND = 127 };

typedef struct {
    GPtrArray *words;    /* the command and its arguments; borrows them */
    GPtrArray *commands; /* lines of the submit language; owns them */
    GPtrArray *items;    /* one for each job; NULL without --each */
    bool anywhere;       /* a machine that lacks the current folder will do */
    int cluster;         /* once it is submitted */
    int refusal;         /* the exit status if it is not */
} RunOrder;

RunOrder run_order_new(void);
void run_order_clear(RunOrder *order);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RunOrder, run_order_clear)

/* Takes each line that is not blank as an item. "-" is standard input. */
bool run_order_read_items(RunOrder *order, const char *path, GError **error);

int run_order_size(const RunOrder *order);

/* Queues the jobs as one cluster. With no `output` they write kuntur-CLUSTER.PROC.out and .err in the current folder.
 * `warnings` receives sentences to g_free. */
bool run_order_submit(RunOrder *order, Client *client, const Config *config, const RunOutput *output,
                      GPtrArray *warnings, GError **error);
