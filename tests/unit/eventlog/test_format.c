#include "base/printable.h"
#include "eventlog/format.h"
#include "job/attr.h"

#include <jansson.h>

#define STAMP " (042.1234.000) 1970-01-02 01:01:01 "
#define NO_TIME "Usr 0 00:00:00, Sys 0 00:00:00"
#define NO_LOCAL(span) "\t\t" NO_TIME "  -  " span " Local Usage\n"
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

static char *format_as(EventlogStyle style, JobEvent event, const Ad *job, const char *host)
{
    GString *out = g_string_new(NULL);

    eventlog_record(out, style, event, job, host, 90061.25);
    return g_string_free(out, FALSE);
}

static char *format(JobEvent event, const Ad *job, const char *host)
{
    return format_as((EventlogStyle){0}, event, job, host);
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
    {EVENT_SUBMIT, "SubmitEventNotes=\"a\";SubmitEventUserNotes=\"b\"",
     "000" STAMP "Job submitted from host: <h>\n    a\n    b\n...\n"},
    {EVENT_IMAGE_SIZE, "ImageSize=9000;ResidentSetSize=2048;MemoryUsage=ResidentSetSize/1024",
     "006" STAMP "Image size of job updated: 9000\n\t2  -  MemoryUsage of job (MB)\n"
     "\t2048  -  ResidentSetSize of job (KB)\n...\n"},
    {EVENT_SUSPENDED, "NumPids=2",
     "010" STAMP "Job was suspended.\n\tNumber of processes actually suspended: 2\n...\n"},
    {EVENT_UNSUSPENDED, "", "011" STAMP "Job was unsuspended.\n...\n"},
    {EVENT_DISCONNECTED, "RemoteHost=\"s@h\"",
     "022" STAMP "Job disconnected, attempting to reconnect\n    The server has lost its connection to the worker\n"
     "    Trying to reconnect to s@h <h>\n...\n"},
    {EVENT_RECONNECTED, "RemoteHost=\"s@h\"",
     "023" STAMP "Job reconnected to s@h\n    startd address: <h>\n    starter address: <h>\n...\n"},
    {EVENT_RECONNECT_FAILED, "LastRemoteHost=\"s@h\";VacateReason=\"why\"",
     "024" STAMP "Job reconnection failed\n    why\n    Can not reconnect to s@h, rescheduling job\n...\n"},
    /* clang-format off */
    {EVENT_EVICTED, RAN "TerminatedAndRequeued=true;ExitCode=3;VacateReason=\"why\";VacateReasonCode=1000;"
                    "BytesSent=90.0;BytesRecvd=70.0;LastRunBytesSent=9.0;LastRunBytesRecvd=7.0",
     "004" STAMP "Job was evicted.\n"
     "\t(0) Job terminated and was requeued\n"
     "\t\tUsr 0 00:00:00, Sys 0 00:00:00  -  Run Remote Usage\n" NO_LOCAL("Run")
     "\t9  -  Run Bytes Sent By Job\n"
     "\t7  -  Run Bytes Received By Job\n"
     "\t(1) Normal termination (return value 3)\n"
     "\twhy\n"
     "...\n"},
    {EVENT_EVICTED, RAN "GPUsProvisioned=2;RequestGPUs=2;AssignedGPUs=\"a,b\";BoardsProvisioned=0",
     "004" STAMP "Job was evicted.\n"
     "\t(0) CPU times\n"
     "\t\tUsr 0 00:00:00, Sys 0 00:00:00  -  Run Remote Usage\n" NO_LOCAL("Run") NO_BYTES("Run")
     "\tPartitionable Resources :    Usage  Request Allocated Assigned\n"
     "\t   Cpus                 :                 2         2 \n"
     "\t   Boards               :                           0 \n"
     "\t   Disk (KB)            :        3  1048576   1048576 \n"
     "\t   GPUs                 :                 2         2 \"a,b\"\n"
     "\t   Memory (MB)          :        6      100       128 \n"
     "\t   TimeExecute (s)      :                             \n"
     "\t   TimeSlotBusy (s)     :                             \n"
     "...\n"},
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

static void test_json(void)
{
    static const struct {
        JobEvent event;
        const char *attributes;
        const char *details; /* with ' for " */
    } cases[] = {
        {EVENT_SUBMIT, "SubmitEventUserNotes=\"a\\nb\"", "'MyType':'SubmitEvent','SubmitHost':'<h>','UserNotes':'a b'"},
        {EVENT_EXECUTE, RAN "RemoteHost=\"s@h\";GPUsProvisioned=1",
         "'MyType':'ExecuteEvent','ExecuteHost':'<h>','SlotName':'s@h',"
         "'ExecuteProps':{'Cpus':2,'Disk':1048576,'GPUs':1,'Memory':128}"},
        {EVENT_EVICTED, "VacateReason=\"why\";VacateReasonCode=1022;BytesSent=5.0",
         "'MyType':'JobEvictedEvent','Reason':'why','ReasonCode':1022,'Checkpointed':false,'SentBytes':5.0,"
         "'ReceivedBytes':0.0,'TerminatedNormally':false,'TerminatedAndRequeued':false,"
         "'RunLocalUsage':'" NO_TIME "','RunRemoteUsage':'" NO_TIME "'"},
        {EVENT_TERMINATED,
         "ExitBySignal=true;ExitSignal=9;GPUsProvisioned=1;RequestGPUs=1;AssignedGPUs=\"g\";DiskUsage=3",
         "'MyType':'JobTerminatedEvent','TerminatedNormally':false,'TerminatedBySignal':9,'GPUs':1,'RequestGPUs':1,"
         "'AssignedGPUs':'g','DiskUsage':3,'SentBytes':0.0,'ReceivedBytes':0.0,'TotalSentBytes':0.0,"
         "'TotalReceivedBytes':0.0,'RunLocalUsage':'" NO_TIME "','RunRemoteUsage':'" NO_TIME "',"
         "'TotalLocalUsage':'" NO_TIME "','TotalRemoteUsage':'" NO_TIME "'"},
        {EVENT_HELD, "HoldReason=\"why\";HoldReasonCode=1",
         "'MyType':'JobHeldEvent','HoldReason':'why','HoldReasonCode':1,'HoldReasonSubCode':0"},
        {EVENT_SUSPENDED, "NumPids=2", "'MyType':'JobSuspendedEvent','NumberOfPIDs':2"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Ad) job = make_job(cases[i].attributes);
        g_autofree char *text = format_as((EventlogStyle){.syntax = EVENTLOG_JSON}, cases[i].event, job, "h");
        g_autofree char *wanted =
            g_strdup_printf("{'Cluster':42,'Proc':1234,'Subproc':0,'EventTime':'1970-01-02T01:01:01',"
                            "'EventTypeNumber':%d,%s}",
                            (int)cases[i].event, cases[i].details);
        json_auto_t *actual = json_loads(text, 0, NULL);
        json_auto_t *expected = json_loads(g_strdelimit(wanted, "'", '"'), 0, NULL);
        g_test_message("%s", text);
        g_assert_true(json_equal(actual, expected));
    }
}

static void test_xml(void)
{
    g_autoptr(Ad) job = make_job("RemoveReason=\"</c> & \\\"\"");
    g_autofree char *text = format_as((EventlogStyle){.syntax = EVENTLOG_XML}, EVENT_ABORTED, job, NULL);

    g_assert_cmpstr(text, ==,
                    "<c>\n"
                    "    <a n=\"Cluster\"><i>42</i></a>\n"
                    "    <a n=\"EventTime\"><s>1970-01-02T01:01:01</s></a>\n"
                    "    <a n=\"EventTypeNumber\"><i>9</i></a>\n"
                    "    <a n=\"MyType\"><s>JobAbortedEvent</s></a>\n"
                    "    <a n=\"Proc\"><i>1234</i></a>\n"
                    "    <a n=\"Reason\"><s>&lt;/c&gt; &amp; \"</s></a>\n"
                    "    <a n=\"Subproc\"><i>0</i></a>\n"
                    "</c>\n");
}

static void test_styles(void)
{
    static const struct {
        const char *options;
        const char *stamp; /* NULL if they are refused */
    } cases[] = {
        {"", "1970-01-02 01:01:01"},
        {"utc,Sub_Second", "1970-01-02 01:01:01.250Z"},
        {"UTC,LEGACY", "01/02 01:01:01"},
        {"LEGACY,ISO_DATE", "1970-01-02 01:01:01"},
        {"!ISO_DATE,UTC", "01/02 01:01:01Z"},
        {"XML,LEGACY", "1970-01-02T01:01:01"},
        {"XML,JSON,!JSON", "1970-01-02 01:01:01"},
        {"JSON,YAML", NULL},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(GStrv) options = g_strsplit(cases[i].options, ",", -1);
        g_autoptr(GString) stamp = g_string_new(NULL);
        EventlogStyle style = {0};
        bool parsed = eventlog_style_parse((const char *const *)options, &style, NULL);
        eventlog_style_stamp(stamp, style, 90061.25);
        g_assert_cmpstr(parsed ? stamp->str : NULL, ==, cases[i].stamp);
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
    g_test_add_func("/format/json", test_json);
    g_test_add_func("/format/xml", test_xml);
    g_test_add_func("/format/styles", test_styles);
    g_test_add_func("/format/signals", test_signals);
    g_test_add_func("/format/text-forges-nothing", test_text_forges_nothing);
    g_test_add_func("/format/printable", test_printable);
    return g_test_run();
}
