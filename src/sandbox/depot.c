#include "sandbox/depot.h"
#include "base/fd.h"
#include "sandbox/outputs.h"
#include "sandbox/send.h"
#include "sandbox/spool_files.h"
#include "sandbox/staging.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static void check_folder(Flow *flow, const char *folder)
{
    if (!g_path_is_absolute(folder))
        flow_fail(flow, EINVAL, "the job's Iwd, \"%s\", is not an absolute path", folder);
    else if (access(folder, X_OK) < 0)
        flow_fail(flow, errno, "cannot enter the initial directory %s", folder);
}

/* Copies records up to a RECORD_END, which is left in *end. A conduit that cannot be written does not stop it. */
static bool relay(Flow *flow, Conduit *from, Conduit *to, Record *end)
{
    bool has_room = true;

    while (flow_is_open(flow) && conduit_read(from, end)) {
        int64_t size = end->kind == RECORD_BYTES ? (int64_t)end->length : 0;
        if (end->kind == RECORD_END)
            return true;
        has_room = has_room && flow_has_room(flow, size, "the checkpoint");
        flow->bytes += size;
        if (has_room)
            conduit_write(to, end);
    }
    return false;
}

static bool keeps_checkpoints(const Manifest *manifest)
{
    return manifest->saves_on_evict || manifest->checkpoints_itself;
}

static void send_stored_checkpoint(Flow *flow, const char *path)
{
    g_auto(Fd) fd = open(path, O_RDONLY | O_CLOEXEC);
    Record end;

    if (fd < 0) {
        if (errno != ENOENT)
            flow_fail(flow, errno, "cannot read the checkpoint %s", path);
        return;
    }
    g_autoptr(Conduit) stored = conduit_new(fd);
    flow->limit_mb = -1; /* it has counted as output */
    conduit_write(flow->conduit, &(Record){.kind = RECORD_RESUME});
    if (!relay(flow, stored, flow->conduit, &end) && conduit_fault(stored))
        flow_fail(flow, conduit_fault(stored), "cannot read the checkpoint %s", path);
}

static void send_standard_file(Flow *flow, const char *folder, const JobFile *file, unsigned added_mode)
{
    g_autofree char *path = manifest_join(folder, file->path);
    g_autofree char *name = g_path_get_basename(file->path);

    if (file->copied)
        send_file(flow, path, name, added_mode);
}

static void send_inputs(Flow *flow, const Depot *depot)
{
    const Manifest *manifest = depot->manifest;

    check_folder(flow, manifest->folder);
    for (char **entry = manifest->inputs; entry && *entry; entry++) {
        g_autofree char *path = manifest_join(manifest->folder, *entry);
        g_autofree char *name = manifest_travelling_name(*entry, manifest->preserves_paths);
        send_tree(flow, path, name);
    }
    send_standard_file(flow, manifest->folder, &manifest->input, 0);
    /* Last, so that a copy among the inputs does not take its execute bit away. */
    send_standard_file(flow, manifest->folder, &manifest->program, 0755);
    if (flow_is_open(flow) && keeps_checkpoints(manifest))
        send_stored_checkpoint(flow, depot->checkpoint);
}

/* One that lacks a file would be worse than the last. */
static void keep_checkpoint(Flow *flow, const Depot *depot)
{
    g_autoptr(Staging) staging = staging_new(flow, depot->job, depot->checkpoint);
    g_autofree char *spool = g_path_get_dirname(depot->checkpoint);
    g_auto(Fd) fd = staging_make_folder(staging, spool, 0700) ? staging_open(staging, depot->checkpoint, 0600) : -1;
    g_autoptr(Conduit) stored = conduit_new(fd);
    Record end;

    if (!relay(flow, flow->conduit, stored, &end))
        return;
    flow_take_end(flow, &end);
    if (!conduit_write(stored, &(Record){.kind = RECORD_END}))
        flow_fail(flow, conduit_fault(stored), "cannot write the checkpoint %s", depot->checkpoint);
    if (flow->setback.message)
        return;
    staging_keep(staging, fd, true);
    staging_commit(staging, &depot->revoked);
}

void depot_serve(const Depot *depot, TransferMode mode, Conduit *conduit)
{
    const Manifest *manifest = depot->manifest;
    bool of_inputs = mode == TRANSFER_INPUTS || mode == TRANSFER_TO_SPOOL;
    g_auto(Flow) flow = of_inputs ? (Flow){conduit, FLOW_INPUT, .limit_mb = manifest->input_limit_mb}
                                  : (Flow){conduit, FLOW_OUTPUT, .limit_mb = manifest->output_limit_mb};

    if (mode == TRANSFER_CLEAR_UP)
        staging_clear_up(depot->checkpoint);
    if (mode == TRANSFER_CLEAR_UP || !conduit_accept(conduit))
        return;
    if (mode == TRANSFER_INPUTS)
        send_inputs(&flow, depot);
    else if (mode == TRANSFER_OUTPUTS)
        outputs_receive(&flow, depot);
    else if (mode == TRANSFER_TO_SPOOL)
        spool_files_receive(&flow, manifest->folder);
    else if (mode == TRANSFER_FROM_SPOOL)
        spool_files_send(&flow, manifest);
    else if (keeps_checkpoints(manifest))
        keep_checkpoint(&flow, depot);
    if (!depot->revoked)
        flow_send_end(&flow);
}
