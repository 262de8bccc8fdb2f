#include "worker/machine.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/version.h"
#include "job/attr.h"
#include "job/resources.h"
#include "proc/cgroup.h"
#include "proc/delegation.h"
#include "worker/inventory.h"
#include "worker/program.h"

#include <math.h>
#include <stdlib.h>
#include <sys/statvfs.h>
#include <sys/utsname.h>

static void set_string(Ad *ad, const char *name, const char *value)
{
    ad_set_string(ad, name_intern(name), value);
}

static void set_int(Ad *ad, const char *name, int64_t value)
{
    ad_set_int(ad, name_intern(name), value);
}

static int64_t detected(const Config *config, const char *macro)
{
    g_autofree char *text = config_expand(config, macro, NULL, NULL);

    return text ? g_ascii_strtoll(text, NULL, 10) : 0;
}

/* Each of these has a macro of its name. */
static void describe_distribution(Ad *ad, const Config *config)
{
    static const char *const names[] = {"OpSysName", "OpSysShortName", "OpSysLongName", "OpSysAndVer"};

    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *text = config_expand(config, names[i], NULL, NULL);
        set_string(ad, names[i], text ? text : "");
    }
    set_int(ad, "OpSysMajorVer", detected(config, "OpSysMajorVer"));
    set_int(ad, "OpSysVer", detected(config, "OpSysVer"));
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

