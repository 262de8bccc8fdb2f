/* The job of a chaos run, which keeps its own record:  witness FOLDER KEY MILLISECONDS [detach]
 *
 * While any process of it lives, it holds a lock on byte KEY of FOLDER/locks. It appends "WHAT KEY PID TIME" to
 * FOLDER/ledger, where WHAT is start, end, or twice if the byte was locked already. It writes "KEY PID" to standard
 * output and to the file KEY.result, and exits with KEY % 3. Only its first attempt takes long, or under constant
 * faults it would never end. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { BROKEN = 99, LONGEST_RETRY = 500 /* milliseconds */ };

static int open_or_exit(const char *folder, const char *name, int flags)
{
    char path[4096];

    snprintf(path, sizeof path, "%s/%s", folder, name);
    int fd = open(path, flags | O_RDWR | O_CREAT, 0644);
    if (fd < 0)
        exit(BROKEN);
    return fd;
}

static void note(int ledger, const char *what, long key)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    dprintf(ledger, "%s %ld %d %ld.%09ld\n", what, key, getpid(), (long)now.tv_sec, now.tv_nsec);
}

/* Leaves behind a process in a session of its own, with no parent, that only SIGKILL ends. */
static void detach(void)
{
    if (fork() != 0)
        return;
    setsid();
    signal(SIGTERM, SIG_IGN);
    if (fork() == 0)
        sleep(3600);
    _exit(0);
}

int main(int argc, char **argv)
{
    if (argc < 4)
        return BROKEN;

    long key = strtol(argv[2], NULL, 10), milliseconds = strtol(argv[3], NULL, 10);
    int locks = open_or_exit(argv[1], "locks", 0), ledger = open_or_exit(argv[1], "ledger", O_APPEND);
    struct flock byte = {.l_type = F_WRLCK, .l_start = key, .l_len = 1};
    char result[32], has_run = 0;

    note(ledger, fcntl(locks, F_OFD_SETLK, &byte) == 0 ? "start" : "twice", key);
    if (pread(locks, &has_run, 1, key) < 0 || pwrite(locks, "1", 1, key) < 0)
        return BROKEN;
    if (has_run && milliseconds > LONGEST_RETRY)
        milliseconds = LONGEST_RETRY;
    if (argc > 4)
        detach();
    nanosleep(&(struct timespec){milliseconds / 1000, milliseconds % 1000 * 1000000}, NULL);
    snprintf(result, sizeof result, "%ld.result", key);
    dprintf(open_or_exit(".", result, O_TRUNC), "%ld %d\n", key, getpid());
    dprintf(STDOUT_FILENO, "%ld %d\n", key, getpid());
    note(ledger, "end", key);
    return (int)(key % 3);
}
