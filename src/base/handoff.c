#include "base/handoff.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

typedef struct {
    _Alignas(struct cmsghdr) char bytes[CMSG_SPACE(HANDOFF_FDS * sizeof(int))];
} Enclosure;

void handoff_clear(Handoff *handoff)
{
    for (int i = 0; i < HANDOFF_FDS; i++)
        fd_close(&handoff->fds[i]);
}

bool handoff_send(int socket, const char *text, const int *fds, size_t count)
{
    Enclosure enclosure = {0};
    struct iovec body = {(char *)text, strlen(text) + 1};
    struct msghdr packet = {.msg_iov = &body, .msg_iovlen = 1};

    if (body.iov_len > HANDOFF_TEXT_SIZE || count > HANDOFF_FDS) {
        errno = EMSGSIZE;
        return false;
    }
    if (count) {
        packet.msg_control = &enclosure;
        packet.msg_controllen = CMSG_SPACE(count * sizeof *fds);
        struct cmsghdr *header = CMSG_FIRSTHDR(&packet);
        *header = (struct cmsghdr){CMSG_LEN(count * sizeof *fds), SOL_SOCKET, SCM_RIGHTS};
        memcpy(CMSG_DATA(header), fds, count * sizeof *fds);
    }
    return TEMP_FAILURE_RETRY(sendmsg(socket, &packet, MSG_NOSIGNAL)) >= 0;
}

bool handoff_receive(int socket, Handoff *handoff)
{
    Enclosure enclosure;
    struct iovec body = {handoff->text, HANDOFF_TEXT_SIZE - 1};
    /* Without the padding, in which the kernel would put one descriptor more. */
    struct msghdr packet = {
        .msg_iov = &body, .msg_iovlen = 1, .msg_control = &enclosure, .msg_controllen = CMSG_LEN(sizeof handoff->fds)};

    *handoff = (Handoff){.fds = {-1, -1, -1}};
    ssize_t length = TEMP_FAILURE_RETRY(recvmsg(socket, &packet, MSG_CMSG_CLOEXEC));
    const struct cmsghdr *header = length < 0 ? NULL : CMSG_FIRSTHDR(&packet);

    if (header && header->cmsg_level == SOL_SOCKET && header->cmsg_type == SCM_RIGHTS)
        memcpy(handoff->fds, CMSG_DATA(header), header->cmsg_len - CMSG_LEN(0));
    if (length == 0)
        errno = EPIPE;
    return length > 0;
}

bool handoff_pair(Fd *one, Fd *other)
{
    int ends[2] = {-1, -1};
    bool made = socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) == 0;

    *one = ends[0];
    *other = ends[1];
    return made;
}
