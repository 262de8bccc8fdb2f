#include "base/fd.h"
#include "eventlog/append.h"
#include "scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define HELD "012 (007.000.000) 2030-01-02 03:04:05 Job was held.\n\twhy...\n\tCode 1 Subcode 0\n...\n"
#define RELEASED "013 (007.000.000) 2030-01-02 03:04:05 Job was released.\n...\n"
#define FOREIGN "009 (900.000.000) 2030-01-02 03:04:05 Job was aborted.\n...\n"

/* Within one second a job can be held and released again and again, in records that are identical. */
static const char earlier[] = HELD RELEASED;
static const char batch[] = HELD RELEASED HELD RELEASED HELD;

static int64_t append_to(const char *path, const char *text, bool uncertain, int64_t mark)
{
    g_autoptr(GBytes) records = g_bytes_new_static(text, strlen(text));

    return eventlog_append(&(EventlogAppend){.path = path, .records = records, .uncertain = uncertain, .mark = mark});
}

static int64_t retry(const char *text, int64_t mark)
{
    return append_to(scratch_path(), text, true, mark);
}

static void assert_log(const char *expected)
{
    g_autofree char *actual = scratch_read();

    g_assert_cmpstr(actual, ==, expected);
}

static void interrupt(const char *before, size_t cut)
{
    scratch_write("w", before, strlen(before));
    scratch_write("a", batch, cut);
}

static void test_certain(void)
{
    g_autoptr(GBytes) records = g_bytes_new_static(HELD, strlen(HELD));
    EventlogAppend synced = {.path = scratch_path(), .records = records, .sync = true};

    g_assert_cmpint(eventlog_append(&synced), ==, strlen(HELD));
    g_assert_cmpint(eventlog_append(&synced), ==, strlen(HELD HELD));
    assert_log(HELD HELD);
}

static void test_cut_at_every_byte(void)
{
    static const struct {
        const char *before;
        int64_t mark;
    } cases[] = {
        {"", 0},
        {FOREIGN, 0},
        {FOREIGN, 1 << 20},            /* the file has been replaced by a shorter one */
        {FOREIGN, sizeof FOREIGN + 9}, /* or by a longer one */
        {earlier, sizeof earlier - 1},
        {HELD RELEASED FOREIGN, sizeof earlier - 1},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *expected = g_strconcat(cases[i].before, batch, NULL);
        for (size_t cut = 0; cut <= strlen(batch); cut++) {
            interrupt(cases[i].before, cut);
            g_assert_cmpint(retry(batch, cases[i].mark), ==, strlen(expected));
            assert_log(expected);
        }
    }
}

static size_t whole_records_within(size_t cut)
{
    const char *last = g_strrstr_len(batch, cut, "\n...\n");

    return last ? last + strlen("\n...\n") - batch : 0;
}

static void test_cut_then_another_writer(void)
{
    for (size_t cut = 0; cut <= strlen(batch); cut++) {
        g_autofree char *expected =
            g_strdup_printf("%s%.*s%s%s", earlier, (int)cut, batch, FOREIGN, batch + whole_records_within(cut));
        interrupt(earlier, cut);
        scratch_append(FOREIGN);
        int64_t end = retry(batch, strlen(earlier));
        assert_log(expected);
        g_assert_cmpint(end, ==, strlen(expected) - (cut == strlen(batch) ? strlen(FOREIGN) : 0));
        g_assert_cmpint(retry(batch, strlen(earlier)), ==, end);
        assert_log(expected);
    }
}

static void test_larger_than_one_read(void)
{
    g_autoptr(GString) records = g_string_new(NULL);

    for (int proc = 0; proc < 5000; proc++)
        g_string_append_printf(records, "000 (001.%03d.000) 2030-01-02 03:04:05 Job submitted from host: <h>\n...\n",
                               proc);
    for (size_t cut = 0; cut < records->len; cut += 7919) {
        scratch_write("w", records->str, cut);
        g_assert_cmpint(retry(records->str, 0), ==, records->len);
        g_autofree char *actual = scratch_read();
        g_assert_true(g_str_equal(actual, records->str));
    }
}

static void test_other_syntaxes(void)
{
    static const char *const records[] = {
        "<c>\n    <a n=\"P\"><c>\n    </c></a>\n</c>\n",
        "{\n  \"P\": {\n  }\n}\n",
    };

    for (size_t i = 0; i < G_N_ELEMENTS(records); i++) {
        g_autofree char *mixed = g_strconcat(records[i], HELD, records[i], records[1 - i], NULL);
        g_autofree char *expected = g_strconcat(records[i], mixed, NULL);
        for (size_t size = strlen(records[i]); size <= strlen(expected); size++) {
            scratch_write("w", expected, size);
            g_assert_cmpint(retry(mixed, strlen(records[i])), ==, strlen(expected));
            assert_log(expected);
        }
    }
}

enum { RECORD_SIZE = 10, MOST_ROTATIONS = 9 };

