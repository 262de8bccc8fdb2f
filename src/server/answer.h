/* The answer to a query, sent a slice at a time as the client takes it. However long it is, and however slowly it
 * is read, it holds up the loop for no more than a slice and costs no more memory than one. */
#pragma once
#include "server/peer.h"
#include "server/rights.h"
#include "server/rows.h"
#include "store/history.h"

typedef struct Answer Answer;

/* Each reads the selection and the limit from the request. NULL on error. */
Answer *answer_from_queue(const JobTable *table, Sched *sched, const Herald *herald, RowMaker *make_row,
                          const Ad *request, GError **error);
Answer *answer_from_history(History *history, const Ad *request, GError **error);
Answer *answer_from_ads(GPtrArray *ads, const Ad *request, GError **error); /* keeps a reference to the array */

/* Has an answer that lists jobs show no more of them than these rights allow, to the constraint as to the client. */
void answer_veil(Answer *answer, Rights rights);

/* Has it make do with its part of a slice, which this many answers share. */
void answer_share_slice(Answer *answer, guint answers);

/* About what it holds in memory. */
size_t answer_weigh(const Answer *answer);

void answer_free(Answer *answer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Answer, answer_free)

/* Sends at least one ROWS. Returns false if that was the last slice, or on error; `error` must not be NULL. */
bool answer_send_slice(Answer *answer, Peer *peer, GError **error);
