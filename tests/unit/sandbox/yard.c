#include "yard.h"
#include "base/fd.h"
#include "job/attr.h"
#include "proc/scratch.h"
#include "wire/frame.h"
#include "wire/socket.h"

#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

enum { RUN = 7 };

static int listener;

int yard_run_tests(void)
{
    g_autofree char *root = g_dir_make_tmp("kuntur-XXXXXX", NULL);

    g_assert_no_errno(chdir(root));
    g_setenv("KUNTUR_HOME", root, TRUE);
    signal(SIGPIPE, SIG_IGN);
    umask(022);
    listener = socket_listen(NULL);
    g_assert_cmpint(listener, >=, 0);

    int status = g_test_run();
    g_assert_true(scratch_delete(root, NULL));
    return status;
}

Ad *ad_of_attributes(const char *attributes)
{
    g_autofree char *text = g_strconcat("[", attributes, "]", NULL);
    g_autoptr(Expr) expr = expr_parse(text, SYNTAX_NEW, NULL);

    g_assert_nonnull(expr);
    g_auto(Value) value = expr_eval(expr, NULL, NULL, NULL);
    return ad_flatten(value.ad);
}

void yard_restart(Yard *yard)
{
    g_autoptr(Ad) machine = ad_of_attributes("FileSystemDomain = \"there\"");
    g_autofree char *scratch = g_canonicalize_filename("scratch", NULL);

    g_assert_true(scratch_delete(scratch, NULL));
    g_clear_pointer(&yard->sandbox, sandbox_free);
    yard->sandbox = sandbox_new(yard->job, machine, RUN, scratch);
}

Yard *yard_new(const char *attributes)
{
    Yard *yard = g_new0(Yard, 1);
    g_autoptr(Ad) own = ad_of_attributes(attributes);
    g_autofree char *work = g_canonicalize_filename("work", NULL);

    g_assert_true(scratch_delete("work", NULL) && scratch_delete("spool", NULL) && scratch_delete("outside", NULL));
    g_assert_no_errno(mkdir("work", 0755));
    g_assert_no_errno(mkdir("outside", 0755));
    yard->job = ad_of_attributes("Cmd = \"/bin/sh\"; TransferExecutable = false; FileSystemDomain = \"here\"");
    ad_set_string(yard->job, ATTR(Iwd), work);
    ad_update(yard->job, own);
    yard->depot.job = (JobId){12, 3};
    yard->depot.manifest = manifest_new(yard->job);
    yard->depot.checkpoint = g_canonicalize_filename("spool/12.3", NULL);
    yard_restart(yard);
    return yard;
}

void yard_free(Yard *yard)
{
    sandbox_free(yard->sandbox);
    manifest_free(yard->depot.manifest);
    g_free(yard->depot.checkpoint);
    ad_unref(yard->job);
    g_free(yard);
}

typedef struct {
    Sandbox *sandbox;
    YardCall *call;
    SandboxResult result;
    int returned; /* an eventfd */
} Caller;

static void *make_call(void *data)
{
    Caller *caller = data;

    caller->result = caller->call(caller->sandbox);
    eventfd_write(caller->returned, 1);
    return NULL;
}

static TransferMode read_request(int socket)
{
    struct evbuffer *arrived = evbuffer_new();
    g_autoptr(Message) request = NULL;

    while (!request && evbuffer_read(arrived, socket, -1) > 0)
        request = frame_read(arrived, NULL);
    evbuffer_free(arrived);
    if (!request)
        return 0;
    g_assert_cmpint(request->type, ==, MSG_TRANSFER);
    g_assert_cmpint(ad_get_int(request->head, FIELD(Run), 0), ==, RUN);
    return ad_get_int(request->head, FIELD(Mode), 0);
}

SandboxResult yard_call_with(Yard *yard, YardCall *call, YardServer *server)
{
    g_auto(Fd) returned = eventfd(0, EFD_CLOEXEC);
    Caller caller = {yard->sandbox, call, .returned = returned};
    GThread *thread = g_thread_new("worker", make_call, &caller);
    struct pollfd watched[] = {{.fd = listener, .events = POLLIN}, {.fd = returned, .events = POLLIN}};

    g_assert_no_errno(poll(watched, G_N_ELEMENTS(watched), -1));
    g_auto(Fd) socket = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
    TransferMode mode = socket < 0 ? 0 : read_request(socket);
    if (mode)
        server(yard, mode, socket);
    fd_close(&socket);
    g_thread_join(thread);
    return caller.result;
}

static void serve_from_depot(Yard *yard, TransferMode mode, int socket)
{
    g_autoptr(Conduit) conduit = conduit_new(socket);

    depot_serve(&yard->depot, mode, conduit);
}

SandboxResult yard_call(Yard *yard, YardCall *call)
{
    return yard_call_with(yard, call, serve_from_depot);
}

SandboxResult deliver_success(Sandbox *sandbox)
{
    return sandbox_deliver(sandbox, RUN_EXITED, 0);
}

void shell_in(const char *folder, const char *code)
{
    const char *words[] = {"/bin/sh", "-ec", code, NULL};
    int status = -1;

    g_spawn_sync(folder, (char **)words, NULL, 0, NULL, NULL, NULL, NULL, &status, NULL);
    if (status != 0)
        g_error("in %s, this failed: %s", folder, code);
}

static void list_into(GPtrArray *entries, const char *root, const char *folder)
{
    g_autofree char *folder_path = g_build_filename(root, folder, NULL);
    g_autoptr(GDir) listing = g_dir_open(folder_path, 0, NULL);

    for (const char *child; (child = g_dir_read_name(listing));) {
        g_autofree char *name = g_build_filename(folder, child, NULL);
        g_autofree char *path = g_build_filename(root, name, NULL);
        g_autofree char *text = NULL;
        struct stat status;

        g_assert_no_errno(lstat(path, &status));
        if (S_ISREG(status.st_mode))
            g_assert_true(g_file_get_contents(path, &text, NULL, NULL));
        if (S_ISDIR(status.st_mode))
            list_into(entries, root, name);
        const char *mark = text                      ? (*text ? "=" : "")
                           : S_ISDIR(status.st_mode) ? "/"
                           : S_ISLNK(status.st_mode) ? "@"
                                                     : "|";
        g_ptr_array_add(entries, g_strconcat(name, mark, text ? g_strdelimit(g_strchomp(text), "\n", '+') : "", NULL));
    }
}

static int compare_entries(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

void assert_holds(const char *folder, const char *expected)
{
    g_autoptr(GPtrArray) entries = g_ptr_array_new_null_terminated(1, g_free, TRUE);

    list_into(entries, folder, "");
    g_ptr_array_sort(entries, compare_entries);
    g_autofree char *listed = g_strjoinv(" ", (GStrv)entries->pdata);
    g_assert_cmpstr(listed, ==, expected);
}

void assert_done(SandboxResult result)
{
    g_assert_cmpstr(result.message, ==, NULL);
    g_assert_cmpint(result.outcome, ==, SANDBOX_DONE);
}

void assert_failed(SandboxResult result, int reason, int error_number, const char *words)
{
    g_assert_cmpint(result.outcome, ==, SANDBOX_FAILED);
    if (!strstr(result.message, words))
        g_error("\"%s\" does not say \"%s\"", result.message, words);
    g_assert_cmpint(result.reason, ==, reason);
    g_assert_cmpint(result.error_number, ==, error_number);
}
