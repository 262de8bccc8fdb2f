#include "eventlog/reader.h"
#include "base/byte_order_mark.h"
#include "base/fd.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

enum { CHUNK = 64 * 1024, RECORD_LIMIT_MIB = 16 };

/* A write from another host of a network file system raises no event here. */
static const double recheck_seconds = 1;

typedef struct {
    const char *first_line; /* NULL for the text form, whose records begin with a header */
    const char *last_line;
    const char *before_name; /* what surrounds the name of a field that is a number */
    const char *after_name;
} Form;

static const Form text_form = {.last_line = "..."};
static const Form xml_form = {"<c>", "</c>", "<a n=\"", "\"><i>"};
static const Form json_form = {"{", "}", "\"", "\":"};

struct EventlogReader {
    char *path;
    Fd file;
    Fd changes;    /* inotify */
    bool watching; /* whether `changes` has been told of this file */
    off_t offset;
    GString *input; /* bytes read and, from `used` on, not yet taken as lines */
    size_t used;
    const Form *form; /* of the record being gathered; NULL between records */
    GString *record;
};

static bool open_file(EventlogReader *reader, GError **error)
{
    fd_close(&reader->file);
    reader->file = open(reader->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    reader->watching = false;
    reader->offset = 0;
    reader->used = reader->input->len;
    reader->form = NULL;
    return reader->file >= 0 || fail_errno(error, "cannot open the log %s", reader->path);
}

EventlogReader *eventlog_reader_open(const char *path, GError **error)
{
    g_autoptr(EventlogReader) reader = g_new(EventlogReader, 1);

    *reader = (EventlogReader){
        .path = g_strdup(path), .file = -1, .changes = -1, .input = g_string_new(NULL), .record = g_string_new(NULL)};
    return open_file(reader, error) ? g_steal_pointer(&reader) : NULL;
}

void eventlog_reader_free(EventlogReader *reader)
{
    fd_close(&reader->file);
    fd_close(&reader->changes);
    g_string_free(reader->input, TRUE);
    g_string_free(reader->record, TRUE);
    g_free(reader->path);
    g_free(reader);
}

/* Reads a number and the mark that must follow it. */
static bool take_number(const char **text, const char *mark, int *number)
{
    char *rest;
    gint64 value = g_ascii_strtoll(*text, &rest, 10);

    if (rest == *text || value < INT_MIN || value > INT_MAX || strncmp(rest, mark, strlen(mark)) != 0)
        return false;
    *number = (int)value;
    *text = rest + strlen(mark);
    return true;
}

/* "005 (012.000.000) " */
static bool parse_header(const char *line, EventlogRecord *record)
{
    return g_ascii_isdigit(*line) && take_number(&line, " (", &record->event) &&
           take_number(&line, ".", &record->id.cluster) && take_number(&line, ".", &record->id.proc) &&
           take_number(&line, ") ", &record->subproc);
}

/* Both forms escape a string's brackets or quotes, so a user's text cannot pass for a field. */
static bool parse_field(const Form *form, const char *text, const char *name, int *number)
{
    g_autofree char *label = g_strconcat(form->before_name, name, form->after_name, NULL);
    const char *found = strstr(text, label);

    if (!found)
        return false;
    found += strlen(label);
    return take_number(&found, "", number);
}

static bool parse_record(const Form *form, const char *text, EventlogRecord *record)
{
    *record = (EventlogRecord){.id.proc = WHOLE_CLUSTER, .text = text};
    if (form == &text_form)
        return parse_header(text, record);
    parse_field(form, text, "Proc", &record->id.proc);
    parse_field(form, text, "Subproc", &record->subproc);
    return parse_field(form, text, "EventTypeNumber", &record->event) &&
           parse_field(form, text, "Cluster", &record->id.cluster);
}

/* Whether the line is the mark, give or take blanks after it. */
static bool line_is(const char *line, const char *mark)
{
    size_t length = strlen(mark);

    return strncmp(line, mark, length) == 0 && !line[length + strspn(line + length, " \t\r")];
}

static const Form *form_begun_by(const char *line)
{
    if (parse_header(line, &(EventlogRecord){0}))
        return &text_form;
    if (line_is(line, xml_form.first_line))
        return &xml_form;
    return line_is(line, json_form.first_line) ? &json_form : NULL;
}

/* Returns whether the line completes a record. One that begins a record drops what a crash left of the last. */
static bool take_line(EventlogReader *reader, const char *line, EventlogRecord *record)
{
    line = skip_byte_order_mark(line);

    const Form *begun = form_begun_by(line);
    size_t length = strlen(line);

    if (begun) {
        reader->form = begun;
        g_string_truncate(reader->record, 0);
    }
    if (!reader->form)
        return false;
    g_string_append_len(reader->record, line, length - (length && line[length - 1] == '\r'));
    g_string_append_c(reader->record, '\n');
    if (!line_is(line, reader->form->last_line))
        return false;
    return parse_record(g_steal_pointer(&reader->form), reader->record->str, record);
}

/* The next whole line, or NULL. The last line of a record is whole even without its newline. */
static const char *next_line(EventlogReader *reader)
{
    char *line = reader->input->str + reader->used;
    char *end = memchr(line, '\n', reader->input->len - reader->used);

    if (end) {
        *end = '\0';
        reader->used = end + 1 - reader->input->str;
        return line;
    }
    if (!reader->form || !line_is(line, reader->form->last_line))
        return NULL;
    reader->used = reader->input->len;
    return line;
}

/* While the name leads nowhere the old file is kept: the log's next event will create a new one. */
static bool was_replaced(const EventlogReader *reader)
{
    struct stat named;
    struct stat held;

    if (stat(reader->path, &named) < 0 || !S_ISREG(named.st_mode))
        return false;
    return fstat(reader->file, &held) < 0 || named.st_ino != held.st_ino || named.st_dev != held.st_dev ||
           held.st_size < reader->offset;
}

/* Returns how many bytes it has added to the input, or -1 with errno set. */
static ssize_t read_chunk(EventlogReader *reader)
{
    size_t kept = reader->input->len;

    g_string_set_size(reader->input, kept + CHUNK);
    ssize_t count = TEMP_FAILURE_RETRY(read(reader->file, reader->input->str + kept, CHUNK));
    g_string_truncate(reader->input, kept + MAX(count, 0));
    reader->offset += MAX(count, 0);
    return count < 0 && (errno == EAGAIN || errno == ESTALE) ? 0 : count;
}

/* False at the end of the file or on error. */
static bool read_more(EventlogReader *reader, GError **error)
{
    size_t kept = g_string_erase(reader->input, 0, reader->used)->len;

    reader->used = 0;
    if (kept + (reader->form ? reader->record->len : 0) > RECORD_LIMIT_MIB << 20)
        return fail(error, "%s has a line or record of more than %d MiB; name a job event log", reader->path,
                    RECORD_LIMIT_MIB);

    ssize_t count = read_chunk(reader);
    if (count == 0 && was_replaced(reader)) {
        count = read_chunk(reader); /* the old file may have got its last records since the read above */
        if (count == 0)
            return open_file(reader, error);
    }
    return count < 0 ? fail_errno(error, "cannot read the log %s", reader->path) : count > 0;
}

bool eventlog_reader_next(EventlogReader *reader, EventlogRecord *record, GError **error)
{
    do {
        for (const char *line; (line = next_line(reader));) {
            if (take_line(reader, line, record))
                return true;
        }
    } while (read_more(reader, error));
    return false;
}

/* If the user has run out of inotify's instances or watches, the timer alone wakes the reader. */
static void start_watching(EventlogReader *reader)
{
    if (reader->changes < 0)
        reader->changes = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
    if (reader->changes >= 0)
        inotify_add_watch(reader->changes, reader->path, IN_MODIFY | IN_ATTRIB | IN_MOVE_SELF);
    reader->watching = true;
}

void eventlog_reader_wait(EventlogReader *reader, double seconds)
{
    struct pollfd changes = {.fd = reader->changes, .events = POLLIN};
    char events[4096];

    if (!reader->watching) {
        start_watching(reader); /* the log may have grown just before, so the caller looks again first */
        return;
    }
    if (poll(&changes, 1, (int)ceil(1000 * CLAMP(seconds, 0, recheck_seconds))) <= 0)
        return;
    while (read(reader->changes, events, sizeof events) > 0)
        continue;
}

char *eventlog_record_host(const EventlogRecord *record)
{
    g_autoptr(GRegex) pattern =
        g_regex_new("(?| on host: (.*)|ExecuteHost\"><s>(.*)</s>|ExecuteHost\": *\"(.*)\")", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;

    if (!g_regex_match(pattern, record->text, 0, &match))
        return g_strdup("");
    g_autofree char *written = g_match_info_fetch(match, 1);
    GString *host = g_string_new(written);
    g_string_replace(host, "&lt;", "<", 0);
    g_string_replace(host, "&gt;", ">", 0);
    g_string_replace(host, "&amp;", "&", 0);
    return g_string_free(host, FALSE);
}
