#include "base/printable.h"
#include "eventlog/format.h"
#include "job/attr.h"

#define STAMP " (042.1234.000) 1970-01-02 01:01:01 "
#define NO_LOCAL(span) "\t\tUsr 0 00:00:00, Sys 0 00:00:00  -  " span " Local Usage\n"
#define NO_BYTES(span) "\t0  -  " span " Bytes Sent By Job\n\t0  -  " span " Bytes Received By Job\n"

/* `attributes` are Name=expression, parted by semicolons. */
static Ad *make_job(const char *attributes)
{
    g_auto(GStrv) items = g_strsplit(attributes, ";", -1);
    Ad *job = ad_new(NULL);

    ad_set_int(job, ATTR(ClusterId), 42);
    ad_set_int(job, ATTR(ProcId), 1234);
    for (char **item = items; *item; item++) {
        g_auto(GStrv) parts = g_strsplit(*item, "=", 2);
        ad_set(job, name_intern(parts[0]), expr_parse(parts[1], SYNTAX_NEW, NULL));
    }
    return job;
}

static char *format(JobEvent event, const Ad *job, const char *host)
{
    GString *out = g_string_new(NULL);

    eventlog_format(out, event, job, host, 90061);
    return g_string_free(out, FALSE);
}

#define RAN                                                                                                      \
    "RequestCpus=2;CpusProvisioned=2;RequestDisk=1024*1024.0;DiskProvisioned=1048576;DiskUsage=3;MemoryUsage=6;" \
    "RequestMemory=100;MemoryProvisioned=128;JobCurrentStartDate=10;JobCurrentStartExecutingDate=11;"

static const struct {
    JobEvent event;
    const char *attributes;
    const char *expected;
} records[] = {
    {EVENT_SUBMIT, "", "000" STAMP "Job submitted from host: <h>\n...\n"},
    {EVENT_SUBMIT, "SubmitEventNotes=\"note\"", "000" STAMP "Job submitted from host: <h>\n    note\n...\n"},
    {EVENT_EXECUTE, RAN "RemoteHost=\"slot1_2@h\"",
     "001" STAMP
     "Job executing on host: <h>\n\tSlotName: slot1_2@h\n\tCpus = 2\n\tDisk = 1048576\n\tMemory = 128\n...\n"},
    {EVENT_ABORTED, "RemoveReason=\"why\"", "009" STAMP "Job was aborted.\n\twhy\n...\n"},
    {EVENT_ABORTED, "", "009" STAMP "Job was aborted.\n...\n"},
    {EVENT_HELD, "HoldReason=\"why\";HoldReasonCode=1;HoldReasonSubCode=7",
     "012" STAMP "Job was held.\n\twhy\n\tCode 1 Subcode 7\n...\n"},
    {EVENT_HELD, "", "012" STAMP "Job was held.\n\tReason unspecified\n\tCode 0 Subcode 0\n...\n"},
    {EVENT_RELEASED, "ReleaseReason=\"why\"", "013" STAMP "Job was released.\n\twhy\n...\n"},
    /* clang-format off */
    {EVENT_EVICTED, RAN "LastRemoteWallClockTime=1;VacateReason=\"why\";VacateReasonCode=1023",
     "004" STAMP "Job was evicted. Code 1023 Subcode 0\n"
     "\t(0) CPU times\n"
     "\t\tUsr 0 00:00:00, Sys 0 00:00:00  -  Run Remote Usage\n" NO_LOCAL("Run") NO_BYTES("Run")
     "\tReason: why\n"
     "\tPartitionable Resources :    Usage  Request Allocated \n"
     "\t   Cpus                 :                 2         2 \n"
     "\t   Disk (KB)            :        3  1048576   1048576 \n"
     "\t   Memory (MB)          :        6      100       128 \n"
     "\t   TimeExecute (s)      :        0                    \n"
     "\t   TimeSlotBusy (s)     :        1                    \n"
     "...\n"},
    {EVENT_TERMINATED, RAN "LastRemoteWallClockTime=101;ExitCode=3;RemoteUserCpu=140.5;RemoteSysCpu=9.5;"
                       "CumulativeRemoteUserCpu=90061.0;CumulativeRemoteSysCpu=61.0;RequestDisk=5000000000",
     "005" STAMP "Job terminated.\n"
     "\t(1) Normal termination (return value 3)\n"
     "\t\tUsr 0 00:02:20, Sys 0 00:00:09  -  Run Remote Usage\n" NO_LOCAL("Run")
     "\t\tUsr 1 01:01:01, Sys 0 00:01:01  -  Total Remote Usage\n" NO_LOCAL("Total") NO_BYTES("Run") NO_BYTES("Total")
     "\tPartitionable Resources :    Usage    Request Allocated \n"
     "\t   Cpus                 :     1.50          2         2 \n"
     "\t   Disk (KB)            :     3    5000000000   1048576 \n"
     "\t   Memory (MB)          :     6           100       128 \n"
     "\t   TimeExecute (s)      :   100                         \n"
     "\t   TimeSlotBusy (s)     :   101                         \n"
     "...\n"},
    /* clang-format on */
};

