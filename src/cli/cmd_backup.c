/* kuntur backup: copies the store of a pool, running or not. */
#include "base/home.h"
#include "cli/args.h"
#include "store/backup.h"
#include "store/store.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FLAG_FORCE = 1 };

static const Flag flags[] = {
    {FLAG_FORCE, "f|orce", NULL, "replace FILE if it exists"},
    {0},
};

static bool is_in_home(const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    struct stat there, home;

    return stat(folder, &there) == 0 && stat(home_directory(), &home) == 0 && there.st_dev == home.st_dev &&
           there.st_ino == home.st_ino;
}

static bool may_write(const char *target, bool force, GError **error)
{
    struct stat status;

    if (lstat(target, &status) < 0)
        return true;
    if (!S_ISREG(status.st_mode))
        return fail(error, "%s is not a plain file; name the file that the backup is to be", target);
    if (is_in_home(target))
        return fail(error, "%s is in the pool's home; keep backups elsewhere", target);
    return force || fail(error, "%s exists; choose another name, or add -force to replace it", target);
}

static bool back_up(const char *target, bool force, GError **error)
{
    g_autofree char *store = home_file(STORE_FILE);
    const char *token = g_getenv("KUNTUR_TOKEN_FILE");

    if (!target)
        return fail(error, "name the file to write, as in `kuntur backup pool.db`");
    if (token && *token)
        return fail(error, "a backup is made on the server's machine; unset KUNTUR_TOKEN_FILE there");
    if (access(store, R_OK) < 0)
        return fail_errno(error, "run this as the pool's own account, with its KUNTUR_HOME; cannot read %s", store);
    if (!may_write(target, force, error))
        return false;
    if (store_backup(store, target, error))
        return true;
    g_prefix_error(error, "no backup was made in %s: ", target);
    return false;
}

static int run(Args *args, GError **error)
{
    const char *target = NULL;
    bool force = false;

    for (Arg arg; args_next(args, &arg);) {
        if (arg.id == FLAG_FORCE)
            force = true;
        else if (!target)
            target = arg.text;
        else if (!arg_refuse(&arg, error))
            return EXIT_FAILURE;
    }
    if (!back_up(target, force, error))
        return EXIT_FAILURE;
    printf("The pool in %s is backed up in %s.\n", home_directory(), target);
    return EXIT_SUCCESS;
}

const Command cmd_backup = {
    .name = "backup",
    .usage = "[FLAGS] FILE",
    .summary = "Copy a pool's queue, history and accounts to a file",
    .examples = "kuntur backup pool.db",
    .details = "The pool may be running.\n\n"
               "To restore it:\n\n"
               "    kuntur stop\n"
               "    mkdir old && mv \"$KUNTUR_HOME\"/store.db* old/\n"
               "    cp FILE \"$KUNTUR_HOME\"/store.db\n"
               "    kuntur start\n\n"
               "Jobs submitted since the backup are then unknown, and those that have finished since run again.",
    .flags = {flags},
    .needs_home = true,
    .run = run,
};
