#include "proc/channel.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>

/* The texts of NOTE_START. The environment follows the arguments. */
enum { DIRECTORY, INPUT, OUTPUT, ERRORS, SCRATCH, CGROUP, JOB_AD, MACHINE_AD, USER, ARGUMENTS };

struct Channel {
    struct bufferevent *stream;
    const ChannelHandlers *handlers;
    void *owner;
};

/* The texts follow, each with its NUL. */
typedef struct {
    Note note;
    size_t text_size;
} Header;

static bool deliver_next(Channel *channel, struct evbuffer *in)
{
    Header header;

    if (evbuffer_copyout(in, &header, sizeof header) != sizeof header)
        return false;
    size_t size = sizeof header + header.text_size;
    char *record = (char *)evbuffer_pullup(in, size);
    if (!record)
        return false;

    g_autoptr(GPtrArray) texts = g_ptr_array_new();
    for (char *text = record + sizeof header; text < record + size; text += strlen(text) + 1)
        g_ptr_array_add(texts, text);
    g_ptr_array_add(texts, NULL);
    channel->handlers->received(channel->owner, &header.note, (char **)texts->pdata);
    evbuffer_drain(in, size);
    return true;
}

static void on_readable(struct bufferevent *stream, void *channel)
{
    while (deliver_next(channel, bufferevent_get_input(stream)))
        continue;
}

/* A failed write is no end yet: the peer's last notes may still be unread. */
static void on_broken(struct bufferevent *stream G_GNUC_UNUSED, short what, void *data)
{
    Channel *channel = data;

    if (what & BEV_EVENT_READING)
        channel->handlers->closed(channel->owner);
}

Channel *channel_new(struct event_base *loop, int fd, const ChannelHandlers *handlers, void *owner)
{
    Channel *channel = g_new(Channel, 1);

    *channel = (Channel){bufferevent_socket_new(loop, fd, BEV_OPT_CLOSE_ON_FREE), handlers, owner};
    bufferevent_setcb(channel->stream, on_readable, NULL, on_broken, channel);
    bufferevent_enable(channel->stream, EV_READ);
    return channel;
}

void channel_free(Channel *channel)
{
    bufferevent_free(channel->stream);
    g_free(channel);
}

void channel_send(Channel *channel, const Note *note, const char *const *texts)
{
    g_autoptr(GString) block = g_string_new(NULL);

    for (const char *const *text = texts; text && *text; text++)
        g_string_append_len(block, *text, strlen(*text) + 1);
    bufferevent_write(channel->stream, &(Header){*note, block->len}, sizeof(Header));
    bufferevent_write(channel->stream, block->str, block->len);
}

void channel_send_start(Channel *channel, int64_t run, const Program *program, double lease)
{
    char *fixed[] = {[DIRECTORY] = program->directory,
                     [INPUT] = program->input,
                     [OUTPUT] = program->output,
                     [ERRORS] = program->errors,
                     [SCRATCH] = program->scratch,
                     [JOB_AD] = program->job_ad,
                     [CGROUP] = program->cgroup ? program->cgroup : (char *)"",
                     [MACHINE_AD] = program->machine_ad,
                     [USER] = program->user ? program->user : (char *)""};
    g_autoptr(GArray) texts = g_array_new(TRUE, FALSE, sizeof(char *));
    Note note = {.type = NOTE_START,
                 .run = run,
                 .seconds = lease,
                 .count = g_strv_length(program->arguments),
                 .options = program->options};

    g_array_append_vals(texts, fixed, G_N_ELEMENTS(fixed));
    g_array_append_vals(texts, program->arguments, note.count);
    g_array_append_vals(texts, program->environment, g_strv_length(program->environment));
    channel_send(channel, &note, (const char *const *)texts->data);
}

Program *channel_read_program(const Note *note, char **texts)
{
    unsigned argument_count = note->count;
    Program *program = g_new(Program, 1);

    *program = (Program){
        .directory = g_strdup(texts[DIRECTORY]),
        .input = g_strdup(texts[INPUT]),
        .output = g_strdup(texts[OUTPUT]),
        .errors = g_strdup(texts[ERRORS]),
        .scratch = g_strdup(texts[SCRATCH]),
        .cgroup = *texts[CGROUP] ? g_strdup(texts[CGROUP]) : NULL,
        .job_ad = g_strdup(texts[JOB_AD]),
        .machine_ad = g_strdup(texts[MACHINE_AD]),
        .user = *texts[USER] ? g_strdup(texts[USER]) : NULL,
        .arguments = g_new0(char *, argument_count + 1),
        .environment = g_strdupv(texts + ARGUMENTS + argument_count),
        .options = note->options,
    };
    for (unsigned i = 0; i < argument_count; i++)
        program->arguments[i] = g_strdup(texts[ARGUMENTS + i]);
    return program;
}
