/* Bytes as a stream of frames, and as the body of one frame whose length is right. A message that is read must be
 * written as frames that can be read again. */
#include "cell.h"
#include "wire/frame.h"

typedef struct evbuffer Buffer;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Buffer, evbuffer_free)

static void check_reads_back(const Message *message)
{
    g_autoptr(Buffer) buffer = evbuffer_new();

    frame_write(buffer, message);

    g_autoptr(Message) again = frame_read(buffer, NULL);
    g_assert_nonnull(again);
    g_assert_cmpint(again->type, ==, message->type);
    g_assert_cmpuint(ad_size(again->head), ==, ad_size(message->head));
    g_assert_cmpuint(again->ads->len, ==, message->ads->len);
}

static void read_all(Buffer *buffer)
{
    g_autoptr(GError) error = NULL;

    for (Message *message; (message = frame_read(buffer, &error)); message_free(message)) {
        g_assert_no_error(error);
        check_reads_back(message);
    }
}

void fuzz(const char *bytes, size_t length)
{
    g_autoptr(Buffer) stream = evbuffer_new();
    g_autoptr(Buffer) frame = evbuffer_new();

    evbuffer_add(stream, bytes, length);
    read_all(stream);
    evbuffer_add(frame, &(uint32_t){g_htonl(length + 1)}, sizeof(uint32_t));
    evbuffer_add(frame, &(char){PROTOCOL_VERSION}, 1);
    evbuffer_add(frame, bytes, length);
    read_all(frame);
}
