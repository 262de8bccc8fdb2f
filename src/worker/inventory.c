#include "worker/inventory.h"
#include "base/log.h"
#include "config/text.h"
#include "job/attr.h"

#include <math.h>

#define SETTING_PREFIX "MACHINE_RESOURCE_"

static const char *const PREFIXES[] = {"", "Total", "TotalSlot", "Detected"};
static const double LARGEST_COUNT = 1e15;
static const char NO_GPU[] = "10000"; /* as in HTCondor: a device that no machine has */

static Name prefixed(const char *prefix, const char *resource)
{
    g_autofree char *name = g_strconcat(prefix, resource, NULL);

    return name_intern(name);
}

static bool check_name(const Ad *machine, const char *resource, GError **error)
{
    if (g_ascii_isdigit(*resource) || resource[strspn(resource, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_")])
        return fail(error, "\"%s\" cannot name a resource; use letters, digits and underscores", resource);
    for (size_t i = 0; i < G_N_ELEMENTS(PREFIXES); i++) {
        if (ad_lookup(machine, prefixed(PREFIXES[i], resource)))
            return fail(error, "the machine's ad already has %s%s; give the resource another name", PREFIXES[i],
                        resource);
    }
    return true;
}

static bool read_count(const char *text, double *count)
{
    g_autoptr(Expr) expr = expr_parse(text, SYNTAX_OLD, NULL);
    g_auto(Value) value = expr ? expr_eval(expr, NULL, NULL, NULL) : ERROR_VALUE;

    return value.type != VALUE_BOOL && value_to_real(&value, count);
}

static bool assign_units(Ad *machine, const char *resource, const char *text, double *count, GError **error)
{
    g_auto(GStrv) units = text_split_list(text);
    g_autofree char *list = g_strjoinv(",", units);

    if (strchr(list, '"'))
        return fail(error, "the units of %s are named without quotes, as in b0, b1", resource);
    ad_set_string(machine, prefixed("Assigned", resource), list);
    *count = g_strv_length(units);
    return true;
}

static bool publish(Ad *machine, const char *resource, const char *text, GError **error)
{
    double count = 0;

    if (!check_name(machine, resource, error))
        return false;
    if (!read_count(text, &count) && !assign_units(machine, resource, text, &count, error))
        return false;
    if (count < 0 || count > LARGEST_COUNT || count != floor(count))
        return fail(error, "a machine cannot have %g of %s; give a whole number from 0 to %g, or the units' names",
                    count, resource, LARGEST_COUNT);
    for (size_t i = 0; i < G_N_ELEMENTS(PREFIXES); i++)
        ad_set_int(machine, prefixed(PREFIXES[i], resource), (int64_t)count);
    return true;
}

bool inventory_publish(Ad *machine, const Config *config, GError **error)
{
    const char *const *chosen = config_list(config, SETTING_PREFIX "NAMES");
    g_auto(GStrv) resources = *chosen ? g_strdupv((char **)chosen) : config_members(config, SETTING_PREFIX "*");
    g_autoptr(GString) offered = g_string_new("Cpus Memory Disk");

    for (char **resource = resources; *resource; resource++) {
        g_autofree char *setting = g_strconcat(SETTING_PREFIX, *resource, NULL);
        Origin origin;
        g_autofree char *text = config_expand(config, setting, &origin, NULL);
        if (!text)
            log_warning("%s has no value, so the machine does not offer %s", setting, *resource);
        else if (publish(machine, *resource, text, error))
            g_string_append_printf(offered, " %s", *resource);
        else
            return error_locate(error, &origin);
    }
    ad_set_string(machine, ATTR(MachineResources), offered->str);
    return true;
}

static GStrv list_resources(const Ad *ad)
{
    return text_split_list(ad_get_string(ad, ATTR(MachineResources), ""));
}

Ad *inventory_slot(const Ad *machine, const Ad *share)
{
    g_auto(GStrv) resources = list_resources(machine);
    Ad *slot = ad_new(machine);

    for (char **resource = resources; *resource; resource++) {
        if (ad_lookup(machine, prefixed("Assigned", *resource)))
            ad_set_string(slot, prefixed("Assigned", *resource), "");
    }
    ad_update(slot, share);
    return slot;
}

/* HTCondor calls a GPU CUDA0 or GPU-<uuid>; CUDA calls the first 0. */
static char *cuda_devices(const char *units)
{
    GString *devices = g_string_new(*units ? units : NO_GPU);

    g_string_replace(devices, "CUDA", "", 0);
    return g_string_free(devices, FALSE);
}

void inventory_tell_job(GStrv *environment, const Ad *slot)
{
    g_auto(GStrv) resources = list_resources(slot);

    for (char **resource = resources; *resource; resource++) {
        if (!ad_lookup(slot, prefixed("Assigned", *resource)))
            continue;
        const char *units = ad_get_string(slot, prefixed("Assigned", *resource), "");
        g_autofree char *variable = g_strconcat("_CONDOR_Assigned", *resource, NULL);
        *environment =
            *units ? g_environ_setenv(*environment, variable, units, TRUE) : g_environ_unsetenv(*environment, variable);
        if (g_ascii_strcasecmp(*resource, "GPUs") == 0) {
            g_autofree char *devices = cuda_devices(units);
            *environment = g_environ_setenv(*environment, "CUDA_VISIBLE_DEVICES", devices, TRUE);
        }
    }
}
