/* An event log in any of its forms. Each record that the reader gives must read the same when it stands alone. */
#include "cell.h"
#include "eventlog/reader.h"

static void check_alone(const EventlogRecord *record)
{
    EventlogRecord again;

    cell_write("record", record->text, strlen(record->text));

    g_autoptr(EventlogReader) reader = eventlog_reader_open("record", NULL);
    g_assert_true(eventlog_reader_next(reader, &again, NULL));
    g_assert_cmpint(again.event, ==, record->event);
    g_assert_cmpint(job_id_compare(again.id, record->id), ==, 0);
}

void fuzz(const char *bytes, size_t length)
{
    GError *error = NULL;

    cell_write("log", bytes, length);

    g_autoptr(EventlogReader) reader = eventlog_reader_open("log", NULL);
    for (EventlogRecord record; eventlog_reader_next(reader, &record, &error);) {
        g_free(eventlog_record_host(&record));
        check_alone(&record);
    }
    g_assert_no_error(error);
}
