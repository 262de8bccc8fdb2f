#include "config/predefined.h"
#include "base/home.h"
#include "base/version.h"
#include "config/settings.h"

#include <inttypes.h>
#include <sched.h>
#include <sys/utsname.h>
#include <unistd.h>

enum { MAX_CPUS = 8192 }; /* the most that Linux can be built for */

const Origin default_origin = {"<Default>", 0};
static const Origin detected = {"<Detected>", 0};

static char *number(int64_t value)
{
    return g_strdup_printf("%" PRId64, value);
}

/* No resolver is asked: a slow name server must not hold up every command. */
static char *full_hostname(void)
{
    return g_strdup(g_get_host_name());
}

static char *hostname(void)
{
    return g_strndup(g_get_host_name(), strcspn(g_get_host_name(), "."));
}

static char *cores(void)
{
    return number(sysconf(_SC_NPROCESSORS_ONLN));
}

/* Slurm, taskset and containers confine a process to some of the machine's cores. */
static char *cpus(void)
{
    cpu_set_t allowed[MAX_CPUS / CPU_SETSIZE];

    return sched_getaffinity(0, sizeof allowed, allowed) == 0 ? number(CPU_COUNT_S(sizeof allowed, allowed)) : cores();
}

/* Hyperthreads of one core list the same siblings. */
static char *physical_cpus(void)
{
    g_autoptr(GHashTable) lists = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    for (long cpu = 0, count = sysconf(_SC_NPROCESSORS_CONF); cpu < count; cpu++) {
        g_autofree char *path = g_strdup_printf("/sys/devices/system/cpu/cpu%ld/topology/thread_siblings_list", cpu);
        char *list;
        if (g_file_get_contents(path, &list, NULL, NULL))
            g_hash_table_add(lists, list);
    }
    return g_hash_table_size(lists) ? number(g_hash_table_size(lists)) : cores();
}

static char *memory(void)
{
    return number((int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) >> 20);
}

static char *uname_arch(void)
{
    struct utsname system;

    return g_strdup(uname(&system) == 0 ? system.machine : "unknown");
}

/* HTCondor renames the x86 family, and leaves aarch64 and ppc64le as they are. */
static char *arch(void)
{
    g_autofree char *machine = uname_arch();

    if (g_str_equal(machine, "x86_64"))
        return g_strdup("X86_64");
    return g_strdup(g_pattern_match_simple("i?86", machine) ? "INTEL" : machine);
}

/* HTCondor's word for the distribution is the first of its name, but for these. */
static char *distribution(void)
{
    static const char *const renamed[][2] = {{"Red", "RedHat"}, {"Amazon", "AmazonLinux"}, {"Scientific", "SL"}};
    g_autofree char *name = g_get_os_info(G_OS_INFO_KEY_NAME);

    if (!name)
        return g_strdup("LINUX");
    name[strcspn(name, " ")] = '\0';
    for (size_t index = 0; index < G_N_ELEMENTS(renamed); index++) {
        if (g_str_equal(name, renamed[index][0]))
            return g_strdup(renamed[index][1]);
    }
    return g_steal_pointer(&name);
}

static char *distribution_in_full(void)
{
    char *name = g_get_os_info(G_OS_INFO_KEY_PRETTY_NAME);

    if (!name)
        return distribution();
    name[strcspn(name, "(")] = '\0'; /* the release's nickname */
    return g_strchomp(name);
}

/* 22.04 is 2204. */
static int64_t release_number(void)
{
    g_autofree char *version = g_get_os_info(G_OS_INFO_KEY_VERSION_ID);
    char *rest;
    int64_t major = g_ascii_strtoll(version ? version : "", &rest, 10);

    return major * 100 + (*rest == '.' ? g_ascii_strtoll(rest + 1, NULL, 10) : 0);
}

static char *release(void)
{
    return number(release_number());
}

static char *major_release(void)
{
    return number(release_number() / 100);
}

static char *username(void)
{
    return g_strdup(g_get_user_name());
}

static char *real_uid(void)
{
    return number(getuid());
}

static char *real_gid(void)
{
    return number(getgid());
}

static char *pid(void)
{
    return number(getpid());
}

static char *ppid(void)
{
    return number(getppid());
}

static char *home(void)
{
    return g_strdup(home_directory());
}

/* Every command loads the configuration, so a fact is looked up only when something reads it. */
static const struct {
    const char *name;
    char *(*find)(void);
} facts[] = {
    {"FULL_HOSTNAME", full_hostname},
    {"HOSTNAME", hostname},
    {"DETECTED_CORES", cores},
    {"DETECTED_CPUS", cpus},
    {"DETECTED_CPUS_LIMIT", cpus},
    {"DETECTED_PHYSICAL_CPUS", physical_cpus},
    {"DETECTED_MEMORY", memory},
    {"DETECTED_ARCH", arch},
    {"UNAME_ARCH", uname_arch},
    {"OPSYSNAME", distribution},
    {"OPSYSSHORTNAME", distribution},
    {"OPSYSLONGNAME", distribution_in_full},
    {"OPSYSVER", release},
    {"OPSYSMAJORVER", major_release},
    {"USERNAME", username},
    {"REAL_UID", real_uid},
    {"REAL_GID", real_gid},
    {"PID", pid},
    {"PPID", ppid},
    {"KUNTUR_HOME", home},
};

static const struct {
    const char *name, *value;
} constants[] = {
    {"CONDOR_VERSION", CONDOR_VERSION_NUMBER},
    {"UNAME_OPSYS", "Linux"},
    {"OPSYSANDVER", "$(OPSYSSHORTNAME)$(OPSYSMAJORVER)"},
    {"MINUTE", "60"},
    {"HOUR", "3600"},
};

void predefine(MacroTable *table, const char *subsystem)
{
    for (size_t index = 0; index < G_N_ELEMENTS(facts); index++)
        macro_set_lazy(table, facts[index].name, facts[index].find, &detected);
    for (size_t index = 0; index < G_N_ELEMENTS(constants); index++)
        macro_set(table, constants[index].name, constants[index].value, &default_origin, NULL);
    for (const Setting *setting = settings; setting->name; setting++) {
        if (!setting_is_family(setting))
            macro_set(table, setting->name, setting->preset, &default_origin, NULL);
    }
    macro_set(table, "SUBSYSTEM", subsystem, &detected, NULL);
}

void predefine_root(MacroTable *table, const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);

    macro_set(table, "CONFIG_ROOT", folder, &detected, NULL);
}

bool is_predefined(const Macro *macro)
{
    return g_str_equal(macro->origin.file, default_origin.file) || g_str_equal(macro->origin.file, detected.file);
}
