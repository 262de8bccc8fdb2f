#include "worker/gpus.h"
#include "base/fd.h"
#include "base/log.h"
#include "classad/parse.h"
#include "classad/wildcard.h"
#include "config/text.h"
#include "job/units.h"

#include <errno.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#define GPUS name_intern("GPUs")

enum { SHORT_NAME_LENGTH = sizeof "GPU-01234567" - 1 };

struct GpuRack {
    GPtrArray *detected; /* of Gpu */
    GStrv visible;       /* NULL if all are */
    GHashTable *claims;  /* Gpu -> the socket that holds it */
};

static void close_claim(void *socket)
{
    close(GPOINTER_TO_INT(socket));
}

GpuRack *gpus_new(GPtrArray *detected, const char *visible)
{
    GpuRack *rack = g_new(GpuRack, 1);

    /* Slurm's word for none is NoDevFiles, which names no GPU either. */
    *rack = (GpuRack){detected, visible && !g_str_equal(visible, "all") ? text_split_list(visible) : NULL,
                      g_hash_table_new_full(NULL, NULL, NULL, close_claim)};
    return rack;
}

GpuRack *gpus_imagine(unsigned count)
{
    static const char best[] =
        WILDCARD_ATTRIBUTE " = true\nCapability = 1000.0\nGlobalMemoryMb = 1000000000\n"
                           "DriverVersion = 1000.0\nMaxSupportedVersion = 1000000\nECCEnabled = true";
    GPtrArray *gpus = g_ptr_array_new_with_free_func(gpu_free);

    for (unsigned i = 0; i < count; i++) {
        Gpu gpu = {g_strdup_printf("GPU-%08x", g_random_int()), i, ad_parse_long(best, "a GPU", NULL)};
        g_ptr_array_add(gpus, g_memdup2(&gpu, sizeof gpu));
    }
    return gpus_new(gpus, NULL);
}

void gpus_free(GpuRack *rack)
{
    g_hash_table_unref(rack->claims);
    g_strfreev(rack->visible);
    g_ptr_array_unref(rack->detected);
    g_free(rack);
}

bool gpus_are_sought(const Config *config)
{
    static const char *const usual[] = {"true", "-properties", "-extra", "-nested", "-short-uuid", "-cuda", NULL};
    g_autofree char *text = config_expand(config, "STARTD_DETECT_GPUS", NULL, NULL);
    g_autofree char *lower = g_ascii_strdown(text ? text : "false", -1);
    g_auto(GStrv) options = text_split_list(lower);

    if (g_str_equal(lower, "false"))
        return false;
    for (char **option = options; *option; option++) {
        if (!g_strv_contains(usual, *option))
            log_warning("%s in STARTD_DETECT_GPUS has no effect: each of NVIDIA's GPUs is offered once", *option);
    }
    return true;
}

bool gpus_were_detected(const GpuRack *rack)
{
    return rack && rack->detected->len > 0;
}

/* HTCondor calls a GPU CUDA0 that CUDA calls 0. */
static const char *as_cuda_says(const char *name)
{
    return name + (g_str_has_prefix(name, "CUDA") ? strlen("CUDA") : 0);
}

/* By its number, or by the start of its UUID. */
static bool is_called(const Gpu *gpu, const char *name)
{
    guint64 index;

    if (g_ascii_string_to_unsigned(as_cuda_says(name), 10, 0, G_MAXUINT, &index, NULL))
        return index == gpu->index;
    return strlen(name) > strlen("GPU-") && g_ascii_strncasecmp(gpu->uuid, name, strlen(name)) == 0;
}

static char *name_of(const GpuRack *rack, const Gpu *gpu)
{
    g_autofree char *name = g_strndup(gpu->uuid, SHORT_NAME_LENGTH);
    guint namesakes = 0;

    for (guint i = 0; i < rack->detected->len; i++)
        namesakes += is_called(rack->detected->pdata[i], name);
    return g_strdup(namesakes == 1 && g_str_has_prefix(name, "GPU-") ? name : gpu->uuid);
}

/* `gpu` is NULL for one that is known only by the name. */
static bool is_visible(const GpuRack *rack, const Gpu *gpu, const char *name)
{
    for (char **entry = rack->visible; entry && *entry; entry++) {
        if (gpu ? is_called(gpu, *entry)
                : g_str_equal(as_cuda_says(name), *entry) ||
                      (g_str_has_prefix(name, "GPU-") && g_str_has_prefix(*entry, name)))
            return true;
    }
    return !rack->visible;
}

