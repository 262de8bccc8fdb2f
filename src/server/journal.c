#include "server/journal.h"
#include "base/log.h"
#include "base/mailbox.h"

#include <unistd.h>

typedef struct {
    Batch *batch;
    GArray *effects;
} Commit;

struct Journal {
    Store *store;
    GThreadPool *writer;
    Mailbox *written;
    Commit *open;
    Commit *writing; /* NULL while the writer is free */
    int64_t commits;
};

static Commit *commit_new(void)
{
    Commit *commit = g_new(Commit, 1);

    *commit = (Commit){batch_new(), effects_new()};
    return commit;
}

static void commit_free(Commit *commit)
{
    batch_free(commit->batch);
    g_array_unref(commit->effects);
    g_free(commit);
}

/* On the writer's thread. */
static void write_commit(void *item, void *data)
{
    Commit *commit = item;
    Journal *journal = data;
    GError *error = NULL;

    if (!store_commit(journal->store, commit->batch, &error)) {
        log_write("error: ", "%s; nothing acknowledged is lost, so mend that and start the server again",
                  error->message);
        _exit(EXIT_FAILURE);
    }
    mailbox_post(journal->written, commit);
}

static void on_written(void *item, void *data)
{
    Commit *commit = item;
    Journal *journal = data;

    effects_run(commit->effects);
    g_clear_pointer(&journal->writing, commit_free);
}

Journal *journal_new(struct event_base *loop, Store *store)
{
    Journal *journal = g_new(Journal, 1);

    *journal = (Journal){
        .store = store,
        .writer = g_thread_pool_new(write_commit, journal, 1, TRUE, NULL),
        .written = mailbox_new(loop, on_written, journal),
        .open = commit_new(),
    };
    return journal;
}

void journal_free(Journal *journal)
{
    g_thread_pool_free(journal->writer, FALSE, TRUE);
    mailbox_free(journal->written);
    commit_free(journal->open);
    g_clear_pointer(&journal->writing, commit_free);
    g_free(journal);
}

Batch *journal_batch(Journal *journal)
{
    return journal->open->batch;
}

void journal_after(Journal *journal, Effect effect)
{
    Commit *last = batch_is_empty(journal->open->batch) ? journal->writing : journal->open;

    effects_add_or_run(last ? last->effects : NULL, effect);
}

void journal_after_batch(Journal *journal, Effect effect)
{
    effects_add_or_run(journal->open->effects, effect);
}

bool journal_is_ready(const Journal *journal)
{
    return !journal->writing;
}

void journal_commit(Journal *journal)
{
    g_assert(journal_is_ready(journal));
    if (batch_is_empty(journal->open->batch))
        return;
    journal->writing = journal->open;
    journal->commits++;
    journal->open = commit_new();
    g_thread_pool_push(journal->writer, journal->writing, NULL);
}

int64_t journal_commit_count(const Journal *journal)
{
    return journal->commits;
}
