#include "wire/frame.h"

typedef struct evbuffer Buffer;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Buffer, evbuffer_free)

static Buffer *sample_frame(void)
{
    g_autoptr(Message) message = message_about_run(MSG_START, 42);
    g_autoptr(Ad) job = ad_new(NULL);
    Buffer *frame = evbuffer_new();

    ad_set(job, name_intern("Requirements"), expr_parse("Memory > 2 && Name == \"x\"", SYNTAX_NEW, NULL));
    ad_set_string(job, name_intern("Cmd"), "/bin/true");
    message_add(message, job);
    frame_write(frame, message);
    return frame;
}

static void test_a_frame_can_arrive_a_byte_at_a_time(void)
{
    g_autoptr(Buffer) frame = sample_frame();
    g_autoptr(Buffer) in = evbuffer_new();
    g_autoptr(GError) error = NULL;

    while (evbuffer_get_length(frame)) {
        g_assert_null(frame_read(in, &error));
        evbuffer_remove_buffer(frame, in, 1);
    }
    g_autoptr(Message) message = frame_read(in, &error);
    g_assert_no_error(error);
    g_assert_cmpint(message->type, ==, MSG_START);
    g_assert_cmpint(ad_get_int(message->head, FIELD(Run), 0), ==, 42);
    g_assert_cmpuint(message->ads->len, ==, 1);
    g_assert_cmpstr(ad_get_string(message->ads->pdata[0], name_intern("cmd"), NULL), ==, "/bin/true");
    g_assert_cmpuint(evbuffer_get_length(in), ==, 0);
}

static void test_a_long_list_is_cut_into_frames_with_the_head(void)
{
    enum { ROWS = 100 };
    g_autoptr(Message) list = message_about_run(MSG_ROWS, 7);
    g_autofree char *ballast = g_strnfill(100000, 'x');
    g_autoptr(Buffer) stream = evbuffer_new();
    int rows = 0, frames = 0;

    for (int i = 0; i < ROWS; i++) {
        g_autoptr(Ad) row = ad_new(NULL);
        ad_set_int(row, FIELD(Cluster), i);
        ad_set_string(row, FIELD(Message), ballast);
        message_add(list, row);
    }
    frame_write(stream, list);
    for (Message *part; (part = frame_read(stream, NULL)); message_free(part), frames++) {
        g_assert_cmpint(ad_get_int(part->head, FIELD(Run), 0), ==, 7);
        for (guint i = 0; i < part->ads->len; i++, rows++)
            g_assert_cmpint(ad_get_int(part->ads->pdata[i], FIELD(Cluster), -1), ==, rows);
    }
    g_assert_cmpint(rows, ==, ROWS);
    g_assert_cmpint(frames, >, 5);
}

static void test_refusals_name_the_cause(void)
{
    static const struct {
        const char bytes[8];
        const char *cause;
    } cases[] = {
        {"GET / HT", "limit of 64 MiB"},
        {"\0\0\0\0\1", "empty"},
        {"\0\0\0\3\2\1\x80", "protocol 2"},
        {"\0\0\0\4\1\1\x80\xc1", "MessagePack"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Buffer) in = evbuffer_new();
        g_autoptr(GError) error = NULL;
        evbuffer_add(in, cases[i].bytes, sizeof cases[i].bytes);
        g_assert_null(frame_read(in, &error));
        g_assert_nonnull(strstr(error->message, cases[i].cause));
    }
}

static void test_a_damaged_body_is_a_message_or_an_error(void)
{
    enum { BODY = 5 };
    g_autoptr(GRand) dice = g_rand_new_with_seed(1);

    for (int round = 0; round < 3000; round++) {
        g_autoptr(Buffer) frame = sample_frame();
        g_autoptr(GError) error = NULL;
        evbuffer_pullup(frame, -1)[g_rand_int_range(dice, BODY, (int)evbuffer_get_length(frame))] = g_rand_int(dice);
        g_autoptr(Message) message = frame_read(frame, &error);
        g_assert_true(!message != !error);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/frame/a-byte-at-a-time", test_a_frame_can_arrive_a_byte_at_a_time);
    g_test_add_func("/frame/a-long-list-is-cut", test_a_long_list_is_cut_into_frames_with_the_head);
    g_test_add_func("/frame/refusals-name-the-cause", test_refusals_name_the_cause);
    g_test_add_func("/frame/a-damaged-body", test_a_damaged_body_is_a_message_or_an_error);
    return g_test_run();
}
