#include "server/journal.h"
#include "store/load.h"

static Store *onlooker; /* a second connection, which sees only what is committed */

static void note_what_is_stored(void *label, void *notes)
{
    g_autoptr(GError) error = NULL;
    int64_t value = 0;

    g_assert_true(store_load_counter(onlooker, "n", &value, &error));
    g_string_append_printf(notes, "%s%d ", (const char *)label, (int)value);
}

static void expect(Journal *journal, const char *label, GString *notes)
{
    journal_after(journal, (Effect){note_what_is_stored, (void *)label, notes});
}

static void finish_commit(struct event_base *loop, Journal *journal)
{
    while (!journal_is_ready(journal))
        event_base_loop(loop, EVLOOP_ONCE);
}

static void test_effects_wait_for_the_commit_that_covers_them(void)
{
    g_autofree char *path = g_build_filename(g_get_user_data_dir(), "store.db", NULL);
    g_mkdir_with_parents(g_get_user_data_dir(), 0700);
    g_autoptr(GError) error = NULL;
    g_autoptr(Store) store = store_open(path, &error);
    g_autoptr(GString) notes = g_string_new(NULL);
    struct event_base *loop = event_base_new();
    Journal *journal = journal_new(loop, store);

    onlooker = store_open(path, &error);
    expect(journal, "clean", notes);
    batch_set_counter(journal_batch(journal), "n", 1);
    expect(journal, "open", notes);
    journal_commit(journal);
    expect(journal, "writing", notes);
    batch_set_counter(journal_batch(journal), "n", 2);
    expect(journal, "next", notes);
    g_assert_cmpstr(notes->str, ==, "clean0 ");

    finish_commit(loop, journal);
    g_assert_cmpstr(notes->str, ==, "clean0 open1 writing1 ");
    journal_commit(journal);
    finish_commit(loop, journal);
    g_assert_cmpstr(notes->str, ==, "clean0 open1 writing1 next2 ");

    store_free(onlooker);
    journal_free(journal);
    event_base_free(loop);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, G_TEST_OPTION_ISOLATE_DIRS, NULL);
    g_test_add_func("/journal/effects-wait-for-their-commit", test_effects_wait_for_the_commit_that_covers_them);
    return g_test_run();
}