static void test_records(void)
{
    for (size_t i = 0; i < G_N_ELEMENTS(records); i++) {
        g_autoptr(Ad) job = make_job(records[i].attributes);
        g_autofree char *text = format(records[i].event, job, "h");
        g_assert_cmpstr(text, ==, records[i].expected);
    }
}

static void test_signals(void)
{
    g_autoptr(Ad) job = make_job("ExitBySignal=true;ExitSignal=11;Iwd=\"/data\"");
    g_autofree char *plain = format(EVENT_TERMINATED, job, NULL);

    ad_set_bool(job, ATTR(JobCoreDumped), true);
    g_autofree char *dumped = format(EVENT_TERMINATED, job, NULL);
    g_assert_nonnull(strstr(plain, ".\n\t(0) Abnormal termination (signal 11)\n\t(0) No core file\n\t\tUsr"));
    g_assert_nonnull(strstr(dumped, ".\n\t(0) Abnormal termination (signal 11)\n\t(1) Corefile in: /data\n\t\tUsr"));
}

static guint count_lines(JobEvent event, const char *text)
{
    const Name written_by_users[] = {ATTR(SubmitEventNotes), ATTR(RemoteHost), ATTR(VacateReason), ATTR(Iwd),
                                     ATTR(RemoveReason),     ATTR(HoldReason), ATTR(ReleaseReason)};
    g_autoptr(Ad) job = make_job("ExitBySignal=true;JobCoreDumped=true");

    for (size_t i = 0; i < G_N_ELEMENTS(written_by_users); i++)
        ad_set_string(job, written_by_users[i], text);
    g_autofree char *record = format(event, job, text);
    g_auto(GStrv) lines = g_strsplit_set(record, "\r\n", -1);
    g_assert_true(strstr(record, "\n...\n") == record + strlen(record) - strlen("\n...\n"));
    return g_strv_length(lines);
}

static void test_text_forges_nothing(void)
{
    static const char *const attempts[] = {"...", "x\n...\n005 (001.000.000) 2030-01-02 03:04:05 Job terminated.",
                                           "\r..."};

    for (size_t i = 0; i < G_N_ELEMENTS(records); i++) {
        for (size_t j = 0; j < G_N_ELEMENTS(attempts); j++)
            g_assert_cmpuint(count_lines(records[i].event, attempts[j]), ==, count_lines(records[i].event, "plain"));
    }
}

static void test_printable(void)
{
    static const struct {
        const char *text;
        size_t limit;
        const char *expected;
    } cases[] = {
        {"a\tb\x1b[2J\x7f", 99, "a b [2J "},
        {"ñandú \xc2\x9b \xe2\x80\xa8.", 99, "ñandú    ."},
        {"ñandú", 2, "ña"},
        {"\x9b\xff\xe2\x80", 99, "????"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GString) out = g_string_new(NULL);
        g_assert_cmpint(printable_append(out, cases[i].text, cases[i].limit), ==, g_utf8_strlen(cases[i].expected, -1));
        g_assert_cmpstr(out->str, ==, cases[i].expected);
    }
}

int main(int argc, char **argv)
{
    g_setenv("TZ", "UTC", TRUE);
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/format/records", test_records);
    g_test_add_func("/format/signals", test_signals);
    g_test_add_func("/format/text-forges-nothing", test_text_forges_nothing);
    g_test_add_func("/format/printable", test_printable);
    return g_test_run();
}
