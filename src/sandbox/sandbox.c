#include "sandbox/sandbox.h"
#include "base/fd.h"
#include "job/attr.h"
#include "job/state.h"
#include "proc/spawn.h"
#include "sandbox/depot.h"
#include "sandbox/send.h"
#include "sandbox/spooled.h"
#include "sandbox/unpacking.h"
#include "wire/dial.h"
#include "wire/frame.h"

#include <errno.h>

enum { STANDARD_FILES = 2, NEVER_SENT = -1 };

/* Standard output or error. */
typedef struct {
    const char *name; /* NULL unless it is written in the scratch folder and sent back */
    const char *path;
    bool streamed;
    int64_t sent;    /* the bytes of a streamed one that the server has */
    int64_t sending; /* the same, if the transfer under way succeeds */
} StandardFile;

struct Sandbox {
    Manifest *manifest;
    Login *login; /* NULL for the worker's own account */
    SandboxPlan plan;
    StandardFile standard[STANDARD_FILES];
    Unpacking *unpacking;
    GBytes *requests[TRANSFER_CHECKPOINT + 1]; /* a frame for each TransferMode */
    bool resumes;
    bool has_news; /* in a streamed file, at the last look */
    char *message; /* of the last failure */

    GMutex lock; /* for the rest */
    int socket;
    bool cancelled;
};

/* The spool is in the server's home, which a worker of the same domain need not see. */
static bool shares_files(const Ad *job, const Ad *machine)
{
    g_autofree char *ours = ad_eval_string(job, ATTR(FileSystemDomain));
    g_autofree char *theirs = ad_eval_string(machine, ATTR(FileSystemDomain));

    return !spooled_folder(job) && (!ours || !theirs || g_ascii_strcasecmp(ours, theirs) == 0);
}

bool sandbox_is_wanted(const Ad *job, const Ad *machine)
{
    const char *should = ad_get_string(job, ATTR(ShouldTransferFiles), "NO");

    if (job_is_local(job))
        return false;
    return g_ascii_strcasecmp(should, "YES") == 0 ||
           (g_ascii_strcasecmp(should, "IF_NEEDED") == 0 && !shares_files(job, machine));
}

static GBytes *pack_request(int64_t run, TransferMode mode)
{
    g_autoptr(Message) request = message_about_run(MSG_TRANSFER, run);
    struct evbuffer *frame = evbuffer_new();

    ad_set_int(request->head, FIELD(Mode), mode);
    frame_write(frame, request);
    GBytes *bytes = g_bytes_new(evbuffer_pullup(frame, -1), evbuffer_get_length(frame));
    evbuffer_free(frame);
    return bytes;
}

static char *plan_input(const JobFile *file, const char *scratch)
{
    g_autofree char *name = g_path_get_basename(file->path);

    return manifest_join(scratch, file->copied ? name : file->path);
}

/* Where the file system is shared, the best way to stream a file is to let the job write it. */
static char *plan_output(Sandbox *sandbox, StandardFile *standard, const JobFile *file, const char *name, bool shared)
{
    if (file->streamed && shared)
        return manifest_join(sandbox->manifest->folder, file->path);

    char *path = manifest_join(sandbox->plan.directory, file->copied ? name : file->path);
    if (file->copied)
        *standard = (StandardFile){name, path, file->streamed, NEVER_SENT, NEVER_SENT};
    sandbox->plan.streams |= file->streamed;
    return path;
}

static void make_plan(Sandbox *sandbox, const char *scratch, bool shared)
{
    const Manifest *manifest = sandbox->manifest;
    SandboxPlan *plan = &sandbox->plan;
    bool merged =
        manifest->output.copied && manifest->errors.copied && g_str_equal(manifest->output.path, manifest->errors.path);

    plan->directory = g_strdup(scratch);
    plan->program = plan_input(&manifest->program, scratch);
    plan->input = plan_input(&manifest->input, scratch);
    plan->output = plan_output(sandbox, &sandbox->standard[0], &manifest->output, SANDBOX_STDOUT, shared);
    plan->errors = merged ? g_strdup(plan->output)
                          : plan_output(sandbox, &sandbox->standard[1], &manifest->errors, SANDBOX_STDERR, shared);
    plan->saves_on_evict = manifest->saves_on_evict;
}

