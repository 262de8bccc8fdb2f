#include "proc/attendant.h"
#include "base/fd.h"
#include "base/word_list.h"
#include "proc/tool.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* A verdict is the target of a symbolic link in the scratch folder: reading one opens nothing that a job could plant.
 */
#define VERDICT ".container_verdict"
#define OUT_OF_MEMORY "The job's container has gone over its memory limit; ask for more with request_memory"

enum { EXIT_WITH_VERDICT = 125, SIGNAL_EXIT_BASE = 128, LAST_STANDARD_SIGNAL = 31 };
enum { OPENING_SIZE = 2000, RETRY_MILLISECONDS = 200, LONGEST_LISTED_VARIABLE = 32000 };
static const double ENGINE_PATIENCE = ATTENDANT_PATIENCE / 3.0;

typedef struct {
    RuntimeKind kind;
    const char *scratch;
    const char *container;
    const char *runtime;
    int signals;
    GPid child;
    GString *opening; /* the first of what the child wrote to its standard error */
    bool is_created;  /* this and the rest concern an engine's container */
    bool is_paused;
    bool wants_pause;
    int owed_signal;
} Attendant;

static bool tell_engine(const Attendant *attendant, const char *command, const char *option)
{
    const char *words[] = {attendant->runtime, command, option ? option : "--", attendant->container, NULL};
    g_autofree char *answer = tool_run(words, NULL, ENGINE_PATIENCE, NULL);

    return answer;
}

/* The ways to end. */

static void clear_away(const Attendant *attendant)
{
    const char *words[] = {attendant->runtime, "rm", "--force", "--volumes", attendant->container, NULL};

    if (attendant->child)
        killpg(attendant->child, SIGKILL);
    if (!runtime_is_engine(attendant->kind))
        return;
    if (attendant->is_created) /* Podman's rm would first wait for it to stop */
        tell_engine(attendant, "kill", "--signal=KILL");
    g_free(tool_run(words, NULL, ENGINE_PATIENCE, NULL));
}

G_NORETURN static void end_with(const Attendant *attendant, int status)
{
    clear_away(attendant);
    if (WIFSIGNALED(status)) {
        prctl(PR_SET_DUMPABLE, 0); /* its core would replace the job's */
        signal(WTERMSIG(status), SIG_DFL);
        raise(WTERMSIG(status));
        sigprocmask(SIG_SETMASK, &(sigset_t){0}, NULL);
    }
    _exit(WEXITSTATUS(status));
}

G_NORETURN static void end_with_verdict(const Attendant *attendant, const char *verdict)
{
    char *link = g_build_filename(attendant->scratch, VERDICT, NULL);

    unlink(link);
    end_with(attendant, W_EXITCODE(symlink(verdict, link) == 0 ? EXIT_WITH_VERDICT : EXIT_FAILURE, 0));
}

G_NORETURN static void end_in_failure(const Attendant *attendant, const char *text)
{
    end_with_verdict(attendant, g_strdup_printf("Failed to run the job's container with %s: %s", attendant->runtime,
                                                *text ? tool_complaint(text) : "it gave no reason"));
}

/* While the runtime runs. */

/* An engine refuses these until the container runs, so they are tried until they succeed. */
static bool catch_up(Attendant *attendant)
{
    if (attendant->is_created && attendant->wants_pause != attendant->is_paused &&
        tell_engine(attendant, attendant->wants_pause ? "pause" : "unpause", NULL))
        attendant->is_paused = attendant->wants_pause;

    g_autofree char *option = g_strdup_printf("--signal=%d", attendant->owed_signal);
    if (attendant->owed_signal && tell_engine(attendant, "kill", option))
        attendant->owed_signal = 0;
    return attendant->wants_pause == attendant->is_paused && !attendant->owed_signal;
}

static void heed_signal(Attendant *attendant)
{
    struct signalfd_siginfo info;

    if (read(attendant->signals, &info, sizeof info) < 0 || (pid_t)info.ssi_pid == getpid())
        return;
    int number = (int)info.ssi_signo;
    if (number == SIGCHLD || number == SIGCONT)
        return;
    if (!runtime_is_engine(attendant->kind))
        kill(attendant->child, number);
    else if (number == ATTENDANT_PAUSE || number == ATTENDANT_RESUME)
        attendant->wants_pause = number == ATTENDANT_PAUSE;
    else if (number == ATTENDANT_KILL || !attendant->is_created)
        end_with(attendant, W_EXITCODE(0, SIGKILL));
    else
        attendant->owed_signal = number;
}

