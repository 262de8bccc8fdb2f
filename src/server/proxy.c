#include "server/proxy.h"
#include "base/home.h"
#include "job/attr.h"
#include "proc/scratch.h"
#include "server/spawner.h"
#include "server/steward.h"
#include "wire/frame.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

struct Proxy {
    char *owner;
    GBytes *frame; /* a message whose head is the job's ad */
};

Proxy *proxy_new(const Ad *job)
{
    if (!spawner_is_present())
        return NULL;

    g_autoptr(Message) message = message_new(MSG_TRANSFER);
    g_autoptr(Ad) whole = ad_flatten(job);
    struct evbuffer *frame = evbuffer_new();
    Proxy *proxy = g_new(Proxy, 1);

    ad_update(message->head, whole);
    frame_write(frame, message);
    *proxy = (Proxy){g_strdup(ad_get_string(job, ATTR(Owner), "")),
                     g_bytes_new(evbuffer_pullup(frame, -1), evbuffer_get_length(frame))};
    evbuffer_free(frame);
    return proxy;
}

void proxy_free(Proxy *proxy)
{
    g_free(proxy->owner);
    g_bytes_unref(proxy->frame);
    g_free(proxy);
}

char *proxy_spool(const char *owner)
{
    return spawner_is_present() ? home_user_directory(owner) : home_file("spool");
}

GStrv proxy_spool_owners(void)
{
    g_autofree char *users = home_user_directory(NULL);
    g_autoptr(GDir) listing = spawner_is_present() ? g_dir_open(users, 0, NULL) : NULL;
    g_autoptr(GStrvBuilder) owners = g_strv_builder_new();

    if (!spawner_is_present())
        g_strv_builder_add(owners, g_get_user_name());
    for (const char *name; listing && (name = g_dir_read_name(listing));)
        g_strv_builder_add(owners, name);
    return g_strv_builder_end(owners);
}

static void serve_here(const Depot *depot, TransferMode mode, int socket)
{
    g_autoptr(Conduit) conduit = conduit_new(socket);

    depot_serve(depot, mode, conduit);
}

void proxy_serve(const Proxy *proxy, const Depot *depot, TransferMode mode, int socket)
{
    if (!proxy) {
        serve_here(depot, mode, socket);
        return;
    }
    GVariant *frame = g_variant_new_from_bytes(G_VARIANT_TYPE_BYTESTRING, proxy->frame, TRUE);
    steward_ask(proxy->owner, &chore_transfer, g_variant_new("(i^ay@ay)", mode, depot->checkpoint, frame), socket);
}

void proxy_delete(const Proxy *proxy, const char *path)
{
    if (proxy)
        steward_ask(proxy->owner, &chore_delete, g_variant_new_bytestring(path), -1);
    else
        scratch_delete(path, NULL);
}

/* In the steward. */

/* Ads are for one thread at a time. */
static bool read_job(Depot *depot, GVariant *frame)
{
    static GMutex lock;
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&lock);
    struct evbuffer *bytes = evbuffer_new();

    evbuffer_add(bytes, g_variant_get_data(frame), g_variant_get_size(frame));
    g_autoptr(Message) message = frame_read(bytes, NULL);
    evbuffer_free(bytes);
    if (!message)
        return false;
    depot->job = job_id_of(message->head);
    depot->manifest = manifest_new(message->head);
    return true;
}

typedef struct {
    Depot depot;
    int socket;
} Watch;

/* The server revokes a transfer by shutting down its copy of the socket. */
static void *await_hangup(void *data)
{
    Watch *watch = data;

    TEMP_FAILURE_RETRY(poll(&(struct pollfd){.fd = watch->socket}, 1, -1));
    watch->depot.revoked = true;
    return NULL;
}

static int64_t perform_transfer(GVariant *request, int socket)
{
    g_autoptr(GVariant) frame = NULL;
    Watch watch = {.socket = socket};
    int mode;

    g_variant_get(request, "(i^&ay@ay)", &mode, &watch.depot.checkpoint, &frame);
    if (socket < 0 || !read_job(&watch.depot, frame)) {
        errno = EINVAL;
        return -1;
    }
    GThread *watcher = g_thread_new(NULL, await_hangup, &watch);
    serve_here(&watch.depot, mode, socket);
    shutdown(socket, SHUT_RDWR);
    g_thread_join(watcher);
    manifest_free(watch.depot.manifest);
    return 0;
}

static int64_t perform_deletion(GVariant *path, int fd G_GNUC_UNUSED)
{
    return scratch_delete(g_variant_get_bytestring(path), NULL) ? 0 : -1;
}

const Chore chore_transfer = {"transfer", "(iayay)", perform_transfer};
const Chore chore_delete = {"delete", "ay", perform_deletion};