/* Records of one size, so that a stale mark always falls at the end of one. */
static char *numbered(int first, int end)
{
    GString *records = g_string_new(NULL);

    for (int number = first; number < end; number++)
        g_string_append_printf(records, "%05d\n...\n", number);
    return g_string_free(records, FALSE);
}

static int64_t append_rotating(int first, int end, int rotations, bool uncertain, int64_t mark)
{
    g_autofree char *text = numbered(first, end);
    g_autoptr(GBytes) records = g_bytes_new_static(text, strlen(text));

    return eventlog_append(&(EventlogAppend){.path = scratch_path(),
                                             .records = records,
                                             .uncertain = uncertain,
                                             .mark = mark,
                                             .rotate_at = 3L * RECORD_SIZE,
                                             .rotations = rotations});
}

/* Deletes the file and returns what it held. */
static char *take_file(const char *suffix)
{
    g_autofree char *path = g_strconcat(scratch_path(), suffix, NULL);
    char *text = NULL;

    g_file_get_contents(path, &text, NULL, NULL);
    unlink(path);
    return text ? text : g_strdup("");
}

static void assert_file(const char *suffix, int first, int end)
{
    g_autofree char *expected = numbered(first, end);
    g_autofree char *actual = take_file(suffix);

    g_assert_cmpstr(actual, ==, expected);
}

static void test_rotation(void)
{
    for (int number = 0; number < 10; number++)
        g_assert_cmpint(append_rotating(number, number + 1, 1, false, 0), ==, (number % 3 + 1L) * RECORD_SIZE);
    assert_file("", 9, 10);
    assert_file(".old", 6, 9);
    for (int number = 0; number < 10; number++)
        append_rotating(number, number + 1, 2, false, 0);
    assert_file("", 9, 10);
    assert_file(".1", 6, 9);
    assert_file(".2", 3, 6);
    assert_file(".3", 0, 0);
}

/* Deletes the files, and returns what they held from the oldest on. */
static char *take_all_files(void)
{
    GString *all = g_string_new(NULL);

    for (int number = MOST_ROTATIONS; number >= 0; number--) {
        g_autofree char *suffix = number ? g_strdup_printf(".%d", number) : g_strdup("");
        g_autofree char *text = take_file(suffix);
        g_assert_true(strlen(text) % RECORD_SIZE == 0);
        g_string_append(all, text);
    }
    return g_string_free(all, FALSE);
}

/* The server may make several appends before it stores that the first is done, and then repeats them as one. */
static void test_crash_among_rotations(void)
{
    enum { STEP = 3, END = 14 };
    g_autofree char *expected = numbered(0, END);

    for (int stored = 1; stored <= 4; stored++) {
        for (int last = stored; last + STEP <= END; last += STEP) {
            for (int lost = 0; lost <= STEP * RECORD_SIZE; lost++) {
                int64_t mark = append_rotating(0, stored, MOST_ROTATIONS, false, 0);
                int64_t size = 0;
                for (int first = stored; first <= last; first += STEP)
                    size = append_rotating(first, first + STEP, MOST_ROTATIONS, false, 0);
                g_assert_cmpint(truncate(scratch_path(), size - lost), ==, 0);
                g_assert_cmpint(append_rotating(stored, END, MOST_ROTATIONS, true, mark), >=, 0);
                g_autofree char *actual = take_all_files();
                g_assert_cmpstr(actual, ==, expected);
            }
        }
    }
}

static void test_files_without_offsets(void)
{
    char received[sizeof batch] = "";

    g_assert_cmpint(append_to("/dev/null", batch, true, 12), ==, 0);
    g_assert_cmpint(mkfifo(scratch_path(), 0600), ==, 0);
    g_auto(Fd) fifo = open(scratch_path(), O_RDONLY | O_NONBLOCK);
    g_assert_cmpint(retry(batch, 0), ==, 0);
    g_assert_cmpint(read(fifo, received, sizeof received), ==, strlen(batch));
    g_assert_cmpstr(received, ==, batch);
}

static void test_failures(void)
{
    g_autofree char *homeless = g_build_filename(scratch_path(), "log", NULL);

    g_assert_cmpint(append_to(homeless, batch, false, 0), ==, -1);
    g_assert_cmpint(errno, ==, ENOENT);
    g_assert_cmpint(append_to("/dev/full", batch, false, 0), ==, -1);
    g_assert_cmpint(errno, ==, ENOSPC);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    scratch_add_test("/append/certain", test_certain);
    scratch_add_test("/append/cut-at-every-byte", test_cut_at_every_byte);
    scratch_add_test("/append/cut-then-another-writer", test_cut_then_another_writer);
    scratch_add_test("/append/larger-than-one-read", test_larger_than_one_read);
    scratch_add_test("/append/other-syntaxes", test_other_syntaxes);
    scratch_add_test("/append/rotation", test_rotation);
    scratch_add_test("/append/crash-among-rotations", test_crash_among_rotations);
    scratch_add_test("/append/files-without-offsets", test_files_without_offsets);
    scratch_add_test("/append/failures", test_failures);
    return g_test_run();
}
