#include "server/glidein_office.h"

static Batch *open_batch(void *owner)
{
    return journal_batch(((GlideinOffice *)owner)->journal);
}

static void on_commit(void *glideins, void *data G_GNUC_UNUSED)
{
    glideins_on_commit(glideins);
}

static void await_commit(void *owner)
{
    GlideinOffice *office = owner;

    journal_after_batch(office->journal, (Effect){on_commit, office->glideins, NULL});
}

static char *issue_token(void *owner, const char *name, char **id, GError **error)
{
    GlideinOffice *office = owner;

    if (!tokens_can_issue(office->tokens, NULL))
        return NULL;
    return tokens_issue(office->tokens, &(TokenOrder){.note = name}, id, error);
}

static void dismiss(void *owner, const char *name, const char *token, bool is_dead)
{
    GlideinOffice *office = owner;

    if (token)
        tokens_revoke(office->tokens, token, NULL);
    if (is_dead)
        fleet_write_off(office->fleet, name, "Slurm ended its worker's allocation");
}

static WorkerPresence find_worker(void *owner, const char *name, const Ad **ad)
{
    bool is_leaving = false;

    *ad = fleet_connected_ad(((GlideinOffice *)owner)->fleet, name, &is_leaving);
    if (!*ad)
        return WORKER_ABSENT;
    return is_leaving ? WORKER_LEAVING : WORKER_PRESENT;
}

static const char *domain(void *owner)
{
    return config_string(((GlideinOffice *)owner)->rulebook->config, "FILESYSTEM_DOMAIN");
}

static void on_cancelled(void *owner)
{
    effects_run(((GlideinOffice *)owner)->removals);
}

void glidein_office_open(GlideinOffice *office, struct event_base *loop, Sched *sched)
{
    static const GlideinHost host = {open_batch, await_commit, issue_token, dismiss, find_worker, domain, on_cancelled};

    office->removals = effects_new();
    office->glideins = glideins_new(loop, sched, &host, office);
}

void glidein_office_close(GlideinOffice *office)
{
    g_clear_pointer(&office->glideins, glideins_free);
    g_clear_pointer(&office->removals, g_array_unref);
}
