#include "base/handoff.h"

#include <errno.h>
#include <sys/eventfd.h>

static void test_text_and_descriptors_arrive(void)
{
    g_auto(Fd) sender = -1;
    g_auto(Fd) receiver = -1;
    g_auto(Fd) counter = eventfd(0, 0);

    g_assert_true(handoff_pair(&sender, &receiver));
    for (size_t count = 0; count <= HANDOFF_FDS; count++) {
        g_auto(Handoff) packet;
        eventfd_t total = 0;

        g_assert_true(handoff_send(sender, count ? "ann" : "", (int[]){counter, counter, counter}, count));
        g_assert_true(handoff_receive(receiver, &packet));
        g_assert_cmpstr(packet.text, ==, count ? "ann" : "");
        for (size_t i = 0; i < HANDOFF_FDS; i++)
            g_assert_cmpint(eventfd_write(packet.fds[i], 1) == 0, ==, i < count);
        g_assert_true(!count || eventfd_read(counter, &total) == 0);
        g_assert_cmpuint(total, ==, count);
    }
}

static void test_failures_say_why(void)
{
    g_auto(Fd) sender = -1;
    g_auto(Fd) receiver = -1;
    g_autofree char *too_long = g_strnfill(HANDOFF_TEXT_SIZE, 'a');
    g_auto(Handoff) packet;

    g_assert_true(handoff_pair(&sender, &receiver));
    g_assert_false(handoff_send(sender, too_long, NULL, 0));
    g_assert_cmpint(errno, ==, EMSGSIZE);
    fd_close(&sender);
    g_assert_false(handoff_receive(receiver, &packet));
    g_assert_cmpint(errno, ==, EPIPE);
    g_assert_false(handoff_send(receiver, "ann", NULL, 0));
    g_assert_cmpint(errno, ==, EPIPE);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/handoff/text-and-descriptors-arrive", test_text_and_descriptors_arrive);
    g_test_add_func("/handoff/failures-say-why", test_failures_say_why);
    return g_test_run();
}
