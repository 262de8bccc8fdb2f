#include "proc/spawn.h"
#include "base/byte_order_mark.h"
#include "base/clock.h"
#include "base/fd.h"
#include "base/login.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Until it executes, the child shares memory with threads that go on running, so it makes system calls and nothing
 * else. Its frames never return, and AddressSanitizer's marks on them would outlive it. */
#define IN_CHILD __attribute__((no_sanitize("address")))

enum { CHILD_STACK_SIZE = 64 << 10, FIRST_LINE_SIZE = 256 /* what the kernel reads of a script */ };

typedef enum {
    STEP_PROCESS,
    STEP_ACCOUNT,
    STEP_SCRATCH,
    STEP_DIRECTORY,
    STEP_INPUT,
    STEP_OUTPUT,
    STEP_ERRORS,
    STEP_EXECUTE
} Step;

/* The child's orders, and its account of how far it came. */
typedef struct {
    const Program *program;
    const Login *login;
    const char *spare;
    SpawnControl *control;
    pid_t parent;
    Step step;
    int error_number;
    struct stat executable; /* zero if there is none; this and the next are read only to explain a failure */
    char first_line[FIRST_LINE_SIZE + 1];
} Attempt;

void program_free(Program *program)
{
    g_free(program->directory);
    g_free(program->input);
    g_free(program->output);
    g_free(program->errors);
    g_free(program->scratch);
    g_free(program->cgroup);
    g_free(program->job_ad);
    g_free(program->machine_ad);
    g_free(program->user);
    g_strfreev(program->arguments);
    g_strfreev(program->environment);
    g_free(program);
}

IN_CHILD static bool write_file(const char *name, const char *text)
{
    int fd = open(name, O_WRONLY | O_CREAT | O_EXCL, 0644);

    return fd >= 0 && fd_write_all(fd, text, strlen(text)) && close(fd) == 0;
}

/* The change of ids cancels the signal for the parent's death. */
IN_CHILD static bool enter_account(const Login *login, const char *scratch)
{
    return login_make_folder(login, scratch) && login_become(login) && prctl(PR_SET_PDEATHSIG, SIGKILL) == 0;
}

IN_CHILD static bool enter_scratch(const Program *program, const char *spare)
{
    if ((program->options.shares_scratch || program->user) && chdir(program->scratch) == 0) {
        unlink(SCRATCH_JOB_AD);
        unlink(SCRATCH_MACHINE_AD);
        return true;
    }
    bool made = (spare && rename(spare, program->scratch) == 0) || mkdir(program->scratch, 0700) == 0;
    return made && chdir(program->scratch) == 0;
}

/* A job gets no more than its worker may have. */
IN_CHILD static bool set_limit(int resource, SpawnLimit wanted)
{
    struct rlimit limit;

    if (!wanted.is_set)
        return true;
    getrlimit(resource, &limit);
    limit.rlim_cur = MIN(wanted.value, limit.rlim_max);
    return setrlimit(resource, &limit) == 0;
}

/* Every descriptor is closed beforehand, so the three that are opened become 0, 1 and 2. */
IN_CHILD static bool take_step(const Attempt *attempt)
{
    const Program *program = attempt->program;
    const int writing = O_WRONLY | O_CREAT | O_APPEND | O_NOCTTY | (program->options.appends ? 0 : O_TRUNC);

    switch (attempt->step) {
    case STEP_PROCESS:
        return close_range(0, ~0U, 0) == 0 && setsid() > 0 && prctl(PR_SET_CHILD_SUBREAPER, 1) == 0 &&
               prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && set_limit(RLIMIT_CORE, program->options.core) &&
               set_limit(RLIMIT_STACK, program->options.stack) && cgroup_enter(program->cgroup);
    case STEP_ACCOUNT:
        return !attempt->login || enter_account(attempt->login, program->scratch);
    case STEP_SCRATCH:
        return enter_scratch(program, attempt->spare) && write_file(SCRATCH_JOB_AD, program->job_ad) &&
               write_file(SCRATCH_MACHINE_AD, program->machine_ad);
    case STEP_DIRECTORY:
        return chdir(program->directory) == 0;
    case STEP_INPUT:
        return open(program->input, O_RDONLY | O_NOCTTY) >= 0;
    case STEP_OUTPUT:
        return open(program->output, writing, 0666) >= 0;
    case STEP_ERRORS:
        if (g_str_equal(program->errors, program->output))
            return dup(STDOUT_FILENO) >= 0;
        return open(program->errors, writing, 0666) >= 0;
    case STEP_EXECUTE:
        if (!program->options.runtime)
            sigprocmask(SIG_SETMASK, &(sigset_t){0}, NULL);
        execve(program->arguments[0], program->arguments, program->environment);
    }
    return false;
}

IN_CHILD static void inspect_executable(Attempt *attempt)
{
    const char *path = attempt->program->arguments[0];

    if (stat(path, &attempt->executable) < 0 || !S_ISREG(attempt->executable.st_mode))
        return;
    int fd = open(path, O_RDONLY);
    if (fd >= 0 && read(fd, attempt->first_line, FIRST_LINE_SIZE) > 0)
        attempt->first_line[strcspn(attempt->first_line, "\n")] = '\0';
}