Sandbox *sandbox_new(const Ad *job, const Ad *machine, int64_t run, const char *scratch)
{
    Sandbox *sandbox = g_new0(Sandbox, 1);

    sandbox->manifest = manifest_new(job);
    make_plan(sandbox, scratch, shares_files(job, machine));
    sandbox->unpacking = unpacking_new(sandbox->plan.directory);
    for (TransferMode mode = TRANSFER_INPUTS; mode <= TRANSFER_CHECKPOINT; mode++)
        sandbox->requests[mode] = pack_request(run, mode);
    g_mutex_init(&sandbox->lock);
    sandbox->socket = -1;
    return sandbox;
}

void sandbox_act_as(Sandbox *sandbox, const Login *login)
{
    sandbox->login = login_ref(login);
}

void sandbox_free(Sandbox *sandbox)
{
    login_unref(sandbox->login);
    for (TransferMode mode = TRANSFER_INPUTS; mode <= TRANSFER_CHECKPOINT; mode++)
        g_bytes_unref(sandbox->requests[mode]);
    unpacking_free(sandbox->unpacking);
    manifest_free(sandbox->manifest);
    g_free(sandbox->plan.directory);
    g_free(sandbox->plan.program);
    g_free(sandbox->plan.input);
    g_free(sandbox->plan.output);
    g_free(sandbox->plan.errors);
    g_free(sandbox->message);
    g_mutex_clear(&sandbox->lock);
    g_free(sandbox);
}

const SandboxPlan *sandbox_plan(const Sandbox *sandbox)
{
    return &sandbox->plan;
}

void sandbox_cancel(Sandbox *sandbox)
{
    g_mutex_lock(&sandbox->lock);
    sandbox->cancelled = true;
    if (sandbox->socket >= 0)
        conduit_interrupt(sandbox->socket);
    g_mutex_unlock(&sandbox->lock);
}

/* Tells sandbox_cancel what to interrupt, or with -1 nothing. False if it has been called. */
static bool set_socket(Sandbox *sandbox, int socket)
{
    g_mutex_lock(&sandbox->lock);
    sandbox->socket = socket;
    bool cancelled = sandbox->cancelled;
    g_mutex_unlock(&sandbox->lock);
    return !cancelled;
}

static SandboxResult result_of(Sandbox *sandbox, Flow *flow)
{
    SandboxResult result = {SANDBOX_DONE, .bytes = flow->bytes, .resumes = sandbox->resumes};

    if (!flow->setback.message)
        return result;
    g_free(sandbox->message);
    result.outcome = SANDBOX_FAILED;
    result.reason = flow->setback.reason;
    result.error_number = flow->setback.error_number;
    result.message = sandbox->message = g_steal_pointer(&flow->setback.message);
    return result;
}

/* The part of a transfer that touches the job's files. */
typedef void FileWork(Sandbox *sandbox, Flow *flow);

typedef struct {
    FileWork *work;
    Sandbox *sandbox;
    Flow *flow;
} OwnerCall;

static void do_work(void *data)
{
    const OwnerCall *call = data;

    call->work(call->sandbox, call->flow);
}

static void run_as_owner(FileWork *work, Sandbox *sandbox, Flow *flow, int socket)
{
    if ((sandbox->login && !login_make_folder(sandbox->login, sandbox->plan.directory)) ||
        !login_call(sandbox->login, socket, do_work, &(OwnerCall){work, sandbox, flow}))
        flow_fail(flow, errno, "cannot act as %s in %s", sandbox->login->name, sandbox->plan.directory);
}

