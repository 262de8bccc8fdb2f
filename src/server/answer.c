#include "server/answer.h"
#include "base/clock.h"
#include "server/excerpt.h"

static const double SLICE_SECONDS = 0.002;
enum { BYTES_PER_AD = 1024 };

struct Answer {
    Walk walk;
    Excerpt excerpt;
    int64_t rows_left;
    Veil veil;
    double slice; /* in seconds */
    /* The source is one of these. */
    const JobTable *table;
    HistoryCursor *history;
    GPtrArray *ads;
    guint next_ad;
    /* For the queue. */
    Sched *sched;
    const Herald *herald;
    RowMaker *make_row;
};

static Answer *answer_new(const Ad *request, GError **error)
{
    g_autoptr(Answer) answer = g_new0(Answer, 1);
    int64_t limit = ad_get_int(request, FIELD(Limit), 0);

    answer->slice = SLICE_SECONDS;
    answer->veil.rights.administers = true;
    answer->rows_left = limit > 0 ? limit : INT64_MAX;
    excerpt_read(&answer->excerpt, request);
    return walk_read(&answer->walk, request, error) ? g_steal_pointer(&answer) : NULL;
}

Answer *answer_from_queue(const JobTable *table, Sched *sched, const Herald *herald, RowMaker *make_row,
                          const Ad *request, GError **error)
{
    Answer *answer = answer_new(request, error);

    if (answer) {
        answer->table = table;
        answer->sched = sched;
        answer->herald = herald;
        answer->make_row = make_row;
    }
    return answer;
}

Answer *answer_from_history(History *history, const Ad *request, GError **error)
{
    g_autoptr(Answer) answer = answer_new(request, error);
    bool forwards = ad_get_bool(request, FIELD(Forwards), false);

    if (!answer ||
        !(answer->history = history_cursor_new(history, answer->walk.ids, &answer->walk.clues, forwards, error)))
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

void answer_veil(Answer *answer, Rights rights)
{
    answer->veil.rights = rights;
}

void answer_share_slice(Answer *answer, guint answers)
{
    answer->slice = SLICE_SECONDS / MAX(answers, 1);
}

size_t answer_weigh(const Answer *answer)
{
    return answer->ads ? (size_t)answer->ads->len * BYTES_PER_AD : 0;
}

void answer_free(Answer *answer)
{
    veil_clear(&answer->veil);
    excerpt_clear(&answer->excerpt);
    walk_clear(&answer->walk);
    g_clear_pointer(&answer->history, history_cursor_free);
    g_clear_pointer(&answer->ads, g_ptr_array_unref);
    g_free(answer);
}

/* A constraint is on the job as `q` shows it, whatever row is made of it. */
static Ad *row_if_selected(Answer *answer, const Job *job)
{
    if (job->dormant)
        return NULL;

    g_autoptr(Ad) whole = row_for_job(answer->sched, answer->herald, job);
    g_autoptr(Ad) shown = veil_apply(&answer->veil, whole);
    int jobs = excerpt_fold(&answer->excerpt, &answer->walk, job, shown);
    if (!walk_admits(&answer->walk, shown))
        return NULL;
    return answer->make_row == row_for_job ? excerpt_cut(&answer->excerpt, shown, jobs)
                                           : answer->make_row(answer->sched, answer->herald, job);
}

/* Looks at one more candidate, and sets *row if it is selected. Returns false if there is none. */
static bool take_candidate(Answer *answer, Ad **row, GError **error)
{
    g_autoptr(Ad) ad = NULL;

    if (answer->table) {
        const Job *job = walk_next(&answer->walk, answer->table);
        *row = job ? row_if_selected(answer, job) : NULL;
        return job != NULL;
    }
    if (answer->history)
        ad = history_cursor_next(answer->history, error);
    else if (answer->next_ad < answer->ads->len)
        ad = ad_ref(answer->ads->pdata[answer->next_ad++]);

    g_autoptr(Ad) shown = ad ? veil_apply(&answer->veil, ad) : NULL;
    *row = shown && walk_admits(&answer->walk, shown) ? excerpt_cut(&answer->excerpt, shown, 1) : NULL;
    return ad != NULL;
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
    double deadline = clock_boot() + answer->slice;
    bool more = true;

    if (answer->sched)
        sched_set_time(answer->sched, clock_wall());
    do {
        g_autoptr(Ad) row = NULL;
        more = take_candidate(answer, &row, error) && walk_check(&answer->walk, error);
        if (row) {
            add_row(rows, row, peer);
            more = --answer->rows_left > 0;
        }
    } while (more && clock_boot() < deadline);
    peer_send(peer, rows);
    return more;
}
