#include "wire/frame.h"
#include "classad/pack.h"

enum { LENGTH_SIZE = sizeof(uint32_t), PREFIX_SIZE = 2, LIST_FRAME_SIZE = 1 << 20 };

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(msgpack_sbuffer, msgpack_sbuffer_destroy)

bool frame_check_version(int version, GError **error)
{
    return version == PROTOCOL_VERSION ||
           fail(error, "one side speaks protocol %d and the other %d; use one version of Kuntur for both", version,
                PROTOCOL_VERSION);
}

static void write_body(struct evbuffer *out, const msgpack_sbuffer *body)
{
    uint32_t length = g_htonl(body->size);

    evbuffer_add(out, &length, sizeof length);
    evbuffer_add(out, body->data, body->size);
}

static void begin_body(msgpack_sbuffer *body, msgpack_packer *packer, MessageType type)
{
    msgpack_packer_init(packer, body, msgpack_sbuffer_write);
    msgpack_sbuffer_write(body, (char[PREFIX_SIZE]){PROTOCOL_VERSION, (char)type}, PREFIX_SIZE);
}

void frame_write_real(struct evbuffer *out, MessageType type, const char *field, double value)
{
    g_auto(msgpack_sbuffer) body = {0};
    msgpack_packer packer;

    begin_body(&body, &packer, type);
    msgpack_pack_map(&packer, 1);
    msgpack_pack_str_with_body(&packer, field, strlen(field));
    msgpack_pack_double(&packer, value);
    write_body(out, &body);
}

void frame_write(struct evbuffer *out, const Message *message)
{
    bool divisible = message->type == MSG_ROWS || message->type == MSG_ADD_JOBS;
    g_auto(msgpack_sbuffer) body = {0};
    msgpack_packer packer;

    begin_body(&body, &packer, message->type);
    ad_pack(&packer, message->head);

    size_t head_end = body.size;
    for (guint i = 0; i < message->ads->len; i++) {
        if (divisible && body.size - head_end > LIST_FRAME_SIZE) {
            write_body(out, &body);
            body.size = head_end;
        }
        ad_pack(&packer, message->ads->pdata[i]);
    }
    write_body(out, &body);
}

static Message *read_body(const char *body, size_t length, GError **error)
{
    g_autoptr(Message) message = message_new((unsigned char)body[1]);
    PackedAds packed = {body, length, .offset = PREFIX_SIZE};
    Ad *head = ad_unpack_next(&packed, error);

    if (!head)
        return NULL;
    ad_unref(message->head);
    message->head = head;
    while (packed.offset < length) {
        Ad *ad = ad_unpack_next(&packed, error);
        if (!ad)
            return NULL;
        g_ptr_array_add(message->ads, ad);
    }
    return g_steal_pointer(&message);
}

Message *frame_read(struct evbuffer *in, GError **error)
{
    const unsigned char *start = evbuffer_pullup(in, LENGTH_SIZE + 1);
    uint32_t length;

    if (!start)
        return NULL;
    memcpy(&length, start, sizeof length);
    length = g_ntohl(length);
    if (length <= PREFIX_SIZE || length > FRAME_LIMIT) {
        fail(error, "a frame of %u bytes is empty or over the limit of %d MiB", length, FRAME_LIMIT >> 20);
        return NULL;
    }
    if (!frame_check_version(start[LENGTH_SIZE], error))
        return NULL;
    start = evbuffer_pullup(in, LENGTH_SIZE + length);
    if (!start)
        return NULL;

    Message *message = read_body((const char *)start + LENGTH_SIZE, length, error);
    evbuffer_drain(in, LENGTH_SIZE + length);
    return message;
}