static SandboxResult transfer(Sandbox *sandbox, TransferMode mode, FileWork *work)
{
    g_auto(Fd) socket = dial_pool_soon(NULL, NULL);
    g_autoptr(Conduit) conduit = conduit_new(socket);
    g_auto(Flow) flow = mode == TRANSFER_INPUTS
                            ? (Flow){conduit, FLOW_INPUT, .limit_mb = -1}
                            : (Flow){conduit, FLOW_OUTPUT, .limit_mb = sandbox->manifest->output_limit_mb};
    bool accepted = set_socket(sandbox, socket) && conduit_request(conduit, sandbox->requests[mode]);
    Record answer;

    if (accepted)
        run_as_owner(work, sandbox, &flow, socket);
    if (accepted && mode != TRANSFER_INPUTS && flow_send_end(&flow) && conduit_read(conduit, &answer))
        flow_take_end(&flow, &answer);
    if (!set_socket(sandbox, -1))
        return (SandboxResult){.outcome = SANDBOX_VOID};
    if (conduit_fault(conduit))
        return (SandboxResult){.outcome = SANDBOX_AWAY};
    return accepted ? result_of(sandbox, &flow) : (SandboxResult){.outcome = SANDBOX_VOID};
}

/* As in HTCondor, a job that is merely evicted starts its output afresh. */
static void receive_inputs(Sandbox *sandbox, Flow *flow)
{
    sandbox->resumes = unpacking_receive(sandbox->unpacking, flow) && sandbox->manifest->checkpoints_itself;
}

static SandboxResult refuse_url(Sandbox *sandbox, FlowDirection direction, const char *url)
{
    g_auto(Flow) flow = {.direction = direction};

    flow_fail(&flow, EPROTONOSUPPORT, "Kuntur has no file transfer plugins, so the job itself must copy %s", url);
    return result_of(sandbox, &flow);
}

SandboxResult sandbox_fetch(Sandbox *sandbox)
{
    const Manifest *manifest = sandbox->manifest;

    for (char **entry = manifest->inputs; entry && *entry; entry++) {
        if (manifest_is_url(*entry))
            return refuse_url(sandbox, FLOW_INPUT, *entry);
    }
    /* Now, rather than when the job has done its work. */
    if (manifest->output_url)
        return refuse_url(sandbox, FLOW_OUTPUT, manifest->output_url);
    return transfer(sandbox, TRANSFER_INPUTS, receive_inputs);
}

/* A job that ends with `rm *` has deleted the file, and HTCondor lets that pass. */
static bool has_news(const StandardFile *file)
{
    struct stat status;

    return file->name && stat(file->path, &status) == 0 && status.st_size != file->sent;
}

static void send_streams(Sandbox *sandbox, Flow *flow)
{
    for (StandardFile *file = sandbox->standard; file < sandbox->standard + STANDARD_FILES; file++) {
        if (file->streamed && has_news(file))
            file->sending = send_tail(flow, file->path, file->name, MAX(file->sent, 0));
    }
}

static void send_standard_files(Sandbox *sandbox, Flow *flow)
{
    send_streams(sandbox, flow);
    for (StandardFile *file = sandbox->standard; file < sandbox->standard + STANDARD_FILES; file++) {
        if (!file->streamed && has_news(file))
            send_file(flow, file->path, file->name, 0);
    }
}

static void look_for_news(void *data)
{
    Sandbox *sandbox = data;

    for (StandardFile *file = sandbox->standard; file < sandbox->standard + STANDARD_FILES; file++) {
        sandbox->has_news |= file->streamed && has_news(file);
        file->sending = file->sent;
    }
}

SandboxResult sandbox_stream(Sandbox *sandbox)
{
    sandbox->has_news = false;
    if (!login_call(sandbox->login, -1, look_for_news, sandbox) || !sandbox->has_news)
        return (SandboxResult){.outcome = SANDBOX_DONE};

    SandboxResult result = transfer(sandbox, TRANSFER_OUTPUTS, send_streams);
    for (int i = 0; i < STANDARD_FILES && result.outcome == SANDBOX_DONE; i++)
        sandbox->standard[i].sent = sandbox->standard[i].sending;
    return result;
}

