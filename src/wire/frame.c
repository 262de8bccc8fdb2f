#include "wire/frame.h"
#include "classad/pack.h"

enum { LENGTH_SIZE = sizeof(uint32_t) };

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(msgpack_sbuffer, msgpack_sbuffer_destroy)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(msgpack_unpacked, msgpack_unpacked_destroy)

void frame_write(struct evbuffer *out, const Message *message)
{
    g_auto(msgpack_sbuffer) body = {0};
    msgpack_packer packer;

    msgpack_packer_init(&packer, &body, msgpack_sbuffer_write);
    msgpack_pack_uint8(&packer, PROTOCOL_VERSION); /* a small integer packs as itself */
    msgpack_pack_array(&packer, 2 + message->ads->len);
    msgpack_pack_int(&packer, message->type);
    ad_pack(&packer, message->head);
    for (guint i = 0; i < message->ads->len; i++)
        ad_pack(&packer, message->ads->pdata[i]);

    uint32_t length = g_htonl(body.size);
    evbuffer_add(out, &length, sizeof length);
    evbuffer_add(out, body.data, body.size);
}

static Message *unpack_message(const char *body, size_t length, GError **error)
{
    g_auto(msgpack_unpacked) unpacked = {0};
    const msgpack_object_array *items = &unpacked.data.via.array;

    if (msgpack_unpack_next(&unpacked, body, length, NULL) != MSGPACK_UNPACK_SUCCESS ||
        unpacked.data.type != MSGPACK_OBJECT_ARRAY || items->size < 2 ||
        items->ptr[0].type != MSGPACK_OBJECT_POSITIVE_INTEGER) {
        fail(error, "the peer sent a frame that holds no message");
        return NULL;
    }
    g_autoptr(Message) message = message_new(items->ptr[0].via.u64);
    for (uint32_t i = 1; i < items->size; i++) {
        Ad *ad = ad_unpack(&items->ptr[i], NULL, error);
        if (!ad)
            return NULL;
        if (i > 1) {
            g_ptr_array_add(message->ads, ad);
        } else {
            ad_unref(message->head);
            message->head = ad;
        }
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
    if (length == 0 || length > FRAME_LIMIT) {
        fail(error, "the peer sent a frame of %u bytes; the limit is %d MiB", length, FRAME_LIMIT >> 20);
        return NULL;
    }
    if (start[LENGTH_SIZE] != PROTOCOL_VERSION) {
        fail(error, "one side speaks protocol %d and the other %d; use one release of Kuntur for both",
             start[LENGTH_SIZE], PROTOCOL_VERSION);
        return NULL;
    }
    start = evbuffer_pullup(in, LENGTH_SIZE + length);
    if (!start)
        return NULL;

    Message *message = unpack_message((const char *)start + LENGTH_SIZE + 1, length - 1, error);
    evbuffer_drain(in, LENGTH_SIZE + length);
    return message;
}
