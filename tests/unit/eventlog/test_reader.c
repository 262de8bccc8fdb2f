#include "eventlog/reader.h"
#include "scratch.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define SUBMITTED "000 (007.001.000) 2030-01-02 03:04:05 Job submitted from host: <a>\n    {\n...\n"
#define EXECUTING "001 (007.001.002) 01/02 03:04:05 Job executing on host: <10.0.0.1:9618?a=b&c>\n\tCpus = 1\n...\n"
#define ABORTED "009 (1234.5678.000) 2030-01-02 03:04:05 Job was aborted.\n\t...\n...\n"

static const char xml_log[] = "<c>\n"
                              "    <a n=\"Proc\"><i>1</i></a>\n"
                              "    <a n=\"Cluster\"><i>7</i></a>\n"
                              "    <a n=\"ExecuteHost\"><s>&lt;10.0.0.1:9618?a=b&amp;c&gt;</s></a>\n"
                              "    <a n=\"ExecuteProps\"><c>\n"
                              "        <a n=\"Cpus\"><i>1</i></a>\n"
                              "    </c></a>\n"
                              "    <a n=\"EventTypeNumber\"><i>1</i></a>\n"
                              "</c>\n";

static const char json_log[] = "{\n"
                               "  \"Reason\": \"\\\"Cluster\\\": 9\",\n"
                               "  \"Cluster\": 7,\n"
                               "  \"ExecuteHost\": \"<10.0.0.1:9618?a=b&c>\",\n"
                               "  \"ExecuteProps\": {\n"
                               "    \"Cpus\": 1\n"
                               "  },\n"
                               "  \"EventTypeNumber\": 1,\n"
                               "  \"Proc\": 1\n"
                               "}\n";

static EventlogReader *open_log(const char *text)
{
    scratch_write("w", text, strlen(text));
    return eventlog_reader_open(scratch_path(), NULL);
}

static void drain(EventlogReader *reader, GString *seen)
{
    g_autoptr(GError) error = NULL;

    for (EventlogRecord record; eventlog_reader_next(reader, &record, &error);)
        g_string_append_printf(seen, "%d:%d.%d.%d ", record.event, record.id.cluster, record.id.proc, record.subproc);
    g_assert_no_error(error);
}

static void assert_next(EventlogReader *reader, const char *expected)
{
    g_autoptr(GString) seen = g_string_new(NULL);

    drain(reader, seen);
    g_assert_cmpstr(seen->str, ==, expected);
}

static const struct {
    const char *log;
    const char *expected;
} logs[] = {
    {"", ""},
    {SUBMITTED EXECUTING ABORTED, "0:7.1.0 1:7.1.2 9:1234.5678.0 "},
    {"\xEF\xBB\xBF"
     "005 (001.000.000) x\r\n\ty\r\n... \r\n\r\n009 (002.000.000) x\r\n...",
     "5:1.0.0 9:2.0.0 "},
    {"035 (009.-01.000) x\n...\n", "35:9.-1.0 "},
    {SUBMITTED "005 (007.001.000) 2030-01-02 03:04:05 Job terminated.\n..", "0:7.1.0 "},
    {"005 (007.001.000) torn\n\t(1) Normal\n" ABORTED, "9:1234.5678.0 "},
    {"#!/bin/sh\n...\n12 (a)\n005 (99999999999.0.0) x\n...\n{\n}\n" SUBMITTED, "0:7.1.0 "},
    {xml_log, "1:7.1.0 "},
    {json_log, "1:7.1.0 "},
};

static void test_whole_logs(void)
{
    for (size_t i = 0; i < G_N_ELEMENTS(logs); i++) {
        g_autoptr(EventlogReader) reader = open_log(logs[i].log);
        assert_next(reader, logs[i].expected);
        assert_next(reader, "");
    }
}

static void test_growing_by_bytes(void)
{
    for (size_t i = 0; i < G_N_ELEMENTS(logs); i++) {
        g_autoptr(EventlogReader) reader = open_log("");
        g_autoptr(GString) seen = g_string_new(NULL);
        for (const char *byte = logs[i].log; *byte; byte++) {
            scratch_write("a", byte, 1);
            drain(reader, seen);
        }
        g_assert_cmpstr(seen->str, ==, logs[i].expected);
    }
}

static void test_text_and_host(void)
{
    const char *const executions[] = {EXECUTING, xml_log, json_log};

    for (size_t i = 0; i < G_N_ELEMENTS(executions); i++) {
        g_autoptr(GString) log = g_string_new(executions[i]);
        g_string_replace(log, "\n", "\r\n", 0);
        g_autoptr(EventlogReader) reader = open_log(log->str);
        EventlogRecord record;
        g_assert_true(eventlog_reader_next(reader, &record, NULL));
        g_assert_cmpstr(record.text, ==, executions[i]);
        g_autofree char *host = eventlog_record_host(&record);
        g_assert_cmpstr(host, ==, "<10.0.0.1:9618?a=b&c>");
    }
}

static void test_replaced_log(void)
{
    g_autoptr(EventlogReader) reader = open_log(SUBMITTED EXECUTING);

    assert_next(reader, "0:7.1.0 1:7.1.2 ");
    scratch_write("w", ABORTED, strlen(ABORTED));
    assert_next(reader, "9:1234.5678.0 ");
    g_assert_cmpint(unlink(scratch_path()), ==, 0);
    eventlog_reader_wait(reader, 0);
    assert_next(reader, "");
    scratch_append(SUBMITTED SUBMITTED);
    assert_next(reader, "0:7.1.0 0:7.1.0 ");
}

static bool rotates_at_next_look;

/* Takes the place of the C library's, to write between the reader's last read and its look at the name. */
int stat(const char *restrict file, struct stat *restrict buf)
{
    if (rotates_at_next_look) {
        rotates_at_next_look = false;
        scratch_append(EXECUTING);
        g_assert_no_errno(unlink(scratch_path()));
        scratch_append(ABORTED);
    }
    return fstatat(AT_FDCWD, file, buf, 0);
}

static void test_last_words_of_a_replaced_log(void)
{
    g_autoptr(EventlogReader) reader = open_log(SUBMITTED);

    rotates_at_next_look = true;
    assert_next(reader, "0:7.1.0 1:7.1.2 9:1234.5678.0 ");
}

static void assert_unreadable(const char *path, const char *cause)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(EventlogReader) reader = eventlog_reader_open(path, &error);

    g_assert_false(reader && eventlog_reader_next(reader, &(EventlogRecord){0}, &error));
    g_assert_nonnull(strstr(error->message, cause));
}

static void test_not_a_log(void)
{
    assert_unreadable(scratch_path(), "No such file");
    assert_unreadable("/", "Is a directory");
    assert_unreadable("/dev/zero", "more than 16 MiB");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    scratch_add_test("/reader/whole-logs", test_whole_logs);
    scratch_add_test("/reader/growing-by-bytes", test_growing_by_bytes);
    scratch_add_test("/reader/text-and-host", test_text_and_host);
    scratch_add_test("/reader/replaced-log", test_replaced_log);
    scratch_add_test("/reader/last-words-of-a-replaced-log", test_last_words_of_a_replaced_log);
    scratch_add_test("/reader/not-a-log", test_not_a_log);
    return g_test_run();
}