/* Whether something at the top of the scratch folder is Kuntur's, not the job's. */
static bool is_own_file(const Sandbox *sandbox, const char *name, const char *path)
{
    static const char *const names[] = {SCRATCH_JOB_AD, SCRATCH_MACHINE_AD, SANDBOX_STDOUT, SANDBOX_STDERR, NULL};

    return g_strv_contains(names, name) ||
           (sandbox->manifest->program.copied && g_str_equal(path, sandbox->plan.program));
}

static bool is_new_file(const Sandbox *sandbox, const char *name, const char *path)
{
    struct stat status;

    return stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
           !unpacking_is_untouched(sandbox->unpacking, name, &status);
}

static void send_scratch(const Sandbox *sandbox, Flow *flow, bool only_new_files)
{
    g_autoptr(GPtrArray) names = send_list_folder(flow, sandbox->plan.directory);

    for (guint i = 0; i < names->len; i++) {
        const char *name = names->pdata[i];
        g_autofree char *path = manifest_join(sandbox->plan.directory, name);
        if (!is_own_file(sandbox, name, path) && (!only_new_files || is_new_file(sandbox, name, path)))
            send_tree(flow, path, name);
    }
}

static void send_listed(const Sandbox *sandbox, Flow *flow, const char *entry, bool preserves_paths)
{
    g_autofree char *path = manifest_join(sandbox->plan.directory, entry);
    g_autofree char *name = manifest_travelling_name(entry, preserves_paths);

    if (g_str_equal(entry, ".") || g_str_equal(entry, "./"))
        send_scratch(sandbox, flow, false);
    else
        send_tree(flow, path, name);
}

static void send_outputs(Sandbox *sandbox, Flow *flow)
{
    const Manifest *manifest = sandbox->manifest;

    send_standard_files(sandbox, flow);
    if (!manifest->outputs)
        send_scratch(sandbox, flow, true);
    for (char **entry = manifest->outputs; entry && *entry; entry++)
        send_listed(sandbox, flow, *entry, manifest->preserves_paths);
}

SandboxResult sandbox_deliver(Sandbox *sandbox, RunOutcome outcome, int code)
{
    bool succeeded = outcome == RUN_EXITED && code == sandbox->manifest->success_code;

    return transfer(sandbox, TRANSFER_OUTPUTS,
                    sandbox->manifest->only_on_success && !succeeded ? send_standard_files : send_outputs);
}

/* Not by access(), which would answer with root's rights (base/login.h). */
static bool exists(const char *path)
{
    return stat(path, &(struct stat){0}) == 0;
}

/* Each file keeps its path, since that is where the next run will look. Outputs may be yet to come. */
static void send_checkpoint(Sandbox *sandbox, Flow *flow)
{
    const Manifest *manifest = sandbox->manifest;
    GStrv listed = manifest->checkpoint_files ? manifest->checkpoint_files : manifest->outputs;

    for (StandardFile *file = sandbox->standard; file < sandbox->standard + STANDARD_FILES; file++) {
        if (manifest->checkpoints_itself && file->name && exists(file->path))
            send_file(flow, file->path, file->name, 0);
    }
    if (!listed)
        send_scratch(sandbox, flow, true);
    for (char **entry = listed; entry && *entry; entry++) {
        g_autofree char *path = manifest_join(sandbox->plan.directory, *entry);
        if (manifest->checkpoint_files || exists(path))
            send_listed(sandbox, flow, *entry, true);
    }
}

SandboxResult sandbox_checkpoint(Sandbox *sandbox)
{
    SandboxResult result = transfer(sandbox, TRANSFER_CHECKPOINT, send_checkpoint);

    if (result.reason == REASON_OUTPUT_TRANSFER)
        result.reason = REASON_CANNOT_CHECKPOINT;
    return result;
}
