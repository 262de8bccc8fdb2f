#include "server/steward.h"
#include "base/handoff.h"
#include "base/login.h"
#include "server/spawner.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

enum { IDLE_SECONDS = 5 };
enum { ANSWER, REQUEST, OWN }; /* a chore's descriptors */

/* The steward's side. */

static const Chore *find_chore(const char *name)
{
    static const Chore *const chores[] = {&chore_append, &chore_transfer, &chore_delete, &chore_mail};

    for (size_t i = 0; i < G_N_ELEMENTS(chores); i++) {
        if (g_str_equal(chores[i]->name, name))
            return chores[i];
    }
    return NULL;
}

static void perform(void *item, void *busy)
{
    g_autofree Handoff *packet = item;
    const Chore *chore = find_chore(packet->text);
    g_autoptr(GMappedFile) file = chore ? g_mapped_file_new_from_fd(packet->fds[REQUEST], FALSE, NULL) : NULL;

    if (file) {
        g_autoptr(GBytes) bytes = g_mapped_file_get_bytes(file);
        g_autoptr(GVariant) request = g_variant_new_from_bytes(G_VARIANT_TYPE(chore->type), bytes, FALSE);
        ChoreAnswer answer = {.result = chore->perform(request, packet->fds[OWN])};
        answer.fault = errno;
        fd_write_all(packet->fds[ANSWER], &answer, sizeof answer);
    }
    handoff_clear(packet);
    g_atomic_int_add((int *)busy, -1);
}

static void prepare_process(void)
{
    struct rlimit descriptors;

    prctl(PR_SET_NAME, "kuntur-steward");
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    if (getrlimit(RLIMIT_NOFILE, &descriptors) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){descriptors.rlim_max, descriptors.rlim_max});
    setsockopt(STEWARD_SOCKET, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){.tv_sec = IDLE_SECONDS},
               sizeof(struct timeval));
}

/* After the shutdown the server can send no more, and what it has sent is still done, so no chore is lost. */
void steward_serve(void)
{
    int busy = 0;
    GThreadPool *threads = g_thread_pool_new(perform, &busy, -1, FALSE, NULL);

    prepare_process();
    for (Handoff packet;;) {
        if (handoff_receive(STEWARD_SOCKET, &packet)) {
            g_atomic_int_inc(&busy);
            g_thread_pool_push(threads, g_memdup2(&packet, sizeof packet), NULL);
        } else if (errno != EAGAIN) {
            break;
        } else if (!g_atomic_int_get(&busy)) {
            shutdown(STEWARD_SOCKET, SHUT_RD);
        }
    }
    g_thread_pool_free(threads, FALSE, TRUE);
}

/* The server's side. */

static GMutex lock;
static GHashTable *stewards; /* user -> a counted Fd, which a thread that sends on it keeps open */

static void release(void *socket)
{
    g_atomic_rc_box_release_full(socket, (GDestroyNotify)fd_close);
}

static gboolean has_left(void *user G_GNUC_UNUSED, void *socket, void *known_gone)
{
    return socket == known_gone || poll(&(struct pollfd){.fd = *(Fd *)socket}, 1, 0) > 0;
}

static Fd *hire(const char *user)
{
    g_auto(Fd) ours = -1;
    g_auto(Fd) theirs = -1;

    if (!handoff_pair(&ours, &theirs))
        return NULL;
    spawner_start_steward(user, theirs);

    Fd *socket = g_atomic_rc_box_new(Fd);
    *socket = g_steal_fd(&ours);
    g_hash_table_insert(stewards, g_strdup(user), socket);
    return socket;
}

/* A new reference to the socket of the user's steward, which is not `gone`. NULL on error. */
static Fd *find_or_hire(const char *user, Fd *gone)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&lock);

    if (!stewards)
        stewards = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, release);

    Fd *socket = g_hash_table_lookup(stewards, user);
    if (!socket || socket == gone) {
        g_hash_table_foreach_remove(stewards, has_left, gone);
        socket = hire(user);
    }
    return socket ? g_atomic_rc_box_acquire(socket) : NULL;
}

static bool send_chore(const char *user, const Chore *chore, const int *fds)
{
    size_t count = fds[OWN] < 0 ? OWN : OWN + 1;
    Fd *first = find_or_hire(user, NULL);
    bool sent = first && handoff_send(*first, chore->name, fds, count);
    Fd *second = first && !sent && (errno == EPIPE || errno == ECONNRESET) ? find_or_hire(user, first) : NULL;

    sent = sent || (second && handoff_send(*second, chore->name, fds, count));
    g_clear_pointer(&first, release);
    g_clear_pointer(&second, release);
    return sent;
}

static bool exchange(const char *user, const Chore *chore, GVariant *request, int fd, ChoreAnswer *answer)
{
    g_auto(Fd) file = memfd_create("chore", MFD_CLOEXEC);
    g_auto(Fd) ours = -1;
    g_auto(Fd) theirs = -1;

    if (file < 0 || !fd_write_all(file, g_variant_get_data(request), g_variant_get_size(request)) ||
        !handoff_pair(&ours, &theirs) || !send_chore(user, chore, (int[]){theirs, file, fd}))
        return false;
    fd_close(&theirs);
    fd_close(&file);
    return TEMP_FAILURE_RETRY(read(ours, answer, sizeof *answer)) == sizeof *answer;
}

int64_t steward_ask(const char *user, const Chore *chore, GVariant *request, int fd)
{
    ChoreAnswer answer;
    bool answered = exchange(user, chore, g_variant_ref_sink(request), fd, &answer);

    g_variant_unref(request);
    if (!answered) {
        /* Waiting will not bring back an account that has been deleted. */
        Login *login = login_find(user, NULL);
        answer = (ChoreAnswer){-1, login || errno == EIO ? EIO : EACCES};
        login_unref(login);
    }
    errno = (int)answer.fault;
    return answer.result;
}
