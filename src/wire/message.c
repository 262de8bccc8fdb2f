#include "wire/message.h"

#define DEFINE_FIELD(name) Name field_##name;
MESSAGE_FIELDS(DEFINE_FIELD)

__attribute__((constructor)) static void intern_fields(void)
{
#define INTERN_FIELD(name) field_##name = name_intern(#name);
    MESSAGE_FIELDS(INTERN_FIELD)
}

Message *message_new(MessageType type)
{
    Message *message = g_new(Message, 1);

    *message = (Message){type, ad_new(NULL), g_ptr_array_new_with_free_func((GDestroyNotify)ad_unref)};
    return message;
}

void message_free(Message *message)
{
    ad_unref(message->head);
    g_ptr_array_unref(message->ads);
    g_free(message);
}

void message_add(Message *message, const Ad *ad)
{
    g_ptr_array_add(message->ads, ad_ref(ad));
}

Message *message_about_run(MessageType type, int64_t run)
{
    Message *message = message_new(type);

    ad_set_int(message->head, FIELD(Run), run);
    return message;
}

Message *message_failed(const char *sentence)
{
    Message *message = message_new(MSG_FAILED);

    ad_set_string(message->head, FIELD(Message), sentence);
    return message;
}
