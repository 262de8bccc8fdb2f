#include "worker/tail.h"
#include "base/fd.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    char *path;
    Login *login;
    int64_t offset; /* as asked for, and then of the first byte read */
    int64_t limit;
    char *data; /* in base64 */
    GError *error;
    Message *reply; /* this and the rest are the loop's alone */
    TailHandler *answer;
    void *owner;
} Reading;

/* Merely to open a FIFO or a device would disturb the job, so the file is looked at first. */
static bool read_part(Reading *reading, GError **error)
{
    struct stat status;

    if (g_str_equal(reading->path, "/dev/null"))
        return fail(error, "the job discards that stream; name a file for it with `output` or `error`");
    if (stat(reading->path, &status) < 0)
        return fail_errno(error, "cannot read %s", reading->path);
    if (!S_ISREG(status.st_mode))
        return fail(error, "%s is not a plain file, so it cannot be read back", reading->path);

    int64_t size = status.st_size;
    reading->offset = CLAMP(reading->offset < 0 ? size + reading->offset : reading->offset, 0, size);
    size_t wanted = MIN(reading->limit, size - reading->offset);
    g_autofree guchar *bytes = g_malloc(wanted + 1);
    g_auto(Fd) fd = open(reading->path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    ssize_t length = fd < 0 ? -1 : pread(fd, bytes, wanted, reading->offset);
    if (length < 0)
        return fail_errno(error, "cannot read %s", reading->path);
    reading->data = g_base64_encode(bytes, length);
    return true;
}

static void read_as_owner(void *item)
{
    Reading *reading = item;

    read_part(reading, &reading->error);
}

/* On another thread. */
static void read_file(void *item)
{
    Reading *reading = item;

    if (!login_call(reading->login, -1, read_as_owner, reading))
        fail_errno(&reading->error, "cannot read %s as %s", reading->path, reading->login->name);
}

static void reply(void *item)
{
    g_autofree Reading *reading = item;
    g_autoptr(Message) message = reading->reply;

    if (reading->error) {
        ad_set_string(message->head, FIELD(Message), reading->error->message);
    } else {
        ad_set_int(message->head, FIELD(Offset), reading->offset);
        ad_set_string(message->head, FIELD(Data), reading->data);
    }
    reading->answer(reading->owner, message);
    g_clear_error(&reading->error);
    g_free(reading->data);
    g_free(reading->path);
    login_unref(reading->login);
}

void tail_answer(Errands *errands, const Message *request, const char *path, const Login *login, TailHandler *answer,
                 void *owner)
{
    int64_t limit = ad_get_int(request->head, FIELD(Limit), TAIL_LIMIT);
    Reading *reading = g_new(Reading, 1);

    *reading = (Reading){
        .path = g_strdup(path),
        .login = login_ref(login),
        .offset = ad_get_int(request->head, FIELD(Offset), 0),
        .limit = CLAMP(limit, 0, TAIL_LIMIT),
        .reply = message_new(MSG_TAILED),
        .answer = answer,
        .owner = owner,
    };
    ad_set_int(reading->reply->head, FIELD(Ticket), ad_get_int(request->head, FIELD(Ticket), 0));
    if (path) {
        errands_add(errands, read_file, reply, reading);
        return;
    }
    fail(&reading->error, "the job's program is not running at the moment");
    reply(reading);
}
