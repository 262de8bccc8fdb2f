#include "worker/machine.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/version.h"
#include "job/attr.h"
#include "job/resources.h"

#include <sys/statvfs.h>
#include <sys/utsname.h>

/* HTCondor's names for distributions, by their ID in os-release. Any other is its ID with a capital. */
static const struct {
    const char *id, *name;
} DISTRIBUTIONS[] = {
    {"almalinux", "AlmaLinux"},    {"amzn", "AmazonLinux"}, {"centos", "CentOS"},
    {"opensuse-leap", "openSUSE"}, {"rhel", "RedHat"},      {"sles", "SLES"},
};

static void set_string(Ad *ad, const char *name, const char *value)
{
    ad_set_string(ad, name_intern(name), value);
}

static void set_int(Ad *ad, const char *name, int64_t value)
{
    ad_set_int(ad, name_intern(name), value);
}

static char *distribution_name(void)
{
    g_autofree char *id = g_get_os_info(G_OS_INFO_KEY_ID);

    if (!id)
        return g_strdup("LINUX");
    for (size_t i = 0; i < G_N_ELEMENTS(DISTRIBUTIONS); i++) {
        if (g_str_equal(id, DISTRIBUTIONS[i].id))
            return g_strdup(DISTRIBUTIONS[i].name);
    }
    id[0] = g_ascii_toupper(id[0]);
    return g_steal_pointer(&id);
}

static void describe_distribution(Ad *ad)
{
    g_autofree char *name = distribution_name();
    g_autofree char *long_name = g_get_os_info(G_OS_INFO_KEY_PRETTY_NAME);
    g_autofree char *version = g_get_os_info(G_OS_INFO_KEY_VERSION_ID);
    char *rest;
    int major = (int)g_ascii_strtoll(version ? version : "", &rest, 10);
    int minor = *rest == '.' ? (int)g_ascii_strtoll(rest + 1, NULL, 10) : 0;
    g_autofree char *name_and_version = g_strdup_printf("%s%d", name, major);

    set_string(ad, "OpSysName", name);
    set_string(ad, "OpSysShortName", name);
    set_string(ad, "OpSysLongName", long_name ? long_name : name);
    set_string(ad, "OpSysAndVer", name_and_version);
    set_int(ad, "OpSysMajorVer", major);
    set_int(ad, "OpSysVer", major * 100 + minor);
}

static void describe_kernel(Ad *ad)
{
    struct utsname kernel;

    uname(&kernel);
    set_string(ad, "UtsnameMachine", kernel.machine);
    set_string(ad, "UtsnameNodename", kernel.nodename);
    set_string(ad, "UtsnameRelease", kernel.release);
    set_string(ad, "UtsnameSysname", kernel.sysname);
    set_string(ad, "UtsnameVersion", kernel.version);
}

static int64_t detected(const Config *config, const char *macro)
{
    g_autofree char *text = config_expand(config, macro, NULL, NULL);

    return text ? g_ascii_strtoll(text, NULL, 10) : 0;
}

/* What STARTD_ATTRS may override. */
static void describe_platform(Ad *ad, const Config *config)
{
    describe_distribution(ad);
    describe_kernel(ad);
    ad_set_string(ad, ATTR(Arch), config_string(config, "ARCH"));
    ad_set_string(ad, ATTR(OpSys), config_string(config, "OPSYS"));
    set_string(ad, "OpSysLegacy", config_string(config, "OPSYS"));
    set_string(ad, "UidDomain", config_string(config, "UID_DOMAIN"));
    ad_set_string(ad, ATTR(FileSystemDomain), config_string(config, "FILESYSTEM_DOMAIN"));
    set_int(ad, "DetectedCpus", detected(config, "DETECTED_CPUS"));
    set_int(ad, "DetectedMemory", detected(config, "DETECTED_MEMORY"));

    g_autofree char *platform = g_strdup_printf(
        "$CondorPlatform: %s-%s_%" G_GINT64_FORMAT " $", config_string(config, "ARCH"),
        ad_get_string(ad, name_intern("OpSysName"), ""), ad_get_int(ad, name_intern("OpSysMajorVer"), 0));
    ad_set_string(ad, ATTR(CondorPlatform), platform);
    ad_set_string(ad, ATTR(CondorVersion), CONDOR_VERSION_STRING);
}

static void describe_slot(Ad *ad, const char *name)
{
    g_autofree char *slot_name = g_strconcat("slot1@", name, NULL);
    int64_t now = (int64_t)clock_wall();

    ad_set_string(ad, ATTR(MyType), "Machine");
    ad_set_string(ad, ATTR(TargetType), "Job");
    ad_set_string(ad, ATTR(Machine), name);
    ad_set_string(ad, ATTR(Name), slot_name);
    ad_set_int(ad, ATTR(SlotID), 1);
    ad_set_string(ad, ATTR(SlotType), "Partitionable");
    ad_set_bool(ad, ATTR(PartitionableSlot), true);
    ad_set_int(ad, ATTR(NumDynamicSlots), 0);
    ad_set_string(ad, ATTR(State), "Unclaimed");
    ad_set_string(ad, ATTR(Activity), "Idle");
    ad_set_int(ad, ATTR(EnteredCurrentState), now);
    ad_set_int(ad, ATTR(EnteredCurrentActivity), now);
    set_int(ad, "DaemonStartTime", now);
    ad_set_bool(ad, ATTR(HasFileTransfer), true);
}

