/* Lets the archive's program, built against a recent glibc, run on glibc 2.28 (RHEL 8) on x86-64.
 *
 * The linker binds each call to the newest version of its symbol, in the static libraries too. So each symbol that is
 * younger than 2.28 is defined here, hidden from other libraries. packaging/make-archive names any that is missing. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/pidfd.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define HIDDEN __attribute__((visibility("hidden")))

/* A function that only moved into libc or got a faster entry: calls to it jump to the version that it had before. */
#define OLDER(name, version)                                            \
    __asm__(".symver older_" #name ", " #name "@GLIBC_" version "\n"    \
            ".pushsection .text\n.globl " #name "\n.hidden " #name "\n" \
            ".type " #name ", @function\n" #name ": jmp older_" #name "@PLT\n.popsection")

OLDER(dladdr, "2.2.5");
OLDER(dlclose, "2.2.5");
OLDER(dlerror, "2.2.5");
OLDER(dlopen, "2.2.5");
OLDER(dlsym, "2.2.5");
OLDER(exp, "2.2.5");
OLDER(exp2, "2.2.5");
OLDER(log, "2.2.5");
OLDER(log2, "2.2.5");
OLDER(pow, "2.2.5");
OLDER(pthread_attr_setstacksize, "2.2.5");
OLDER(pthread_create, "2.2.5");
OLDER(pthread_detach, "2.2.5");
OLDER(pthread_getspecific, "2.2.5");
OLDER(pthread_join, "2.2.5");
OLDER(pthread_key_create, "2.2.5");
OLDER(pthread_key_delete, "2.2.5");
OLDER(pthread_mutex_trylock, "2.2.5");
OLDER(pthread_mutexattr_destroy, "2.2.5");
OLDER(pthread_mutexattr_init, "2.2.5");
OLDER(pthread_mutexattr_settype, "2.2.5");
OLDER(pthread_once, "2.2.5");
OLDER(pthread_rwlock_destroy, "2.2.5");
OLDER(pthread_rwlock_init, "2.2.5");
OLDER(pthread_rwlock_rdlock, "2.2.5");
OLDER(pthread_rwlock_tryrdlock, "2.2.5");
OLDER(pthread_rwlock_trywrlock, "2.2.5");
OLDER(pthread_rwlock_unlock, "2.2.5");
OLDER(pthread_rwlock_wrlock, "2.2.5");
OLDER(pthread_setname_np, "2.12");
OLDER(pthread_setspecific, "2.2.5");
OLDER(pthread_sigmask, "2.2.5");

/* A function that is one system call. On x86-64 the kernel's struct stat is glibc's. */
/* NOLINTBEGIN(bugprone-macro-parentheses,readability-inconsistent-declaration-parameter-name) */
#define SYSTEM_CALL(name, parameters, ...) \
    HIDDEN int name parameters             \
    {                                      \
        return (int)syscall(__VA_ARGS__);  \
    }

/* clang-format off */
SYSTEM_CALL(close_range, (unsigned first, unsigned last, int flags), SYS_close_range, first, last, flags)
SYSTEM_CALL(fstat, (int fd, struct stat *status), SYS_fstat, fd, status)
SYSTEM_CALL(fstat64, (int fd, struct stat64 *status), SYS_fstat, fd, status)
SYSTEM_CALL(fstatat, (int at, const char *path, struct stat *status, int flags), SYS_newfstatat, at, path, status, flags)
SYSTEM_CALL(lstat, (const char *path, struct stat *status), SYS_lstat, path, status)
SYSTEM_CALL(lstat64, (const char *path, struct stat64 *status), SYS_lstat, path, status)
SYSTEM_CALL(mknodat, (int at, const char *path, mode_t mode, dev_t device), SYS_mknodat, at, path, mode, device)
SYSTEM_CALL(pidfd_open, (pid_t pid, unsigned flags), SYS_pidfd_open, pid, flags)
SYSTEM_CALL(pidfd_send_signal, (int fd, int number, siginfo_t *info, unsigned flags), SYS_pidfd_send_signal, fd, number, info, flags)
SYSTEM_CALL(stat, (const char *path, struct stat *status), SYS_stat, path, status)
SYSTEM_CALL(stat64, (const char *path, struct stat64 *status), SYS_stat, path, status)
/* clang-format on */
/* NOLINTEND(bugprone-macro-parentheses,readability-inconsistent-declaration-parameter-name) */

HIDDEN void arc4random_buf(void *buf, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = TEMP_FAILURE_RETRY(getrandom((char *)buf + done, size - done, 0));
        if (count < 0)
            abort();
        done += count;
    }
}

HIDDEN uint32_t arc4random(void)
{
    uint32_t number;

    arc4random_buf(&number, sizeof number);
    return number;
}

extern const char *const signal_names[NSIG];
__asm__(".symver signal_names, sys_sigabbrev@GLIBC_2.3.3");

HIDDEN const char *signal_name(int number) __asm__("sigabbrev_np");
HIDDEN const char *signal_name(int number)
{
    return number > 0 && number < NSIG ? signal_names[number] : NULL;
}

/* Before 2.34 it was the program's task to run its constructors, such as GLib's. The linker defines these two. */
typedef void Constructor(int, char **, char **);
extern Constructor *const first_constructor[] __asm__("__init_array_start");
extern Constructor *const end_of_constructors[] __asm__("__init_array_end");

static void construct(int argc, char **argv, char **environment)
{
    for (Constructor *const *constructor = first_constructor; constructor != end_of_constructors; constructor++)
        (*constructor)(argc, argv, environment);
}

typedef int Start(void *program, int argc, char **argv, Constructor *init, void *fini, void *loader_fini, void *stack);
extern Start older_start;
__asm__(".symver older_start, __libc_start_main@GLIBC_2.2.5");

HIDDEN Start start __asm__("__libc_start_main");
HIDDEN int start(void *program, int argc, char **argv, Constructor *init __attribute__((unused)), void *fini,
                 void *loader_fini, void *stack)
{
    return older_start(program, argc, argv, construct, fini, loader_fini, stack);
}
