/* The server's end, against a worker that sends what it should not or stops early. */
#include "base/fd.h"
#include "sandbox/flow.h"
#include "yard.h"

#include <errno.h>
#include <sys/socket.h>

#define NAMED(kind, number, text)            \
    {                                        \
        kind, number, text, sizeof(text) - 1 \
    }
#define FILE_NAMED(name) NAMED(RECORD_FILE, 0644, name), NAMED(RECORD_BYTES, 0, "new"), NAMED(RECORD_WHOLE, 0, "")
#define END NAMED(RECORD_END, 0, "")

enum { NO_ANSWER = -1 };

/* The records end with one of kind 0. Returns the errno of the depot's answer. */
static int send_records(Yard *yard, const Record *records)
{
    int pair[2];
    char accepted;
    Record answer;

    g_assert_no_errno(socketpair(AF_UNIX, SOCK_STREAM, 0, pair));
    g_auto(Fd) ours = pair[0];
    g_auto(Fd) theirs = pair[1];
    g_autoptr(Conduit) worker = conduit_new(ours);
    g_autoptr(Conduit) server = conduit_new(theirs);
    for (; records->kind; records++)
        conduit_write(worker, records);
    shutdown(ours, SHUT_WR);
    depot_serve(&yard->depot, TRANSFER_OUTPUTS, server);
    fd_close(&theirs);
    g_assert_cmpint(recv(ours, &accepted, 1, 0), ==, 1);
    return conduit_read(worker, &answer) ? (int)answer.number : NO_ANSWER;
}

static void test_nothing_lands_outside(void)
{
    static const char anything[] = "", listed[] = "TransferOutput = \"a, d\"", contents[] = "TransferOutput = \"d/\"";
    static const struct {
        const char *job;
        Record records[5];
    } cases[] = {
        {contents, {FILE_NAMED("../outside/x"), END}},
        {contents, {FILE_NAMED("d/../../outside/x"), END}},
        {contents, {FILE_NAMED("/x"), END}},
        {contents, {FILE_NAMED(".."), END}},
        {contents, {FILE_NAMED(""), END}},
        {contents, {FILE_NAMED("a\0b"), END}},
        {contents, {FILE_NAMED("to_folder/x"), END}},
        {contents, {NAMED(RECORD_FOLDER, 0755, "to_folder/new"), END}},
        {anything, {FILE_NAMED("to_file"), END}},
        {anything, {FILE_NAMED("to_nothing"), END}},
        {anything, {FILE_NAMED("d/x"), END}},
        {anything, {NAMED(RECORD_FOLDER, 0755, "new"), END}},
        {listed, {FILE_NAMED("ab"), END}},
        {listed, {FILE_NAMED("d/up/x"), END}},
        {listed, {NAMED(RECORD_TAIL, 0, "a"), END}},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Yard) yard = yard_new(cases[i].job);
        shell_in("work", "echo old > ../outside/x; mkdir d; ln -s .. d/up; ln -s ../outside to_folder;"
                         "ln -s ../outside/x to_file; ln -s ../outside/y to_nothing");
        g_assert_cmpint(send_records(yard, cases[i].records), ==, EPERM);
        assert_holds("work", "d/ d/up@ to_file@ to_folder@ to_nothing@");
        assert_holds("outside", "x=old");
    }
}

static void test_special_mode_bits_are_dropped(void)
{
    g_autoptr(Yard) yard = yard_new("");
    const Record records[] = {NAMED(RECORD_FILE, 06755, "a"), NAMED(RECORD_WHOLE, 0, ""), END, {0}};

    g_assert_cmpint(send_records(yard, records), ==, 0);
    shell_in("work", "test $(stat -c %a a) = 755");
}

static void test_a_broken_transfer_replaces_nothing(void)
{
    g_autoptr(Yard) yard = yard_new("");
    g_autofree char *bytes = g_malloc0(RECORD_LIMIT);
    const Record cut[] = {FILE_NAMED("a"), NAMED(RECORD_FILE, 0644, "b"), {RECORD_BYTES, 0, bytes, RECORD_LIMIT}, {0}};
    const Record unfinished[] = {NAMED(RECORD_FILE, 0644, "a"), NAMED(RECORD_BYTES, 0, "new"), END, {0}};

    shell_in("work", "echo old > a");
    g_assert_cmpint(send_records(yard, cut), ==, NO_ANSWER);
    assert_holds("work", "a=old");
    send_records(yard, unfinished);
    assert_holds("work", "a=old");
}

static void test_a_revoked_run_replaces_nothing(void)
{
    g_autoptr(Yard) yard = yard_new("");
    const Record records[] = {FILE_NAMED("a"), END, {0}};

    shell_in("work", "echo old > a");
    yard->depot.revoked = true;
    g_assert_cmpint(send_records(yard, records), ==, NO_ANSWER);
    assert_holds("work", "a=old");
}

static void test_a_deleted_folder_stays_deleted(void)
{
    g_autoptr(Yard) yard = yard_new("");
    const Record records[] = {FILE_NAMED("a"), END, {0}};

    shell_in(".", "rmdir work");
    g_assert_cmpint(send_records(yard, records), ==, ENOENT);
    shell_in(".", "test ! -e work");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/depot/nothing-lands-outside", test_nothing_lands_outside);
    g_test_add_func("/depot/special-mode-bits", test_special_mode_bits_are_dropped);
    g_test_add_func("/depot/broken", test_a_broken_transfer_replaces_nothing);
    g_test_add_func("/depot/revoked", test_a_revoked_run_replaces_nothing);
    g_test_add_func("/depot/deleted-folder", test_a_deleted_folder_stays_deleted);
    return yard_run_tests();
}
