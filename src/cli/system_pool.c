#include "cli/system_pool.h"
#include "base/fd.h"
#include "base/home.h"
#include "config/config.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

const Flag system_pool_flags[] = {
    {FLAG_SYSTEM, "sys|tem", NULL, "the system pool, which serves all accounts of this machine; for root"},
    {0},
};

/* All that root's processes open in the home. */
static const struct {
    const char *name;
    mode_t mode;
} ROOTS_ENTRIES[] = {
    {HOME_SYSTEM_MARK, S_IFREG | 0600}, {"start.lock", S_IFREG | 0600}, {"server.log", S_IFREG | 0660},
    {"server.log.old", S_IFREG | 0660}, {"worker.log", S_IFREG | 0600}, {"worker.log.old", S_IFREG | 0600},
    {"workers", S_IFDIR | 0700},        {"execute", S_IFDIR | 0711},    {"users", S_IFDIR | 0751},
};

bool system_pool_choose(GError **error)
{
    const char *home = g_getenv("KUNTUR_HOME");

    if (geteuid() != 0)
        return fail(error, "only root can start or stop the system pool; use sudo");
    if (!home || !*home)
        g_setenv("KUNTUR_HOME", HOME_OF_SYSTEM_POOL, TRUE);
    g_setenv("XDG_CONFIG_HOME", "/etc", TRUE); /* or root's personal configuration would come first */
    umask(S_IWGRP | S_IWOTH);
    return true;
}

/* The variable is read here, since home_directory() would fix the default before the flag could change it. */
bool system_pool_is_implied(void)
{
    const char *chosen = g_getenv("KUNTUR_HOME");
    g_autofree char *home = chosen ? g_canonicalize_filename(chosen, NULL) : NULL;

    return geteuid() == 0 && g_strcmp0(home, HOME_OF_SYSTEM_POOL) == 0;
}

bool system_pool_read_flag(Args *args, bool *is_chosen, GError **error)
{
    *is_chosen = system_pool_is_implied();
    for (Arg arg; args_next(args, &arg); *is_chosen = true) {
        if (arg.id != FLAG_SYSTEM)
            return arg_refuse(&arg, error);
    }
    return !*is_chosen || system_pool_choose(error);
}

static Login *find_service_account(GError **error)
{
    g_autoptr(Config) config = config_load(READER_SERVER, error);
    Login *service = config ? login_find(config_string(config, "SERVICE_ACCOUNT"), error) : NULL;

    if (config && !service)
        g_prefix_error(error,
                       "the server needs an account of its own (`useradd --system kuntur`, or SERVICE_ACCOUNT): ");
    return service;
}

static bool has_entry(int home, const char *name)
{
    return faccessat(home, name, F_OK, AT_SYMLINK_NOFOLLOW) == 0;
}

/* Such as /tmp or someone's home, which root must not take over. A new account's or a new disk's are passed over. */
static bool holds_folders(void)
{
    g_autoptr(GDir) listing = g_dir_open(home_directory(), 0, NULL);

    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = home_file(name);
        if (*name != '.' && !g_str_equal(name, "lost+found") && g_file_test(path, G_FILE_TEST_IS_DIR))
            return true;
    }
    return false;
}

static bool claim_entry(int home, const char *name, mode_t mode, gid_t group, GError **error)
{
    struct stat status;
    int made = S_ISDIR(mode) ? mkdirat(home, name, mode & ACCESSPERMS) : mknodat(home, name, mode, 0);

    if ((made < 0 && errno != EEXIST) || fstatat(home, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
        return fail_errno(error, "cannot create %s/%s", home_directory(), name);
    if (status.st_uid != 0 || (status.st_mode & S_IFMT) != (mode & S_IFMT) || (S_ISREG(mode) && status.st_nlink > 1))
        return fail(error, "%s/%s is a link or is not root's; delete it", home_directory(), name);
    return (fchownat(home, name, 0, group, 0) == 0 && fchmodat(home, name, mode & ACCESSPERMS, 0) == 0) ||
           fail_errno(error, "cannot set the permissions of %s/%s", home_directory(), name);
}

static bool share_home(const Login *service, GError **error)
{
    g_auto(Fd) home =
        g_mkdir_with_parents(home_directory(), 0755) < 0 ? -1 : open(home_directory(), O_DIRECTORY | O_CLOEXEC);

    if (home < 0)
        return fail_errno(error, "cannot create %s", home_directory());
    /* The mark is made first, so that a second starter does not take the first one's folder for a personal pool's. */
    if ((has_entry(home, "store.db") || has_entry(home, "workers")) && !has_entry(home, HOME_SYSTEM_MARK))
        return fail(error, "%s holds a personal pool; give the system pool another KUNTUR_HOME", home_directory());
    if (holds_folders() && !has_entry(home, HOME_SYSTEM_MARK))
        return fail(error, "%s holds other folders, and would become root's; set KUNTUR_HOME to a new or empty one",
                    home_directory());
    if (fchown(home, 0, service->gid) < 0 || fchmod(home, S_ISVTX | 0771) < 0)
        return fail_errno(error, "cannot share %s with %s", home_directory(), service->name);
    for (size_t i = 0; i < G_N_ELEMENTS(ROOTS_ENTRIES); i++) {
        if (!claim_entry(home, ROOTS_ENTRIES[i].name, ROOTS_ENTRIES[i].mode, service->gid, error))
            return false;
    }
    return true;
}

Login *system_pool_prepare(GError **error)
{
    g_autoptr(Login) service = find_service_account(error);

    if (!service || !share_home(service, error))
        return NULL;
    g_setenv("KUNTUR_HOME", home_directory(), TRUE);
    return g_steal_pointer(&service);
}

bool system_pool_keep_out(const char *command, GError **error)
{
    return (!home_is_shared() && !g_str_equal(home_directory(), HOME_OF_SYSTEM_POOL)) ||
           fail(error,
                "%s is the system pool's home; as root, run `kuntur %s --system`, or set KUNTUR_HOME to a folder for a "
                "pool of your own",
                home_directory(), command);
}
