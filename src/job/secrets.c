#include "job/secrets.h"
#include "classad/eval.h"

static const char *const secrets[] = {"Environment", "Env", "MATCH_EXP_Environment", "MATCH_EXP_Env",
                                      "KunturOriginals"};

bool secrets_include(Name attribute)
{
    for (size_t i = 0; i < G_N_ELEMENTS(secrets); i++) {
        if (name_equal(attribute, name_intern(secrets[i])))
            return true;
    }
    return false;
}

void secrets_remove(Ad *ad)
{
    for (size_t i = 0; i < G_N_ELEMENTS(secrets); i++)
        ad_remove(ad, name_intern(secrets[i]));
}

Ad *secrets_mask(const Ad *job)
{
    Ad *masked = ad_new(job);

    for (size_t i = 0; i < G_N_ELEMENTS(secrets); i++)
        ad_set(masked, name_intern(secrets[i]), expr_new_value(&UNDEFINED_VALUE));
    return masked;
}
