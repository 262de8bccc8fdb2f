#include "server/answer.h"
#include "base/clock.h"
#include "server/selection.h"

static const double SLICE_SECONDS = 0.002;

struct Answer {
    Selection selection;
    int64_t rows_left;
    /* The source is one of these. */
    const Queue *queue;
    HistoryCursor *history;
    GPtrArray *ads;
    guint next_ad;
};

static Answer *answer_new(const Ad *request, GError **error)
{
    g_autoptr(Answer) answer = g_new0(Answer, 1);
    int64_t limit = ad_get_int(request, FIELD(Limit), 0);

    answer->rows_left = limit > 0 ? limit : INT64_MAX;
    return selection_read(&answer->selection, request, error) ? g_steal_pointer(&answer) : NULL;
}

Answer *answer_from_queue(const Queue *queue, const Ad *request, GError **error)
{
    Answer *answer = answer_new(request, error);

    if (answer)
        answer->queue = queue;
    return answer;
}

Answer *answer_from_history(History *history, const Ad *request, GError **error)
{
    g_autoptr(Answer) answer = answer_new(request, error);
    bool forwards = ad_get_bool(request, FIELD(Forwards), false);

    if (!answer || !(answer->history = history_cursor_new(history, answer->selection.ids, forwards, error)))
        return NULL;
    return g_steal_pointer(&answer);
}

Answer *answer_from_ads(GPtrArray *ads, const Ad *request, GError **error)
{
    Answer *answer = answer_new(request, error);

    if (answer)
        answer->ads = g_ptr_array_ref(ads);
    return answer;
}

void answer_free(Answer *answer)
{
    selection_clear(&answer->selection);
    g_clear_pointer(&answer->history, history_cursor_free);
    g_clear_pointer(&answer->ads, g_ptr_array_unref);
    g_free(answer);
}

static Ad *next_candidate(Answer *answer, GError **error)
{
    if (answer->history)
        return history_cursor_next(answer->history, error);
    if (answer->ads)
        return answer->next_ad < answer->ads->len ? ad_ref(answer->ads->pdata[answer->next_ad++]) : NULL;

    const Job *job = selection_next(&answer->selection, answer->queue);
    return job ? ad_ref(job->ad) : NULL;
}

/* Rows that share a parent travel together, and the parent once. */
static void add_row(Message *rows, const Ad *ad, Peer *peer)
{
    const Ad *parent = ad_parent(ad);

    if (parent && parent != rows->head) {
        if (rows->ads->len)
            peer_send(peer, rows);
        g_ptr_array_set_size(rows->ads, 0);
        ad_unref(rows->head);
        rows->head = ad_ref(parent);
    }
    message_add(rows, ad);
}

bool answer_send_slice(Answer *answer, Peer *peer, GError **error)
{
    g_autoptr(Message) rows = message_new(MSG_ROWS);
    double deadline = clock_boot() + SLICE_SECONDS;
    bool more = true;

    do {
        g_autoptr(Ad) ad = next_candidate(answer, error);
        if (ad && selection_admits(&answer->selection, ad)) {
            add_row(rows, ad, peer);
            answer->rows_left--;
        }
        more = ad && answer->rows_left > 0;
    } while (more && clock_boot() < deadline);
    peer_send(peer, rows);
    return more;
}
