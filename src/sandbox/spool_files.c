#include "sandbox/spool_files.h"
#include "base/fd.h"
#include "sandbox/send.h"
#include "sandbox/staging.h"
#include "sandbox/unpacking.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum { MOST_SYNCED_SINGLY = 64 };

/* Stops when the budget is below zero. */
static bool sync_singly(const char *path, int *budget)
{
    g_autoptr(GDir) listing = g_dir_open(path, 0, NULL);

    for (const char *name; listing && (name = g_dir_read_name(listing)) && --*budget >= 0;) {
        g_autofree char *child = g_build_filename(path, name, NULL);
        if (!sync_singly(child, budget))
            return false;
    }
    return staging_sync_path(path);
}

/* Each sync is a wait for the disk, so many files are better served by one of the whole file system. A few are not,
 * since that also waits for whatever the jobs are writing. */
static bool sync_tree(const char *folder)
{
    g_auto(Fd) fd = open(folder, O_RDONLY | O_CLOEXEC);
    int budget = MOST_SYNCED_SINGLY;

    return fd >= 0 && sync_singly(folder, &budget) && (budget >= 0 || syncfs(fd) == 0);
}

/* A sender hears of a setback only when it has finished. */
static void skip_to_end(Conduit *conduit)
{
    for (Record record; conduit_read(conduit, &record) && record.kind != RECORD_END;)
        continue;
}

void spool_files_receive(Flow *flow, const char *folder)
{
    g_autofree char *spool = g_path_get_dirname(folder);
    g_autofree char *home = g_path_get_dirname(spool);
    Unpacking *unpacking = unpacking_new(folder);

    if (g_mkdir_with_parents(spool, S_IRWXU) < 0 || mkdir(folder, S_IRWXU) < 0)
        flow_fail(flow, errno, "cannot create the folder %s", folder);
    unpacking_receive(unpacking, flow);
    unpacking_free(unpacking);
    if (!flow_is_open(flow))
        skip_to_end(flow->conduit);
    else if (!sync_tree(folder) || !staging_sync_path(spool) || !staging_sync_path(home))
        flow_fail(flow, errno, "cannot write to the folder %s", folder);
}

static void send_if_present(Flow *flow, const Manifest *manifest, const char *entry, const char *name)
{
    g_autofree char *path = manifest_join(manifest->folder, entry);

    if (access(path, F_OK) == 0 || errno != ENOENT)
        send_tree(flow, path, name);
}

/* Inputs are dated back, and a file's clock may lag by a tick. */
static bool is_new_file(const Manifest *manifest, const char *name)
{
    g_autofree char *path = manifest_join(manifest->folder, name);
    struct stat status;

    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_mtime >= manifest->spooled_at - 1;
}

static void send_top(Flow *flow, const Manifest *manifest, bool only_new_files)
{
    g_autoptr(GPtrArray) names = send_list_folder(flow, manifest->folder);

    for (guint i = 0; i < names->len; i++) {
        const char *name = names->pdata[i];
        if (!g_str_equal(name, SANDBOX_STDOUT) && !g_str_equal(name, SANDBOX_STDERR) &&
            !g_str_has_prefix(name, STAGING_PREFIX) && (!only_new_files || is_new_file(manifest, name)))
            send_if_present(flow, manifest, name, name);
    }
}

/* What has come from a sandbox lies under its travelling name; what a job wrote in place, under the listed one. */
static void send_listed(Flow *flow, const Manifest *manifest, const char *entry)
{
    g_autofree char *name = manifest_travelling_name(entry, manifest->preserves_paths);
    const char *source = manifest->spooled_at ? entry : name;

    if (!*source || g_str_equal(source, ".") || g_str_equal(source, "./"))
        send_top(flow, manifest, false);
    else
        send_if_present(flow, manifest, source, name);
}

void spool_files_send(Flow *flow, const Manifest *manifest)
{
    if (manifest->output.copied)
        send_if_present(flow, manifest, manifest->output.path, SANDBOX_STDOUT);
    if (manifest->errors.copied && !g_str_equal(manifest->errors.path, manifest->output.path))
        send_if_present(flow, manifest, manifest->errors.path, SANDBOX_STDERR);
    if (!manifest->outputs)
        send_top(flow, manifest, true);
    for (char **entry = manifest->outputs; entry && *entry; entry++)
        send_listed(flow, manifest, *entry);
}
