#include "server/spool.h"
#include "job/attr.h"
#include "sandbox/spooled.h"
#include "server/proxy.h"

struct Consignment {
    Transfers *transfers;
    Ad *subject;
    bool kept;
};

static char *cluster_folder(const char *owner, int cluster)
{
    g_autofree char *spool = proxy_spool(owner);

    return g_strdup_printf("%s/%d", spool, cluster);
}

Consignment *consignment_new(Transfers *transfers, const char *owner, int cluster, int fd)
{
    Consignment *consignment = g_new(Consignment, 1);
    g_autofree char *folder = cluster_folder(owner, cluster);

    *consignment = (Consignment){transfers, spool_subject(owner, cluster, folder), false};
    transfers_serve_user(transfers, fd, TRANSFER_TO_SPOOL, consignment->subject);
    return consignment;
}

/* The transfers of one subject run in order, so a deletion can overtake neither the filling before it nor a deletion
 * within its folder. */
Ad *spool_subject(const char *owner, int cluster, const char *folder)
{
    Ad *subject = ad_new(NULL);

    ad_set_string(subject, ATTR(Owner), owner);
    ad_set_int(subject, ATTR(ClusterId), cluster);
    ad_set_int(subject, ATTR(ProcId), WHOLE_CLUSTER);
    ad_set_string(subject, ATTR(Iwd), folder);
    return subject;
}

static void discard(void *item, void *transfers)
{
    g_autoptr(Ad) subject = item;

    transfers_discard_folder(transfers, subject);
}

void consignment_free(Consignment *consignment)
{
    if (!consignment->kept)
        transfers_discard_folder(consignment->transfers, consignment->subject);
    ad_unref(consignment->subject);
    g_free(consignment);
}

void consignment_rewrite(const Consignment *consignment, Ad *cluster, const GPtrArray *jobs)
{
    spooled_rewrite(cluster, jobs, ad_get_string(consignment->subject, ATTR(Iwd), ""));
}

void consignment_keep(Consignment *consignment)
{
    consignment->kept = true;
}

/* By the ids and not by Iwd, which the owner can edit. */
void spool_forget_job(Transfers *transfers, Journal *journal, Job *job)
{
    const char *shared = spooled_folder(job->ad);

    if (!shared)
        return;
    g_autofree char *own = g_strdup_printf("%s/%d", shared, job->id.proc);
    Ad *subject = spool_subject(ad_get_string(job->ad, ATTR(Owner), ""), job->id.cluster,
                                cluster_of(job)->queued == 1 ? shared : own);
    journal_after_batch(journal, (Effect){discard, subject, transfers});
}

static void sweep_owner(Transfers *transfers, const JobTable *table, const char *owner)
{
    g_autofree char *spool = proxy_spool(owner);
    g_autoptr(GDir) listing = g_dir_open(spool, 0, NULL);
    JobId id;

    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        if (!job_id_parse(name, &id) || id.proc != WHOLE_CLUSTER || table_cluster(table, id.cluster))
            continue;
        g_autofree char *folder = cluster_folder(owner, id.cluster);
        discard(spool_subject(owner, id.cluster, folder), transfers);
    }
}

void spool_sweep(Transfers *transfers, const JobTable *table)
{
    g_auto(GStrv) owners = proxy_spool_owners();

    for (char **owner = owners; *owner; owner++)
        sweep_owner(transfers, table, *owner);
}
