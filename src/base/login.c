#include "base/login.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { ENTRY_SIZE = 16 << 10, USUAL_GROUPS = 64, CALL_STACK_SIZE = 1 << 20 };

static void find_groups(Login *login)
{
    login->group_count = USUAL_GROUPS;
    do
        login->groups = g_renew(gid_t, login->groups, login->group_count);
    while (getgrouplist(login->name, login->gid, login->groups, &login->group_count) < 0);
}

Login *login_find(const char *name, GError **error)
{
    char strings[ENTRY_SIZE];
    struct passwd entry, *found;
    int fault = getpwnam_r(name, &entry, strings, sizeof strings, &found);

    if (!found || entry.pw_uid == 0) {
        if (fault)
            fail(error, "cannot look up the account \"%s\": %s", name, g_strerror(fault));
        else if (!found)
            fail(error, "there is no account \"%s\" on %s", name, g_get_host_name());
        else
            fail(error, "the account \"%s\" has uid 0, and nothing runs as root here", name);
        errno = fault ? EIO : found ? EPERM : ENOENT;
        return NULL;
    }
    Login *login = g_atomic_rc_box_new(Login);
    *login = (Login){g_strdup(entry.pw_name), g_strdup(entry.pw_dir), entry.pw_uid, .gid = entry.pw_gid};
    find_groups(login);
    return login;
}

Login *login_ref(const Login *login)
{
    return login ? g_atomic_rc_box_acquire((Login *)login) : NULL;
}

static void login_clear(void *item)
{
    Login *login = item;

    g_free(login->name);
    g_free(login->home);
    g_free(login->groups);
}

void login_unref(Login *login)
{
    if (login)
        g_atomic_rc_box_release_full(login, login_clear);
}

char *login_name_of(uid_t uid)
{
    char strings[ENTRY_SIZE];
    struct passwd entry, *found;

    getpwuid_r(uid, &entry, strings, sizeof strings, &found);
    return found ? g_strdup(entry.pw_name) : NULL;
}

/* glibc's wrappers would have each thread in this memory do the same. */
static bool take_ids(const Login *login, uid_t real_uid)
{
    return syscall(SYS_setgroups, login->group_count, login->groups) == 0 &&
           syscall(SYS_setresgid, login->gid, login->gid, login->gid) == 0 &&
           syscall(SYS_setresuid, real_uid, login->uid, real_uid) == 0;
}

bool login_become(const Login *login)
{
    return take_ids(login, login->uid);
}

bool login_make_folder(const Login *login, const char *path)
{
    return (mkdir(path, S_IRWXU) == 0 || errno == EEXIST) && lchown(path, login->uid, login->gid) == 0;
}

void login_reset_environment(const Login *login)
{
    clearenv();
    g_setenv("HOME", login->home, TRUE);
    g_setenv("USER", login->name, TRUE);
    g_setenv("LOGNAME", login->name, TRUE);
    g_setenv("PATH", "/usr/local/bin:/usr/bin:/bin", TRUE);
}

typedef struct {
    const Login *login;
    int fd;
    void (*work)(void *data);
    void *data;
    pid_t parent;
    int fault; /* -1 while the work is under way */
} Call;

static bool keep_only(int fd)
{
    if (fd >= 0 && close_range(fd + 1, ~0U, 0) < 0)
        return false;
    return fd == 0 || close_range(0, fd < 0 ? ~0U : (unsigned)fd - 1, 0) == 0;
}

/* The real uid stays root's, so that the user can neither kill nor stop what may hold the locks of root's memory. */
static int make_call(void *data)
{
    Call *call = data;

    if (!keep_only(call->fd) || chdir("/") < 0 || !take_ids(call->login, 0) || prctl(PR_SET_PDEATHSIG, SIGKILL) < 0) {
        call->fault = errno;
    } else if (getppid() == call->parent) {
        call->work(call->data);
        call->fault = 0;
    }
    return EXIT_SUCCESS;
}

/* A thread with the user's ids would not do: a link to /proc/self/fd would lead it to the files that other threads have
 * open for other users. So the work is done by a process that shares this memory, and stands in for this thread. */
G_GNUC_NO_INLINE static bool call_apart(const Login *login, int fd, void (*work)(void *data), void *data)
{
    _Alignas(max_align_t) char stack[CALL_STACK_SIZE];
    Call call = {login, fd, work, data, getpid(), .fault = -1};
    pid_t child = clone(make_call, stack + sizeof stack, CLONE_VM | CLONE_VFORK, &call);

    if (child < 0)
        return false;
    TEMP_FAILURE_RETRY(waitpid(child, NULL, __WCLONE));
    if (call.fault < 0)
        g_error("the process that acted for %s died in this one's memory", login->name);
    errno = call.fault;
    return !call.fault;
}

bool login_call(const Login *login, int fd, void (*work)(void *data), void *data)
{
    if (login)
        return call_apart(login, fd, work, data);
    work(data);
    return true;
}
