#include "worker/results.h"
#include "base/log.h"
#include "wire/frame.h"

#include <unistd.h>

typedef struct evbuffer Frames;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Frames, evbuffer_free)

void results_save(const char *path, const GPtrArray *messages)
{
    g_autoptr(Frames) frames = evbuffer_new();
    g_autoptr(GError) error = NULL;

    if (messages->len == 0)
        return;
    for (guint i = 0; i < messages->len; i++)
        frame_write(frames, messages->pdata[i]);
    if (!g_file_set_contents_full(path, (const char *)evbuffer_pullup(frames, -1), evbuffer_get_length(frames),
                                  G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE, 0600, &error))
        log_warning("jobs that finished here will run again, because their results cannot be kept: %s", error->message);
}

GPtrArray *results_take(const char *path)
{
    GPtrArray *messages = g_ptr_array_new_with_free_func((GDestroyNotify)message_free);
    g_autoptr(Frames) frames = evbuffer_new();
    g_autofree char *bytes = NULL;
    gsize length;

    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return messages;
    if (g_file_get_contents(path, &bytes, &length, NULL))
        evbuffer_add(frames, bytes, length);
    for (Message *message; (message = frame_read(frames, NULL));)
        g_ptr_array_add(messages, message);
    if (messages->len == 0 || evbuffer_get_length(frames) > 0)
        log_warning("jobs that finished here may run again, because %s is damaged or from another release", path);
    unlink(path);
    return messages;
}
