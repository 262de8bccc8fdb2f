#include "server/listing.h"
#include "base/clock.h"
#include "server/selection.h"

static const double SLICE_SECONDS = 0.002;

struct Listing {
    Selection selection;
    int64_t rows_left;
    /* The source is one of these. */
    const Queue *queue;
    HistoryCursor *history;
    GPtrArray *ads;
    guint next_ad;
};

static Listing *listing_new(const Ad *request, GError **error)
{
    g_autoptr(Listing) listing = g_new0(Listing, 1);
    int64_t limit = ad_get_int(request, FIELD(Limit), 0);

    listing->rows_left = limit > 0 ? limit : INT64_MAX;
    return selection_read(&listing->selection, request, error) ? g_steal_pointer(&listing) : NULL;
}

Listing *listing_of_queue(const Queue *queue, const Ad *request, GError **error)
{
    Listing *listing = listing_new(request, error);

    if (listing)
        listing->queue = queue;
    return listing;
}

Listing *listing_of_history(History *history, const Ad *request, GError **error)
{
    g_autoptr(Listing) listing = listing_new(request, error);
    bool forwards = ad_get_bool(request, FIELD(Forwards), false);

    if (!listing || !(listing->history = history_cursor_new(history, listing->selection.ids, forwards, error)))
        return NULL;
    return g_steal_pointer(&listing);
}

Listing *listing_of_ads(GPtrArray *ads, const Ad *request, GError **error)
{
    Listing *listing = listing_new(request, error);

    if (listing)
        listing->ads = g_ptr_array_ref(ads);
    return listing;
}

void listing_free(Listing *listing)
{
    selection_clear(&listing->selection);
    g_clear_pointer(&listing->history, history_cursor_free);
    g_clear_pointer(&listing->ads, g_ptr_array_unref);
    g_free(listing);
}

static Ad *next_candidate(Listing *listing, GError **error)
{
    if (listing->history)
        return history_cursor_next(listing->history, error);
    if (listing->ads)
        return listing->next_ad < listing->ads->len ? ad_ref(listing->ads->pdata[listing->next_ad++]) : NULL;

    const Job *job = selection_next(&listing->selection, listing->queue);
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

bool listing_send_slice(Listing *listing, Peer *peer, GError **error)
{
    g_autoptr(Message) rows = message_new(MSG_ROWS);
    double deadline = clock_boot() + SLICE_SECONDS;
    bool more = true;

    do {
        g_autoptr(Ad) ad = next_candidate(listing, error);
        if (ad && selection_admits(&listing->selection, ad)) {
            add_row(rows, ad, peer);
            listing->rows_left--;
        }
        more = ad && listing->rows_left > 0;
    } while (more && clock_boot() < deadline);
    peer_send(peer, rows);
    return more;
}