/* Returns what read() does. */
static ssize_t relay(Attendant *attendant, int from, bool is_shown)
{
    char bytes[1 << 16];
    ssize_t count = read(from, bytes, sizeof bytes);

    if (count > 0 && (!is_shown || attendant->opening->len < OPENING_SIZE))
        g_string_append_len(attendant->opening, bytes, MIN(count, OPENING_SIZE));
    if (count > 0 && is_shown)
        fd_write_all(STDERR_FILENO, bytes, count);
    return count;
}

/* The job may leave orphans, which fall to this process. */
static bool has_ended(Attendant *attendant, int *status)
{
    for (pid_t pid; (pid = waitpid(-1, status, WNOHANG)) > 0;) {
        if (pid == attendant->child) {
            attendant->child = 0;
            return true;
        }
    }
    return false;
}

static int await_child(Attendant *attendant, int errors, bool is_shown)
{
    struct pollfd watched[] = {{attendant->signals, POLLIN, 0}, {errors, POLLIN, 0}};
    int status;

    while (!has_ended(attendant, &status)) {
        poll(watched, G_N_ELEMENTS(watched), catch_up(attendant) ? -1 : RETRY_MILLISECONDS);
        if (watched[0].revents)
            heed_signal(attendant);
        if (watched[1].revents && relay(attendant, errors, is_shown) == 0)
            watched[1].fd = -1;
    }
    /* What the pipe holds and no more, since an orphan could write for ever. */
    for (ssize_t left = fcntl(errors, F_GETPIPE_SZ), count;
         left > 0 && (count = relay(attendant, errors, is_shown)) > 0;)
        left -= count;
    return status;
}

static bool outputs_are_merged(void)
{
    struct stat output, errors;

    return fstat(STDOUT_FILENO, &output) == 0 && fstat(STDERR_FILENO, &errors) == 0 && S_ISREG(output.st_mode) &&
           output.st_dev == errors.st_dev && output.st_ino == errors.st_ino;
}

/* Returns the wait status. Only what reads the job's input writes to the job's files. */
static int run_runtime(Attendant *attendant, char **words, int input)
{
    bool is_job = input == STDIN_FILENO;
    GError *error = NULL;
    int ends[2];

    if (pipe2(ends, O_CLOEXEC) < 0)
        end_in_failure(attendant, g_strerror(errno));
    g_auto(Fd) errors = ends[0];
    int output = is_job && !outputs_are_merged() ? STDOUT_FILENO : ends[1];
    attendant->child = tool_start((const char *const *)words, NULL, (int[]){input, output, ends[1]}, &error);
    if (!attendant->child)
        end_in_failure(attendant, error->message);
    close(ends[1]);
    fcntl(errors, F_SETFL, O_NONBLOCK);
    g_string_truncate(attendant->opening, 0);
    return await_child(attendant, errors, is_job);
}

/* A job may exit with any code, so only these together say that it never started: the code of Apptainer or of an
 * engine's init, and that program's way of complaining before anything else was written. */
