#include "server/rights.h"
#include "classad/eval.h"
#include "job/attr.h"
#include "job/secrets.h"

/* HTCondor's lists name people with or without their domain. */
static bool is_listed(const char *user, const Config *config)
{
    g_autofree char *qualified = g_strconcat(user, "@", config_string(config, "UID_DOMAIN"), NULL);
    const char *const *listed = config_list(config, "QUEUE_SUPER_USERS");

    return g_strv_contains(listed, user) || g_strv_contains(listed, qualified);
}

Rights rights_of(const char *user, const Config *config)
{
    return (Rights){user, g_str_equal(user, g_get_user_name()) || g_str_equal(user, "root") || is_listed(user, config)};
}

bool rights_own(const Rights *rights, const Ad *job)
{
    return g_str_equal(ad_get_string(job, ATTR(Owner), ""), rights->user);
}

bool rights_cover(const Rights *rights, const Ad *job)
{
    return rights->administers || rights_own(rights, job);
}

void veil_clear(Veil *veil)
{
    g_clear_pointer(&veil->cluster, ad_unref);
    g_clear_pointer(&veil->veiled_cluster, ad_unref);
}

static Ad *without_secrets(const Ad *ad, const Ad *parent)
{
    Ad *copy = ad_new(parent);

    ad_update(copy, ad);
    secrets_remove(copy);
    return copy;
}

Ad *veil_apply(Veil *veil, const Ad *job)
{
    const Ad *cluster = ad_parent(job);

    if (rights_cover(&veil->rights, job))
        return ad_ref(job);
    if (cluster && cluster != veil->cluster) {
        veil_clear(veil);
        veil->cluster = ad_ref(cluster);
        veil->veiled_cluster = without_secrets(cluster, NULL);
    }
    return without_secrets(job, cluster ? veil->veiled_cluster : NULL);
}
