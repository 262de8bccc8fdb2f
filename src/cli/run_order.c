#include "cli/run_order.h"
#include "cli/interrupt.h"
#include "client/shipment.h"
#include "config/text.h"
#include "job/attr.h"
#include "job/words.h"
#include "submit/submit.h"
#include "wire/dial.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

static const char item_mark[] = "{}";
static const char null_file[] = "/dev/null";

/* A job that is evicted adds to its output, since the first part has been shown. One that ignores its
 * removal is killed before the patience of cli/interrupt.h runs out. */
static const char description[] = "executable = /dev/null\n"
                                  "transfer_executable = false\n"
                                  "should_transfer_files = %s\n"
                                  "erase_output_and_error_on_restart = false\n"
                                  "job_max_vacate_time = 10\n"
                                  "queue %d\n";

RunOrder run_order_new(void)
{
    return (RunOrder){.words = g_ptr_array_new(),
                      .commands = g_ptr_array_new_null_terminated(0, g_free, TRUE),
                      .refusal = EXIT_FAILURE};
}

void run_order_clear(RunOrder *order)
{
    g_ptr_array_unref(order->words);
    g_ptr_array_unref(order->commands);
    g_clear_pointer(&order->items, g_ptr_array_unref);
}

bool run_order_read_items(RunOrder *order, const char *path, GError **error)
{
    g_autofree char *text = text_from_file(path, error);

    order->items = g_ptr_array_new_with_free_func(g_free);
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        if (line[strspn(line, " \t")])
            g_ptr_array_add(order->items, g_strdup(line));
    }
    return text != NULL;
}

int run_order_size(const RunOrder *order)
{
    return order->items ? (int)order->items->len : 1;
}

/* An item that has no mark to replace is the last argument. */
static GStrv words_of_job(const RunOrder *order, int proc)
{
    const char *item = order->items ? order->items->pdata[proc] : NULL;
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    guint replaced = 0;

    for (guint i = 0; i < order->words->len; i++) {
        g_autoptr(GString) word = g_string_new(order->words->pdata[i]);
        replaced += item ? g_string_replace(word, item_mark, item, 0) : 0;
        g_strv_builder_add(words, word->str);
    }
    if (item && !replaced)
        g_strv_builder_add(words, item);
    return g_strv_builder_end(words);
}

typedef struct {
    RunOrder *order;
    Client *client;
    const RunOutput *output;
    char *directory;
    Ad *cluster;
    char *name, *program; /* the command that was looked up last, and its path */
} Dispatch;

static void dispatch_clear(Dispatch *dispatch)
{
    g_free(dispatch->directory);
    g_clear_pointer(&dispatch->cluster, ad_unref);
    g_free(dispatch->name);
    g_free(dispatch->program);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Dispatch, dispatch_clear)

static bool check_program(const char *path, const char *name, int *refusal, GError **error)
{
    struct stat status;
    bool exists = stat(path, &status) == 0;

    if (exists && S_ISREG(status.st_mode) && access(path, X_OK) == 0)
        return true;
    *refusal = !exists && errno == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_EXECUTE;
    if (!exists)
        return fail_errno(error, "cannot run %s", name);
    return fail(error, "cannot run %s: %s", name,
                S_ISREG(status.st_mode) ? "it is not executable; run `chmod +x` on it" : "it is not a file");
}

static const char *advice_for(const char *name)
{
    if (strpbrk(name, " \t|;<>="))
        return "; for a line of shell, write sh -c 'LINE'";
    return g_file_test(name, G_FILE_TEST_IS_REGULAR) ? "; put ./ before a program in the current folder" : "";
}

/* Links are not resolved: a virtual environment's python knows itself by its path. */
static bool find_program(Dispatch *dispatch, const char *name, GError **error)
{
    if (g_strcmp0(name, dispatch->name) == 0)
        return true;
    g_free(dispatch->name);
    g_free(dispatch->program);
    dispatch->name = g_strdup(name);
    if (strchr(name, '/')) {
        dispatch->program = g_build_filename(g_path_is_absolute(name) ? "" : dispatch->directory, name, NULL);
        return check_program(dispatch->program, name, &dispatch->order->refusal, error);
    }
    if ((dispatch->program = g_find_program_in_path(name)))
        return true;
    dispatch->order->refusal = EXIT_NOT_FOUND;
    return fail(error, "command not found: \"%s\" is not on PATH%s", name, advice_for(name));
}

/* Keeps the server from reading $$( as a reference to the job's machine. */
static void set_verbatim(Ad *ad, Name name, const char *text)
{
    g_autoptr(GString) value = g_string_new(text);

    g_string_replace(value, "$$(", "$$(DOLLARDOLLAR)(", 0);
    ad_set_string(ad, name, value->str);
}

static void set_words(Ad *ad, Name name, char *const *words)
{
    g_autofree char *text = words_join((const char *const *)words);

    set_verbatim(ad, name, text);
}

static void set_environment_as_it_is(Ad *ad)
{
    g_autoptr(GPtrArray) variables = g_ptr_array_new_null_terminated(1, NULL, TRUE);

    for (char **variable = environ; *variable; variable++) {
        if (**variable != '=' && strchr(*variable, '='))
            g_ptr_array_add(variables, *variable);
    }
    set_words(ad, ATTR(Environment), (char **)variables->pdata);
}

static char *output_path(const Dispatch *dispatch, int proc, int stream)
{
    if (dispatch->output)
        return run_output_path(dispatch->output, proc, stream);
    return g_strdup_printf("kuntur-%d.%d.%s", dispatch->order->cluster, proc, stream == STDOUT_FILENO ? "out" : "err");
}

