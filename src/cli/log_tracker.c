#include "cli/log_tracker.h"
#include "base/clock.h"
#include "base/int_key.h"
#include "base/printable.h"
#include "eventlog/reader.h"
#include "job/event.h"

#include <stdio.h>

enum { EVENT_SHADOW_EXCEPTION = 7 }; /* only HTCondor writes it */

static void logged_cluster_free(void *item)
{
    g_hash_table_unref(((LoggedCluster *)item)->states);
    g_free(item);
}

static void reader_free(void *reader)
{
    if (reader)
        eventlog_reader_free(reader);
}

LogTracker log_tracker_new(void)
{
    return (LogTracker){g_hash_table_new_full(g_str_hash, g_str_equal, NULL, reader_free),
                        g_tree_new_full(int_key_compare, NULL, NULL, logged_cluster_free),
                        .wanted = g_hash_table_new(NULL, NULL)};
}

void log_tracker_clear(LogTracker *tracker)
{
    g_hash_table_unref(tracker->readers);
    g_tree_unref(tracker->clusters);
    g_hash_table_unref(tracker->wanted);
}

/* The message has a path in it, which is a user's text. */
static void complain(const char *severity, const GError *error)
{
    g_autoptr(GString) line = g_string_new(NULL);

    printable_append(line, error->message, SIZE_MAX);
    fprintf(stderr, "%s: %s\n", severity, line->str);
}

void log_tracker_add(LogTracker *tracker, const char *path, bool may_come_later)
{
    g_autoptr(GError) error = NULL;

    if (g_hash_table_contains(tracker->readers, path))
        return;
    g_hash_table_insert(tracker->readers, (char *)g_intern_string(path), eventlog_reader_open(path, &error));
    if (error && !may_come_later)
        complain("WARNING", error);
}

int64_t logged_count_active(const int64_t counts[LOGGED_STATES])
{
    return counts[LOGGED_HELD] + counts[LOGGED_SUSPENDED] + counts[LOGGED_IDLE] + counts[LOGGED_RUNNING];
}

/* LOGGED_STATES for an event that changes nothing. As in HTCondor, a job that is continued counts as idle. */
static LoggedState state_after(int event)
{
    switch (event) {
    case EVENT_SUBMIT:
    case EVENT_EVICTED:
    case EVENT_SHADOW_EXCEPTION:
    case EVENT_UNSUSPENDED:
    case EVENT_RELEASED:
    case EVENT_RECONNECT_FAILED:
        return LOGGED_IDLE;
    case EVENT_EXECUTE:
        return LOGGED_RUNNING;
    case EVENT_TERMINATED:
        return LOGGED_DONE;
    case EVENT_ABORTED:
        return LOGGED_REMOVED;
    case EVENT_SUSPENDED:
        return LOGGED_SUSPENDED;
    case EVENT_HELD:
        return LOGGED_HELD;
    default:
        return LOGGED_STATES;
    }
}

/* The present, for a record whose date has no year. */
static double time_of(const EventlogRecord *record)
{
    g_autoptr(GRegex) pattern = g_regex_new("\\d{4}-\\d\\d-\\d\\d[ T][\\d:.]+Z?", G_REGEX_RAW, 0, NULL);
    g_autoptr(GTimeZone) zone = g_time_zone_new_local();
    g_autoptr(GMatchInfo) match = NULL;
    g_autofree char *text = g_regex_match(pattern, record->text, 0, &match) ? g_match_info_fetch(match, 0) : NULL;
    g_autoptr(GDateTime) time = text ? g_date_time_new_from_iso8601(text, zone) : NULL;

    return time ? (double)g_date_time_to_unix(time) : clock_wall();
}

static LoggedCluster *find_cluster(LogTracker *tracker, int id, const char *log)
{
    LoggedCluster *cluster = g_tree_lookup(tracker->clusters, GINT_TO_POINTER(id));

    if (cluster)
        return cluster;
    cluster = g_memdup2(&(LoggedCluster){id, log, .states = g_hash_table_new(NULL, NULL)}, sizeof *cluster);
    g_tree_insert(tracker->clusters, GINT_TO_POINTER(id), cluster);
    return cluster;
}

static bool is_wanted(const LogTracker *tracker, int cluster)
{
    return cluster >= tracker->least_cluster &&
           (!g_hash_table_size(tracker->wanted) || g_hash_table_contains(tracker->wanted, GINT_TO_POINTER(cluster)));
}

static void note_record(LogTracker *tracker, const char *log, const EventlogRecord *record)
{
    LoggedState state = state_after(record->event);
    void *before;

    if (state == LOGGED_STATES || !is_wanted(tracker, record->id.cluster))
        return;

    LoggedCluster *cluster = find_cluster(tracker, record->id.cluster, log);
    if (g_hash_table_lookup_extended(cluster->states, GINT_TO_POINTER(record->id.proc), NULL, &before))
        cluster->counts[GPOINTER_TO_INT(before)]--;
    g_hash_table_insert(cluster->states, GINT_TO_POINTER(record->id.proc), GINT_TO_POINTER(state));
    cluster->counts[state]++;
    if (!logged_count_active(cluster->counts))
        cluster->ended = tracker->dates_ends_when_read ? clock_wall() : time_of(record);
}

static bool read_log(LogTracker *tracker, const char *log, EventlogReader *reader)
{
    g_autoptr(GError) error = NULL;

    for (EventlogRecord record; eventlog_reader_next(reader, &record, &error);)
        note_record(tracker, log, &record);
    if (error)
        complain("ERROR", error);
    return !error;
}

void log_tracker_read(LogTracker *tracker)
{
    GHashTableIter logs;
    void *path, *reader;

    for (g_hash_table_iter_init(&logs, tracker->readers); g_hash_table_iter_next(&logs, &path, &reader);) {
        if (!reader) {
            reader = eventlog_reader_open(path, NULL);
            g_hash_table_iter_replace(&logs, reader);
        }
        if (reader && !read_log(tracker, path, reader))
            g_hash_table_iter_remove(&logs);
    }
}