/* The name of an abstract socket is a lock that all accounts share, that needs no file, and that cannot go stale. */
static bool claim(GpuRack *rack, const Gpu *gpu)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};

    if (g_hash_table_contains(rack->claims, gpu))
        return true;
    g_snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "kuntur/%s", gpu->uuid);
    g_auto(Fd) lock = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (lock >= 0 && bind(lock, (struct sockaddr *)&address, sizeof address) == 0)
        return g_hash_table_insert(rack->claims, (void *)gpu, GINT_TO_POINTER(g_steal_fd(&lock)));
    log_warning("%s is not offered: %s", gpu->uuid,
                errno == EADDRINUSE ? "another worker on this host has it" : g_strerror(errno));
    return false;
}

/* Adds those that have the name, or with none any, until there are `most`. Returns whether the name was known. */
static bool claim_called(GpuRack *rack, const char *name, double most, GPtrArray *names)
{
    bool is_known = false;

    for (guint i = 0; i < rack->detected->len; i++) {
        const Gpu *gpu = rack->detected->pdata[i];
        if (name && !is_called(gpu, name))
            continue;
        is_known = true;
        g_autofree char *own = name_of(rack, gpu);
        if (names->len < most && !g_ptr_array_find_with_equal_func(names, own, g_str_equal, NULL) &&
            is_visible(rack, gpu, NULL) && claim(rack, gpu))
            g_ptr_array_add(names, g_steal_pointer(&own));
    }
    return is_known;
}

GStrv gpus_claim(GpuRack *rack, char *const *named, double most)
{
    GPtrArray *names = g_ptr_array_new();

    if (!named)
        claim_called(rack, NULL, most, names);
    for (char *const *name = named; name && *name; name++) {
        if (claim_called(rack, *name, most, names))
            continue;
        if (is_visible(rack, NULL, *name))
            g_ptr_array_add(names, g_strdup(*name));
        else
            log_warning("%s is not offered: it is not in this worker's CUDA_VISIBLE_DEVICES", *name);
    }
    g_ptr_array_add(names, NULL);
    return (GStrv)g_ptr_array_free(names, FALSE);
}

static GStrv list_assigned(const Ad *slot)
{
    return text_split_list(ad_get_string(slot, name_intern("AssignedGPUs"), ""));
}

static void keep_common(Ad *common, const Ad *properties)
{
    for (size_t i = ad_size(common); i-- > 0;) {
        const Attribute *attribute = ad_attribute(common, i);
        const Expr *other = ad_lookup(properties, attribute->name);
        if (!other || !expr_equal(other, attribute->expr))
            ad_remove(common, attribute->name);
    }
}

static void publish_common(const Ad *common, Ad *machine)
{
    const Expr *version = ad_lookup(common, name_intern("MaxSupportedVersion"));

    for (size_t i = 0; i < ad_size(common); i++) {
        const Attribute *attribute = ad_attribute(common, i);
        ad_set(machine, units_ad_name(GPUS, name_text(attribute->name)), expr_ref(attribute->expr));
    }
    if (version) /* for cuda_version */
        ad_set(machine, name_intern("CUDAMaxSupportedVersion"), expr_ref(version));
}

void gpus_describe(const GpuRack *rack, Ad *machine)
{
    g_auto(GStrv) offered = list_assigned(machine);
    g_autoptr(Ad) common = NULL;

    for (guint i = 0; i < rack->detected->len; i++) {
        const Gpu *gpu = rack->detected->pdata[i];
        g_autofree char *name = name_of(rack, gpu);
        if (!g_strv_contains((const char *const *)offered, name))
            continue;
        g_autoptr(Ad) properties = ad_flatten(gpu->properties);
        ad_set_string(properties, name_intern("Id"), name);
        ad_set(machine, units_ad_name(GPUS, name), expr_new_value(&(Value){VALUE_AD, .ad = properties}));
        common = common ? common : ad_flatten(gpu->properties);
        keep_common(common, gpu->properties);
    }
    if (!common)
        return;
    g_autofree char *list = g_strjoinv(", ", offered);
    publish_common(common, machine);
    ad_set_string(machine, name_intern("DetectedGPUs"), list);
    units_publish(machine, GPUS, offered);
}

char *gpus_devices(const Ad *slot, bool in_full)
{
    g_auto(GStrv) names = list_assigned(slot);
    GString *devices = g_string_new(NULL);

    for (char **name = names; *name; name++) {
        g_auto(Value) gpu = ad_eval(slot, units_ad_name(GPUS, *name));
        g_string_append(devices, name == names ? "" : ",");
        if (in_full && gpu.type == VALUE_AD && g_str_has_prefix(*name, "GPU-"))
            g_string_append_printf(devices, "GPU-%s", ad_get_string(gpu.ad, name_intern("DeviceUuid"), ""));
        else
            g_string_append(devices, as_cuda_says(*name));
    }
    return g_string_free(devices, FALSE);
}