/* What STARTD_ATTRS may override. */
static void describe_platform(Ad *ad, const Config *config)
{
    describe_distribution(ad, config);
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

static void describe_slot(Ad *ad, const MachineSurvey *survey)
{
    g_autofree char *slot_name = g_strconcat("slot1@", survey->name, NULL);

    ad_set_string(ad, ATTR(MyType), "Machine");
    ad_set_string(ad, ATTR(TargetType), "Job");
    ad_set_string(ad, ATTR(Machine), survey->name);
    ad_set_string(ad, ATTR(Name), slot_name);
    ad_set_int(ad, ATTR(SlotID), 1);
    ad_set_string(ad, ATTR(SlotType), "Partitionable");
    ad_set_bool(ad, ATTR(PartitionableSlot), true);
    ad_set_int(ad, ATTR(NumDynamicSlots), 0);
    ad_set_string(ad, ATTR(State), "Unclaimed");
    ad_set_string(ad, ATTR(Activity), "Idle");
    ad_set_int(ad, ATTR(EnteredCurrentState), survey->since);
    ad_set_int(ad, ATTR(EnteredCurrentActivity), survey->since);
    set_int(ad, "DaemonStartTime", survey->since);
    ad_set_bool(ad, ATTR(HasFileTransfer), true);
}

static void describe_containment(Ad *ad, const MachineSurvey *survey)
{
    set_string(ad, "Containment", survey->cgroup ? "cgroup" : "subreaper");
    if (survey->cgroup) {
        g_autofree char *controllers = cgroup_read(survey->cgroup, "cgroup.subtree_control");
        set_string(ad, "CgroupControllers", g_strdelimit(g_strstrip(controllers), " ", ','));
    }
    if (survey->runtimes)
        runtimes_publish(survey->runtimes, ad);
}

static void describe_policy(Ad *ad, const Config *config)
{
    ad_set(ad, ATTR(Start), expr_ref(config_expr(config, "START")));
    ad_set(ad, ATTR(Requirements), expr_parse("START", SYNTAX_OLD, NULL));
    ad_set(ad, ATTR(Rank), expr_ref(config_expr(config, "RANK")));
    ad_set_string(ad, name_intern("CondorScratchDir"), SCRATCH_PLACEHOLDER);
    ad_set(ad, ATTR(SlotWeight), expr_ref(config_expr(config, "SLOT_WEIGHT")));
    ad_set(ad, name_intern("MachineMaxVacateTime"), expr_ref(config_expr(config, "MachineMaxVacateTime")));
    ad_set(ad, ATTR(MaxJobRetirementTime), expr_ref(config_expr(config, "MAXJOBRETIREMENTTIME")));
}

static bool reserve(const Config *config, const char *setting, int64_t units_per_mib, int64_t *amount, GError **error)
{
    int64_t reserved = config_int(config, setting) * units_per_mib;

    if (reserved > 0 && reserved >= *amount) {
        Origin origin = config_origin(config, setting);
        return fail_at(error, &origin, "%s leaves nothing for jobs; set it below %" G_GINT64_FORMAT " (MiB)", setting,
                       *amount / units_per_mib);
    }
    *amount -= reserved;
    return true;
}

static bool describe_resources(Ad *ad, const Config *config, const MachineSurvey *survey, GError **error)
{
    int64_t cpus = config_int(config, "NUM_CPUS");
    int64_t memory = config_int(config, "MEMORY");
    int64_t space = config_int(config, "DISK");

    if (space == 0)
        space = survey->free_disk;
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
    set_int(ad, "DetectedDisk", survey->total_disk);
    return inventory_publish(ad, config, survey->gpus, error);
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

/* The name of the scratch root is the same at each start of a worker, and no other worker's. */
static char *take_cgroup(const Config *config, const char *scratch_root)
{
    g_autofree char *base = config_expand(config, "BASE_CGROUP", NULL, NULL);
    g_autoptr(GError) error = NULL;

    if (!base)
        return NULL;
    g_autofree char *name = g_strconcat(g_strdelimit(base, "/", '_'), strrchr(scratch_root, '-'), NULL);
    g_autofree char *own = delegation_locate(&error);
    char *cgroup = own ? delegation_take(own, name, &error) : NULL;
    if (!cgroup)
        log_info("jobs get no cgroups: %s", error->message);
    return cgroup;
}

bool machine_survey(const char *name, const char *scratch_root, MachineSurvey *survey, GError **error)
{
    struct statvfs disk;

    if (statvfs(scratch_root, &disk) < 0)
        return fail_errno(error, "cannot measure the disk under %s", scratch_root);
    *survey = (MachineSurvey){
        .name = name,
        .since = (int64_t)clock_wall(),
        .free_disk = (int64_t)(disk.f_bavail * disk.f_frsize >> 10),
        .total_disk = (int64_t)(disk.f_blocks * disk.f_frsize >> 10),
    };
    return true;
}

void machine_equip(MachineSurvey *survey, const Config *config, const WorkerFolder *folder)
{
    survey->cgroup = take_cgroup(config, folder->scratch_root);
    if (g_str_has_prefix(survey->name, LOCAL_WORKER_PREFIX))
        return;
    survey->gpus =
        gpus_new(gpus_are_sought(config) ? nvml_find_gpus() : g_ptr_array_new(), g_getenv("CUDA_VISIBLE_DEVICES"));
    survey->runtimes = runtimes_probe(config, folder);
}

MachineSurvey machine_imagine(const Config *config)
{
    enum { MOST_GPUS = 256 };
    const int64_t ample = INT64_C(1) << 40;
    int64_t gpus = detected(config, "MACHINE_RESOURCE_GPUs");

    return (MachineSurvey){g_get_host_name(),
                           (int64_t)clock_wall(),
                           ample,
                           ample,
                           .gpus = gpus_imagine((unsigned)CLAMP(gpus, 0, MOST_GPUS)),
                           .runtimes = runtimes_imagine(config)};
}

void machine_survey_clear(MachineSurvey *survey)
{
    cgroup_delete(survey->cgroup);
    g_clear_pointer(&survey->cgroup, g_free);
    g_clear_pointer(&survey->gpus, gpus_free);
    g_clear_pointer(&survey->runtimes, runtimes_free);
}

void machine_clear_leftovers(const MachineSurvey *survey)
{
    g_autoptr(GError) stuck = NULL;
    g_autoptr(GError) unswept = NULL;

    if (survey->runtimes && !runtimes_sweep(survey->runtimes, &unswept))
        log_warning("containers of earlier jobs may be left: %s", unswept->message);
    if (!cgroup_empty(survey->cgroup, &stuck))
        log_warning("%s", stuck->message);
}

Ad *machine_describe(const Config *config, const MachineSurvey *survey, GError **error)
{
    g_autoptr(Ad) own = ad_new(NULL); /* what the server relies on */
    g_autoptr(Ad) ad = ad_new(NULL);

    describe_slot(own, survey);
    describe_containment(own, survey);
    describe_policy(own, config);
    if (!describe_resources(own, config, survey, error))
        return NULL;
    describe_platform(ad, config);
    for (const char *const *custom = config_list(config, "STARTD_ATTRS"); *custom; custom++) {
        if (!add_custom_attribute(ad, own, config, *custom, error))
            return NULL;
    }
    ad_update(ad, own);
    return g_steal_pointer(&ad);
}

Ad *machine_with_load(const Ad *machine)
{
    Ad *ad = ad_flatten(machine);
    double load;

    if (!ad_lookup(ad, ATTR(LoadAvg)) && getloadavg(&load, 1) == 1)
        ad_set_real(ad, ATTR(LoadAvg), round(load * 100) / 100);
    return ad;
}
