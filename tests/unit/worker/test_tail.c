#include "worker/tail.h"

#include <sys/stat.h>
#include <unistd.h>

enum { TICKET = 5 };

static void keep_head(void *head, const Message *tailed)
{
    g_assert_cmpint(ad_get_int(tailed->head, FIELD(Ticket), 0), ==, TICKET);
    *(Ad **)head = ad_ref(tailed->head);
}

/* "offset:bytes", or the failure. */
static char *ask(const char *path, int64_t offset, int64_t limit)
{
    struct event_base *loop = event_base_new();
    Errands *errands = errands_new(loop);
    g_autoptr(Message) request = message_new(MSG_TAIL);
    g_autoptr(Ad) head = NULL;
    gsize length;

    ad_set_int(request->head, FIELD(Ticket), TICKET);
    ad_set_int(request->head, FIELD(Offset), offset);
    ad_set_int(request->head, FIELD(Limit), limit);
    tail_answer(errands, request, path, NULL, keep_head, &head);
    while (!head)
        event_base_loop(loop, EVLOOP_ONCE);
    errands_free(errands);
    event_base_free(loop);
    if (ad_lookup(head, FIELD(Message)))
        return ad_eval_string(head, FIELD(Message));
    g_autofree guchar *bytes = g_base64_decode(ad_get_string(head, FIELD(Data), ""), &length);
    return g_strdup_printf("%d:%.*s", (int)ad_get_int(head, FIELD(Offset), -1), (int)length, bytes);
}

static void test_answers(void)
{
    static const struct {
        const char *path;
        int64_t offset, limit;
        const char *answer;
    } cases[] = {
        {"file", 0, 100, "0:abcdef"},
        {"file", 2, 3, "2:cde"},
        {"file", -2, 100, "4:ef"},
        {"file", -INT64_MAX, 2, "0:ab"},
        {"file", 50, 100, "6:"},
        {"file", 0, -1, "0:"},
        {"fifo", 0, 100, "fifo is not a plain file*"},
        {"absent", 0, 100, "cannot read absent: *"},
        {"/dev/null", 0, 100, "the job discards*"},
        {NULL, 0, 100, "*not running*"},
    };

    g_assert_true(g_file_set_contents("file", "abcdef", -1, NULL));
    g_assert_no_errno(mkfifo("fifo", 0600));
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *answer = ask(cases[i].path, cases[i].offset, cases[i].limit);
        g_test_message("%s", answer);
        g_assert_true(g_pattern_match_simple(cases[i].answer, answer));
    }
    g_assert_no_errno(unlink("fifo"));
    g_assert_no_errno(unlink("file"));
}

static void test_limit(void)
{
    g_autofree char *text = g_strnfill(TAIL_LIMIT + 1, 'x');

    g_assert_true(g_file_set_contents_full("file", text, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
    g_autofree char *answer = ask("file", 0, INT64_MAX);
    g_assert_cmpuint(strlen(answer), ==, strlen("0:") + TAIL_LIMIT);
    g_assert_no_errno(unlink("file"));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_autofree char *folder = g_dir_make_tmp("kuntur-tail-XXXXXX", NULL);
    g_assert_no_errno(chdir(folder));
    g_test_add_func("/tail/answers", test_answers);
    g_test_add_func("/tail/limit", test_limit);
    int status = g_test_run();
    g_assert_no_errno(rmdir(folder));
    return status;
}