static void describe_policy(Ad *ad, const Config *config)
{
    ad_set(ad, ATTR(Start), expr_ref(config_expr(config, "START")));
    ad_set(ad, ATTR(Requirements), expr_parse("START", SYNTAX_OLD, NULL));
    ad_set(ad, ATTR(Rank), expr_ref(config_expr(config, "RANK")));
    ad_set(ad, ATTR(SlotWeight), expr_ref(config_expr(config, "SLOT_WEIGHT")));
    ad_set(ad, name_intern("MachineMaxVacateTime"), expr_ref(config_expr(config, "MachineMaxVacateTime")));
}

static bool reserve(const Config *config, const char *setting, int64_t units_per_mib, int64_t *amount, GError **error)
{
    int64_t reserved = config_int(config, setting) * units_per_mib;
    Origin origin;

    if (reserved > 0 && reserved >= *amount) {
        g_free(config_expand(config, setting, &origin, NULL));
        return fail_at(error, &origin, "%s leaves nothing for jobs; set it below %" G_GINT64_FORMAT " (MiB)", setting,
                       *amount / units_per_mib);
    }
    *amount -= reserved;
    return true;
}

static bool describe_resources(Ad *ad, const Config *config, const char *scratch_root, GError **error)
{
    struct statvfs disk;

    if (statvfs(scratch_root, &disk) < 0)
        return fail_errno(error, "cannot measure the disk under %s", scratch_root);

    int64_t cpus = config_int(config, "NUM_CPUS");
    int64_t memory = config_int(config, "MEMORY");
    int64_t space = config_int(config, "DISK");
    if (space == 0)
        space = (int64_t)(disk.f_bavail * disk.f_frsize >> 10);
    if (!reserve(config, "RESERVED_MEMORY", 1, &memory, error) ||
        !reserve(config, "RESERVED_DISK", 1024, &space, error))
        return false;

    resources_publish(&(Resources){{[RESOURCE_CPUS] = cpus, [RESOURCE_MEMORY] = memory, [RESOURCE_DISK] = space}}, ad);
    ad_set_real(ad, ATTR(TotalCpus), (double)cpus); /* HTCondor has these two as reals */
    ad_set_real(ad, ATTR(TotalSlotDisk), (double)space);
    ad_set_int(ad, ATTR(TotalMemory), memory);
    ad_set_int(ad, ATTR(TotalDisk), space);
    ad_set_int(ad, ATTR(TotalSlotCpus), cpus);
    ad_set_int(ad, ATTR(TotalSlotMemory), memory);
    set_int(ad, "DetectedDisk", (int64_t)(disk.f_blocks * disk.f_frsize >> 10));
    return true;
}

static bool add_custom_attribute(Ad *ad, const Ad *own, const Config *config, const char *name, GError **error)
{
    g_autoptr(GError) fault = NULL;
    Origin origin;
    g_autofree char *text = config_expand(config, name, &origin, &fault);

    if (fault) {
        g_propagate_error(error, g_steal_pointer(&fault));
        return false;
    }
    if (!text) {
        log_warning("STARTD_ATTRS names %s, which has no value and is left out of the machine's ad", name);
        return true;
    }
    g_autoptr(Expr) expr = expr_parse(text, SYNTAX_OLD, &fault);
    if (!expr)
        return fail_at(error, &origin,
                       "%s is in STARTD_ATTRS, so it must be an expression, with any text in double "
                       "quotes: %s",
                       name, fault->message);

    const Expr *fixed = ad_lookup(own, name_intern(name));
    if (fixed && !expr_equal(fixed, expr))
        log_warning("STARTD_ATTRS names %s, which the worker sets itself; its own value stands", name);
    ad_set(ad, name_intern(name), g_steal_pointer(&expr));
    return true;
}

Ad *machine_describe(const Config *config, const char *name, const char *scratch_root, GError **error)
{
    g_autoptr(Ad) own = ad_new(NULL); /* what the server relies on */
    g_autoptr(Ad) ad = ad_new(NULL);

    describe_slot(own, name);
    describe_policy(own, config);
    if (!describe_resources(own, config, scratch_root, error))
        return NULL;
    describe_platform(ad, config);
    for (const char *const *custom = config_list(config, "STARTD_ATTRS"); *custom; custom++) {
        if (!add_custom_attribute(ad, own, config, *custom, error))
            return NULL;
    }
    ad_update(ad, own);
    return g_steal_pointer(&ad);
}
