#include "server/leftovers.h"
#include "job/attr.h"
#include "sandbox/staging.h"
#include "server/proxy.h"
#include "server/spool.h"

#include <sys/socket.h>

static void sweep_entry(Transfers *transfers, const JobTable *table, const char *owner, const char *path)
{
    g_autofree char *name = g_path_get_basename(path);
    bool is_list = g_str_has_suffix(name, STAGING_LIST_SUFFIX);
    JobId id;

    if (is_list)
        *strrchr(name, '.') = '\0';
    if (!job_id_parse(name, &id) || id.proc == WHOLE_CLUSTER)
        return;
    g_autoptr(Ad) subject = spool_subject(owner, id.cluster, path);
    ad_set_int(subject, ATTR(ProcId), id.proc);
    if (is_list)
        transfers_serve_user(transfers, socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), TRANSFER_CLEAR_UP, subject);
    else if (!table_job(table, id))
        transfers_discard_folder(transfers, subject);
}

void leftovers_sweep(Transfers *transfers, const JobTable *table)
{
    g_auto(GStrv) owners = proxy_spool_owners();

    for (char **owner = owners; *owner; owner++) {
        g_autofree char *spool = proxy_spool(*owner);
        g_autoptr(GDir) listing = g_dir_open(spool, 0, NULL);
        for (const char *name; listing && (name = g_dir_read_name(listing));) {
            g_autofree char *path = g_build_filename(spool, name, NULL);
            sweep_entry(transfers, table, *owner, path);
        }
    }
}