/* What differs from job to job. Only a program of the user's own, named from the current folder, goes to a sandbox. */
static void set_command(const Dispatch *dispatch, Ad *ad, int proc, char *const *words)
{
    g_autofree char *out = output_path(dispatch, proc, STDOUT_FILENO);
    g_autofree char *errors = output_path(dispatch, proc, STDERR_FILENO);

    set_words(ad, ATTR(Arguments), words + 1);
    set_verbatim(ad, ATTR(Out), out);
    set_verbatim(ad, ATTR(Err), errors);
    if (ad != dispatch->cluster && !strstr(dispatch->order->words->pdata[0], item_mark))
        return;
    set_verbatim(ad, ATTR(Cmd), dispatch->program);
    ad_set_bool(ad, ATTR(TransferExecutable),
                dispatch->order->anywhere && strchr(words[0], '/') && !g_path_is_absolute(words[0]));
}

static bool has_text(const Ad *job, Name name, const char *text)
{
    return g_str_equal(ad_get_string(job, name, ""), text);
}

static bool check_nothing_is_overruled(const Dispatch *dispatch, const Ad *job, GError **error)
{
    if (has_text(job, ATTR(Cmd), null_file) && has_text(job, ATTR(Out), null_file) &&
        has_text(job, ATTR(Err), null_file) && has_text(job, ATTR(Args), "") && has_text(job, ATTR(Arguments), "") &&
        has_text(job, ATTR(Environment), "") && has_text(job, ATTR(Iwd), dispatch->directory))
        return true;
    return fail(error, "--append cannot set the executable, arguments, environment, initialdir, output or error; "
                       "use `kuntur submit` for those");
}

static void make_cluster(Dispatch *dispatch, const Ad *drafted, char *const *words)
{
    Ad *cluster = dispatch->cluster = ad_flatten(drafted);

    set_command(dispatch, cluster, 0, words);
    set_environment_as_it_is(cluster);
    set_verbatim(cluster, ATTR(Iwd), dispatch->directory);
    ad_remove(cluster, ATTR(TransferOut));
    ad_remove(cluster, ATTR(TransferErr));
    ad_set_bool(cluster, ATTR(StreamOut), true);
    ad_set_bool(cluster, ATTR(StreamErr), true);
}

static bool begin_cluster(void *data, int *cluster, GError **error)
{
    const Dispatch *dispatch = data;

    if (!client_begin_cluster(dispatch->client, cluster, error))
        return false;
    dispatch->order->cluster = *cluster;
    return true;
}

static bool add_job(void *data, const Ad *drafted, GError **error)
{
    Dispatch *dispatch = data;
    int proc = job_id_of(drafted).proc;
    g_auto(GStrv) words = words_of_job(dispatch->order, proc);

    if (interrupt_count())
        return fail(error, "interrupted; nothing is queued");
    if (!check_nothing_is_overruled(dispatch, drafted, error) || !find_program(dispatch, words[0], error))
        return false;
    if (proc == 0)
        make_cluster(dispatch, ad_parent(drafted), words);

    g_autoptr(Ad) job = ad_new(dispatch->cluster);
    ad_update(job, drafted);
    if (proc > 0)
        set_command(dispatch, job, proc, words);
    return client_add_job(dispatch->client, job, error);
}

/* The server fills a sandbox and takes its output, so it must have the folders even where the job's machine has not. */
static bool check_server_sees(const Dispatch *dispatch, const char *folder, GError **error)
{
    bool found = false;

    return shipment_probe(dispatch->order->cluster, folder, &found, error) &&
           (found || fail(error,
                          "the server cannot enter %s, and `run` needs a file system that it shares with this machine; "
                          "use `kuntur submit -spool`, which sends the files",
                          folder));
}

static bool check_folders(const Dispatch *dispatch, GError **error)
{
    if (!dispatch->output && access(".", W_OK) != 0)
        return fail_errno(error, "cannot write the output in %s", dispatch->directory);
    return !dial_token_file() ||
           (check_server_sees(dispatch, dispatch->directory, error) &&
            (!dispatch->output || check_server_sees(dispatch, run_output_folder(dispatch->output), error)));
}

bool run_order_submit(RunOrder *order, Client *client, const Config *config, const RunOutput *output,
                      GPtrArray *warnings, GError **error)
{
    g_auto(Dispatch) dispatch = {order, client, output, .directory = getcwd(NULL, 0)};
    g_autofree char *text = g_strdup_printf(description, order->anywhere ? "IF_NEEDED" : "NO", run_order_size(order));
    SubmitOptions options = {.path = "the command line",
                             .text = text,
                             .appended = (const char *const *)order->commands->pdata,
                             .owner = dial_user()};
    g_auto(GStrv) remarks = NULL;
    int64_t most = config_int(config, "MAX_JOBS_PER_SUBMISSION");

    if (run_order_size(order) > most)
        return fail(error, "the list has %d lines, and MAX_JOBS_PER_SUBMISSION is %" G_GINT64_FORMAT "; split the list",
                    run_order_size(order), most);
    if (!dispatch.directory)
        return fail_errno(error, "cannot find the current folder");
    if (!submit_jobs(&options, config, &(JobSink){begin_cluster, add_job, &dispatch}, warnings, error) ||
        !check_folders(&dispatch, error) || !client_commit(client, dispatch.cluster, &remarks, error))
        return false;
    for (char **remark = remarks; *remark; remark++)
        g_ptr_array_add(warnings, g_strdup(*remark));
    return true;
}