/* Each step can take any time, and by then the job may be running elsewhere, with the same output files. */
IN_CHILD static int run_child(void *data)
{
    Attempt *attempt = data;

    for (Step step = STEP_PROCESS; clock_boot() < attempt->control->deadline && getppid() == attempt->parent; step++) {
        attempt->step = step;
        if (take_step(attempt))
            continue;
        attempt->error_number = errno;
        if (step == STEP_EXECUTE)
            inspect_executable(attempt);
        break;
    }
    return EXIT_FAILURE;
}

/* errno alone misleads: a script with a bad first line is "not found". NULL if errno says it all. */
static char *diagnose_executable(const Attempt *attempt)
{
    const char *line = attempt->first_line;
    mode_t mode = attempt->executable.st_mode;
    bool is_script = g_str_has_prefix(line, "#!");
    bool is_binary = g_str_has_prefix(line, "\177ELF");

    if (S_ISDIR(mode))
        return g_strdup("it is a folder");
    if (!S_ISREG(mode) || attempt->error_number == E2BIG)
        return NULL;
    if (!(mode & (S_IXUSR | S_IXGRP | S_IXOTH)))
        return g_strdup("it is not executable; run chmod +x on it");
    if (g_str_has_prefix(line, BYTE_ORDER_MARK "#!"))
        return g_strdup("a byte-order mark hides its #! line; run dos2unix on it");
    if (is_script && g_str_has_suffix(line, "\r"))
        return g_strdup("it has CRLF (Windows) line endings; run dos2unix on it");
    if (is_script && attempt->error_number == ENOENT)
        return g_strdup_printf("the interpreter in its first line, %s, does not exist on this machine", line);
    if (is_binary && attempt->error_number == ENOENT)
        return g_strdup("the loader that it was linked for does not exist on this machine");
    if (is_script || attempt->error_number != ENOEXEC)
        return NULL;
    return g_strdup(is_binary ? "it was built for another kind of machine"
                              : "it is not a program, and has no first line such as #!/bin/sh");
}

static SpawnResult explain_failure(const Attempt *attempt)
{
    const Program *program = attempt->program;
    const struct {
        ReasonCode reason;
        const char *operation;
        const char *path;
    } steps[] = {
        [STEP_PROCESS] = {REASON_CANNOT_EXECUTE, "create a process for", program->arguments[0]},
        [STEP_ACCOUNT] = {REASON_CANNOT_EXECUTE, "become the job's owner in", program->scratch},
        [STEP_SCRATCH] = {REASON_CANNOT_EXECUTE, "set up the scratch folder", program->scratch},
        [STEP_DIRECTORY] = {REASON_BAD_IWD, "enter the initial working directory", program->directory},
        [STEP_INPUT] = {REASON_CANNOT_OPEN_INPUT, "open the input file", program->input},
        [STEP_OUTPUT] = {REASON_CANNOT_OPEN_OUTPUT, "open the output file", program->output},
        [STEP_ERRORS] = {REASON_CANNOT_OPEN_OUTPUT, "open the error file", program->errors},
        [STEP_EXECUTE] = {REASON_CANNOT_EXECUTE, "execute", program->arguments[0]},
    };
    const char *given = steps[attempt->step].path;
    g_autofree char *path = g_build_filename(g_path_is_absolute(given) ? "" : program->directory, given, NULL);
    g_autofree char *cause = diagnose_executable(attempt);
    g_autofree char *message =
        g_strdup_printf("Failed to %s '%s': %s (errno %d)", steps[attempt->step].operation, path,
                        cause ? cause : g_strerror(attempt->error_number), attempt->error_number);

    return (SpawnResult){SPAWN_FAILED, steps[attempt->step].reason, attempt->error_number,
                         g_utf8_make_valid(message, -1)};
}

SpawnResult spawn(const Program *program, const char *spare, SpawnControl *control)
{
    _Alignas(max_align_t) char stack[CHILD_STACK_SIZE];
    g_autoptr(GError) error = NULL;
    g_autoptr(Login) login = program->user ? login_find(program->user, &error) : NULL;
    Attempt attempt = {.program = program, .login = login, .spare = spare, .control = control, .parent = getpid()};

    if (error)
        return (SpawnResult){SPAWN_FAILED, REASON_CANNOT_EXECUTE, errno,
                             g_strconcat("Failed to start: ", error->message, NULL)};
    if (clone(run_child, stack + sizeof stack, CLONE_VM | CLONE_VFORK | CLONE_PARENT_SETTID | SIGCHLD, &attempt,
              &control->pid) < 0)
        attempt.error_number = errno;
    if (attempt.error_number)
        return explain_failure(&attempt);
    return (SpawnResult){.outcome = attempt.step == STEP_EXECUTE ? SPAWN_EXECUTED : SPAWN_CALLED_OFF};
}

void spawn_reset_signals(void)
{
    const struct sigaction by_default = {0};

    /* glibc will not touch the two signals that it reserves, yet its posix_spawn leaves them ignored. */
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        if (sigaction(number, NULL, &action) < 0 || action.sa_handler == SIG_IGN)
            syscall(SYS_rt_sigaction, number, &by_default, NULL, NSIG / CHAR_BIT);
    }
}
