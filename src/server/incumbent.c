#include "server/incumbent.h"
#include "job/attr.h"

void incumbent_clear(Incumbent *incumbent)
{
    g_clear_pointer(&incumbent->process, g_free);
}

/* A network can deliver a JOIN that its sender gave up on after a later one. Its list of runs is out of date. */
bool incumbent_yields(const Incumbent *incumbent, bool is_alive, const Message *join)
{
    if (g_strcmp0(incumbent->process, ad_get_string(join->head, FIELD(Process), "")) != 0)
        return !is_alive;
    return ad_get_real(join->head, FIELD(Beat), 0) >= incumbent->joined;
}

Message *incumbent_refusal(const char *name)
{
    g_autofree char *sentence =
        g_strdup_printf("a worker named %s is already in the pool; stop it, or give this one another --name", name);
    Message *refusal = message_failed(sentence);

    ad_set_bool(refusal->head, FIELD(Resume), true);
    return refusal;
}

void incumbent_replace(Incumbent *incumbent, const Message *join, Ad *machine)
{
    enum { DIGITS = 24 };
    const char *secret = ad_get_string(join->head, FIELD(Instance), "");
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, secret, -1);

    incumbent_clear(incumbent);
    *incumbent =
        (Incumbent){g_strdup(ad_get_string(join->head, FIELD(Process), "")), ad_get_real(join->head, FIELD(Beat), 0)};
    digest[DIGITS] = '\0';
    ad_set_string(machine, ATTR(KunturInstance), digest);
}

/* A release that knew no instances had only workers in the home, where a name is a folder. */
bool incumbent_started(const Ad *machine, const Ad *job)
{
    const char *instance = ad_get_string(machine, ATTR(KunturInstance), "");

    return g_str_equal(ad_get_string(job, ATTR(KunturInstance), instance), instance);
}
