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

static bool is_gpus(const char *resource)
{
    return g_ascii_strcasecmp(resource, "GPUs") == 0;
}

/* The text is a count or the units' names. It is NULL for all the GPUs that were detected. */
static bool read_amount(const char *resource, const char *text, double *count, GStrv *units, GError **error)
{
    *count = LARGEST_COUNT;
    if (text && !read_count(text, count)) {
        *units = text_split_list(text);
        return !strchr(text, '"') || fail(error, "the units of %s are named without quotes, as in b0, b1", resource);
    }
    if (*count < 0 || *count > LARGEST_COUNT || *count != floor(*count))
        return fail(error, "a machine cannot have %g of %s; give a whole number from 0 to %g, or the units' names",
                    *count, resource, LARGEST_COUNT);
    return true;
}

static bool publish(Ad *machine, const char *resource, const char *text, GpuRack *rack, GError **error)
{
    g_auto(GStrv) given = NULL;
    double count;

    if (!check_name(machine, resource, error) || !read_amount(resource, text, &count, &given, error))
        return false;

    bool is_racked = rack && is_gpus(resource) && (given || gpus_were_detected(rack));
    g_auto(GStrv) units = is_racked ? gpus_claim(rack, given, count) : g_steal_pointer(&given);
    if (units) {
        g_autofree char *list = g_strjoinv(",", units);
        ad_set_string(machine, prefixed("Assigned", resource), list);
        count = g_strv_length(units);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(PREFIXES); i++)
        ad_set_int(machine, prefixed(PREFIXES[i], resource), (int64_t)count);
    if (is_racked)
        gpus_describe(rack, machine);
    return true;
}

static GStrv choose_resources(const Config *config, const GpuRack *rack)
{
    const char *const *chosen = config_list(config, SETTING_PREFIX "NAMES");
    g_auto(GStrv) set = config_members(config, SETTING_PREFIX "*");
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();

    g_strv_builder_addv(names, *chosen ? (const char **)chosen : (const char **)set);
    if (!*chosen && gpus_were_detected(rack) && !config_is_set(config, SETTING_PREFIX "GPUs"))
        g_strv_builder_add(names, "GPUs");
    return g_strv_builder_end(names);
}

bool inventory_publish(Ad *machine, const Config *config, GpuRack *rack, GError **error)
{
    g_auto(GStrv) resources = choose_resources(config, rack);
    g_autoptr(GString) offered = g_string_new("Cpus Memory Disk");

    for (char **resource = resources; *resource; resource++) {
        g_autofree char *setting = g_strconcat(SETTING_PREFIX, *resource, NULL);
        Origin origin = {setting, 0};
        g_autofree char *text = config_expand(config, setting, &origin, NULL);
        if (!text && !(is_gpus(*resource) && gpus_were_detected(rack)))
            log_warning("%s has no value, so the machine does not offer %s", setting, *resource);
        else if (publish(machine, *resource, text, rack, error))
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

/* NVIDIA's container runtime goes by the second, which CUDA's images set to `all`. */
static void tell_of_gpus(GStrv *environment, const Ad *slot)
{
    g_autofree char *devices = gpus_devices(slot, false);
    g_autofree char *in_full = gpus_devices(slot, true);

    *environment = g_environ_setenv(*environment, "CUDA_VISIBLE_DEVICES", *devices ? devices : NO_GPU, TRUE);
    *environment = g_environ_setenv(*environment, "NVIDIA_VISIBLE_DEVICES", *in_full ? in_full : "none", TRUE);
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
        if (is_gpus(*resource))
            tell_of_gpus(environment, slot);
    }
}