G_NORETURN static void conclude(const Attendant *attendant, int status)
{
    static const struct {
        bool of_engine;
        int code;
        const char *opening;
    } failures[] = {
        {false, 255, "FATAL:   "},   {false, 255, "ERROR:   "},   {false, 1, "\033[91mERROR  : "},
        {true, 126, "[FATAL tini "}, {true, 127, "[FATAL tini "}, {true, 1, "ERROR (catatonit:"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(failures); i++) {
        if (failures[i].of_engine == runtime_is_engine(attendant->kind) && status == W_EXITCODE(failures[i].code, 0) &&
            g_str_has_prefix(attendant->opening->str, failures[i].opening))
            end_in_failure(attendant, attendant->opening->str);
    }
    end_with(attendant, status);
}

/* An engine. */

/* The job's files must belong to whoever the attendant runs as. */
static void add_identity(const Attendant *attendant, GStrvBuilder *words)
{
    int count = MAX(getgroups(0, NULL), 0);
    g_autofree gid_t *groups = g_new(gid_t, count + 1);

    word_list_add(words, "--user=%u:%u", getuid(), getgid());
    if (attendant->kind == RUNTIME_PODMAN && getuid() != 0) {
        g_strv_builder_add_many(words, "--userns=keep-id", "--group-add=keep-groups", NULL);
        return;
    }
    for (int i = getgroups(count, groups) - 1; i >= 0; i--)
        word_list_add(words, "--group-add=%u", groups[i]);
}

/* Returns a file of the job's variables, which keeps them from `ps`. Those that no line can hold become options. */
static int list_variables(GStrvBuilder *words)
{
    int file = memfd_create("environment", MFD_CLOEXEC);

    for (char **entry = environ; *entry; entry++) {
        if (!g_str_has_prefix(*entry, JOB_VARIABLE_PREFIX))
            continue;
        const char *variable = *entry + strlen(JOB_VARIABLE_PREFIX);
        if (variable[strspn(variable, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_")] == '=' &&
            !strpbrk(variable, "\r\n") && g_utf8_validate(variable, -1, NULL) &&
            strlen(variable) < LONGEST_LISTED_VARIABLE)
            dprintf(file, "%s\n", variable);
        else
            word_list_add(words, "--env=%s", variable);
    }
    g_strv_builder_add(words, "--env-file=/dev/stdin");
    lseek(file, 0, SEEK_SET);
    return file;
}

static void create_container(Attendant *attendant, char **options)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();

    g_strv_builder_add_many(builder, attendant->runtime, "create", "--name", attendant->container, NULL);
    add_identity(attendant, builder);
    g_auto(Fd) variables = list_variables(builder);
    g_strv_builder_addv(builder, (const char **)options);

    g_auto(GStrv) words = g_strv_builder_end(builder);
    if (run_runtime(attendant, words, variables) != 0)
        end_in_failure(attendant, attendant->opening->str);
    attendant->is_created = true;
}

/* The client's own exit code does not say whose it is. An engine reports a signal as a shell does. */
static int inspect_container(const Attendant *attendant)
{
    const char *words[] = {attendant->runtime,
                           "container",
                           "inspect",
                           "--format={{.State.Status}} {{.State.OOMKilled}} {{.State.ExitCode}}",
                           attendant->container,
                           NULL};
    GError *error = NULL;
    g_autofree char *answer = tool_run(words, NULL, ENGINE_PATIENCE, &error);

    if (!answer)
        end_in_failure(attendant, error->message);
    g_auto(GStrv) state = g_strsplit(answer, " ", 3);
    if (g_strv_length(state) < 3 || !g_strv_contains((const char *[]){"exited", "stopped", NULL}, state[0]))
        end_in_failure(attendant, attendant->opening->str);
    int code = (int)g_ascii_strtoll(state[2], NULL, 10) & 0xff;
    if (code && g_str_equal(state[1], "true"))
        end_with_verdict(attendant, OUT_OF_MEMORY);

    int number = code - SIGNAL_EXIT_BASE;
    bool is_fatal = number > 0 && number <= LAST_STANDARD_SIGNAL && number != SIGWINCH &&
                    (number < SIGCHLD || number > SIGURG); /* those between only stop a process, or do nothing */
    return is_fatal ? W_EXITCODE(0, number) : W_EXITCODE(code, 0);
}

/* A worker that is root passes on its own places, which are of no use to the job's owner. */
static void forget_others_folders(void)
{
    static const char *const variables[] = {"XDG_RUNTIME_DIR", "HOME"};
    struct stat status;

    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++) {
        const char *path = g_getenv(variables[i]);
        if (path && (stat(path, &status) < 0 || status.st_uid != getuid()))
            g_unsetenv(variables[i]);
    }
    g_setenv("HOME", g_get_home_dir(), FALSE);
}

void attendant_main(char **arguments)
{
    sigset_t all;

    if (g_strv_length(arguments) < 4)
        _exit(EXIT_FAILURE);
    sigfillset(&all);
    prctl(PR_SET_NAME, "job-attendant");
    forget_others_folders();

    Attendant attendant = {(RuntimeKind)g_ascii_strtoll(arguments[0], NULL, 10),
                           arguments[1],
                           arguments[2],
                           arguments[3],
                           signalfd(-1, &all, SFD_CLOEXEC),
                           .opening = g_string_new(NULL)};
    if (!runtime_is_engine(attendant.kind)) {
        g_autofree char *folder = g_build_filename(attendant.scratch, ATTENDANT_WORK_FOLDER, NULL);
        mkdir(folder, 0700);
        conclude(&attendant, run_runtime(&attendant, arguments + 3, STDIN_FILENO));
    }
    create_container(&attendant, arguments + 4);
    run_runtime(
        &attendant,
        (char *[]){arguments[3], (char *)"start", (char *)"--attach", (char *)"--interactive", arguments[2], NULL},
        STDIN_FILENO);
    conclude(&attendant, inspect_container(&attendant));
}

char *attendant_verdict(const char *scratch, int wait_status, ReasonCode *code)
{
    g_autofree char *link = g_build_filename(scratch, VERDICT, NULL);
    g_autofree char *text = wait_status == W_EXITCODE(EXIT_WITH_VERDICT, 0) ? g_file_read_link(link, NULL) : NULL;

    if (!text)
        return NULL;
    *code = g_str_equal(text, OUT_OF_MEMORY) ? REASON_OUT_OF_RESOURCES : REASON_CONTAINER_FAILED;
    return g_utf8_make_valid(text, -1);
}
