#include "server/spawner.h"
#include "base/handoff.h"
#include "base/home.h"
#include "base/log.h"
#include "base/self.h"
#include "job/status.h"
#include "server/steward.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* Holds the number of the server's descriptor. */
static const char SOCKET_VARIABLE[] = "KUNTUR_SPAWNER";

static int to_spawner = -1;

const char *local_worker_name(void)
{
    static char *name;

    if (!name)
        name = g_strconcat(LOCAL_WORKER_PREFIX, g_get_host_name(), NULL);
    return name;
}

/* Root's side. A request with a socket names a user; one without asks for the worker. */

static void unblock_signals(void)
{
    sigprocmask(SIG_SETMASK, &(sigset_t){0}, NULL);
}

/* Nothing of the pool's stays open, not even its log. */
static bool keep_only_socket(int socket)
{
    int null = open("/dev/null", O_RDWR);

    return dup2(null, STDIN_FILENO) >= 0 && dup2(null, STDOUT_FILENO) >= 0 && dup2(null, STDERR_FILENO) >= 0 &&
           dup3(fcntl(socket, F_DUPFD, STEWARD_SOCKET + 1), STEWARD_SOCKET, O_CLOEXEC) >= 0 &&
           close_range(STEWARD_SOCKET + 1, ~0U, 0) == 0;
}

/* It has the group of the folder above, which is the server's, so that the server can see what a crash has left there.
 */
static bool make_user_folder(const Login *login)
{
    g_autofree char *users = home_user_directory(NULL);
    g_autofree char *folder = home_user_directory(login->name);
    struct stat above;

    return stat(users, &above) == 0 && login_make_folder(login, folder) && chown(folder, -1, above.st_gid) == 0 &&
           chmod(folder, S_IRWXU | S_IRGRP | S_IXGRP) == 0;
}

/* It executes nothing, so the user never has a moment in which to trace it. */
G_NORETURN static void become_steward(const char *user, int socket, pid_t spawner)
{
    g_autoptr(GError) error = NULL;
    const Login *login = login_find(user, &error);

    if (login && (!make_user_folder(login) || setsid() < 0 || chdir("/") < 0 || !login_become(login)))
        fail_errno(&error, "cannot become the account");
    if (error) {
        log_warning("cannot act for %s: %s", user, error->message);
        _exit(EXIT_FAILURE);
    }
    /* What it still writes after the server's end could be written again by the next server's steward. */
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 || getppid() != spawner || prctl(PR_SET_DUMPABLE, 0) < 0 ||
        !keep_only_socket(socket))
        _exit(EXIT_FAILURE);
    login_reset_environment(login);
    unblock_signals();
    steward_serve();
    _exit(EXIT_SUCCESS);
}

static void start_steward(const char *user, int socket)
{
    pid_t spawner = getpid(), child = fork();

    if (child == 0)
        become_steward(user, socket, spawner);
    if (child < 0)
        log_warning("cannot act for %s: cannot create a process: %s", user, g_strerror(errno));
}

static void stop_with_spawner(void *data G_GNUC_UNUSED)
{
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    unblock_signals();
}

static pid_t start_local_worker(void)
{
    const char *words[] = {"worker", "--name", local_worker_name(), NULL};
    g_autoptr(GError) error = NULL;
    pid_t worker = self_spawn(words, NULL, stop_with_spawner, STDERR_FILENO, -1, &error);

    if (!worker)
        log_warning("cannot start the worker for local jobs: %s", error->message);
    return worker;
}

/* A steward that its user has stopped would keep the server waiting, so it is killed, and the server asks for another.
 */
static void reap_children(int signals, pid_t *worker)
{
    struct signalfd_siginfo info;
    int status;

    if (read(signals, &info, sizeof info) < 0)
        return;
    for (pid_t child; (child = waitpid(-1, &status, WNOHANG | WUNTRACED)) > 0;) {
        if (WIFSTOPPED(status) && child != *worker)
            kill(child, SIGKILL);
        else if (!WIFSTOPPED(status) && child == *worker)
            *worker = 0;
    }
}

static bool obey(int server, pid_t *worker)
{
    g_auto(Handoff) request;

    if (!handoff_receive(server, &request))
        return false;
    if (request.fds[0] >= 0)
        start_steward(request.text, request.fds[0]);
    else if (!*worker)
        *worker = start_local_worker();
    return true;
}

/* A signal to the whole service must leave it there for the server's last writes. */
G_NORETURN static void serve(int server)
{
    sigset_t all;
    pid_t worker = 0;

    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    signal(SIGCHLD, SIG_DFL);
    prctl(PR_SET_NAME, "kuntur-spawner");
    dup2(STDERR_FILENO, STDOUT_FILENO); /* `kuntur start` waits for the server's word there, or for its end */
    umask(S_IWGRP | S_IWOTH);

    struct pollfd sources[] = {{server, POLLIN, 0}, {signalfd(-1, &all, SFD_CLOEXEC), POLLIN, 0}};
    while (TEMP_FAILURE_RETRY(poll(sources, G_N_ELEMENTS(sources), -1)) > 0) {
        if (sources[1].revents)
            reap_children(sources[1].fd, &worker);
        if (sources[0].revents && !obey(server, &worker))
            break;
    }
    _exit(EXIT_SUCCESS);
}

/* GLib remembers whose process it is in, so the server starts afresh. */
static void execute_server(const Login *service, int socket, GError **error)
{
    g_autofree char *number = g_strdup_printf("%d", socket);
    g_autofree char *path = self_path(NULL);
    char *words[] = {(char *)"kuntur", (char *)"server", NULL};

    g_setenv(SOCKET_VARIABLE, number, TRUE);
    g_setenv("HOME", service->home, TRUE);
    g_setenv("USER", service->name, TRUE);
    g_setenv("LOGNAME", service->name, TRUE);
    umask(S_IRWXG | S_IRWXO);
    if (fcntl(socket, F_SETFD, 0) == 0 && login_become(service))
        execv(path && access(path, X_OK) == 0 ? path : "/proc/self/exe", words);
    fail_errno(error, "cannot run the server as %s", service->name);
}

void spawner_install(const Login *service, GError **error)
{
    g_auto(Fd) ours = -1;
    g_auto(Fd) theirs = -1;
    pid_t spawner = handoff_pair(&ours, &theirs) ? fork() : -1;

    if (spawner == 0) {
        fd_close(&ours);
        serve(theirs);
    }
    if (spawner < 0)
        fail_errno(error, "cannot start the spawner");
    else
        execute_server(service, ours, error);
}

/* The server's side. */

void spawner_adopt(void)
{
    const char *number = g_getenv(SOCKET_VARIABLE);

    if (!number)
        return;
    to_spawner = (int)g_ascii_strtoll(number, NULL, 10);
    fcntl(to_spawner, F_SETFD, FD_CLOEXEC);
    g_unsetenv(SOCKET_VARIABLE);
}

bool spawner_is_present(void)
{
    return to_spawner >= 0;
}

/* Only root can make another, and all that is acknowledged is in the store. */
static void ask(const char *user, const int *sockets, size_t count)
{
    if (handoff_send(to_spawner, user, sockets, count) || (errno != EPIPE && errno != ECONNRESET))
        return;
    log_warning("the spawner has died, so the server stops; start it again");
    _exit(EXIT_FAILURE);
}

void spawner_start_steward(const char *user, int socket)
{
    ask(user, &socket, 1);
}

void spawner_start_local_worker(void)
{
    ask("", NULL, 0);
}
