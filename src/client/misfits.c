#include "client/misfits.h"
#include "base/clock.h"
#include "job/attr.h"

void misfits_clear(Misfits *misfits)
{
    g_free(misfits->message);
}

static void add_slice(Misfits *misfits, const Ad *slice)
{
    int64_t count = ad_get_int(slice, FIELD(Count), 0);

    if (count && !misfits->count) {
        misfits->proc = (int)ad_get_int(slice, ATTR(ProcId), 0);
        misfits->message = g_strdup(ad_get_string(slice, FIELD(Message), ""));
    }
    misfits->count += count;
    misfits->may_be_more = ad_lookup(slice, FIELD(Offset));
}

bool misfits_find(Client *client, int cluster, double seconds, Misfits *misfits, GError **error)
{
    g_autoptr(Message) request = message_new(MSG_OUTLOOK);
    double deadline = clock_boot() + seconds;

    ad_set_int(request->head, FIELD(Cluster), cluster);
    do {
        g_autoptr(Message) done = client_call(client, request, error);
        if (!done)
            return false;
        add_slice(misfits, done->head);
        ad_set_int(request->head, FIELD(Offset), ad_get_int(done->head, FIELD(Offset), 0));
    } while (misfits->may_be_more && clock_boot() < deadline);
    return true;
}
