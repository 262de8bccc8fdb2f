#include "outcome.h"
#include "classad/print.h"
#include "job/attr.h"

#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static char *folder;

static int remove_entry(const char *path, G_GNUC_UNUSED const struct stat *status, G_GNUC_UNUSED int type,
                        G_GNUC_UNUSED struct FTW *place)
{
    return remove(path);
}

int outcome_run_tests(void)
{
    g_autofree char *made = g_dir_make_tmp("kuntur-submit-XXXXXX", NULL);

    g_assert_no_errno(chdir(made));
    folder = getcwd(NULL, 0);
    outcome_write("run", "#!/bin/sh\n");
    g_assert_no_errno(chmod("run", 0755));

    int status = g_test_run();
    g_assert_no_errno(nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS));
    free(folder);
    return status;
}

void outcome_write(const char *path, const char *text)
{
    g_autofree char *parent = g_path_get_dirname(path);

    g_assert_no_errno(g_mkdir_with_parents(parent, 0755));
    remove(path); /* replacing a file would wait for the disk */
    g_assert_true(g_file_set_contents(path, text, -1, NULL));
}

static bool begin(void *data, int *cluster, G_GNUC_UNUSED GError **error)
{
    Outcome *outcome = data;

    g_assert_false(outcome->begun);
    outcome->begun = true;
    *cluster = 7;
    return true;
}

static bool add(void *data, const Ad *job, G_GNUC_UNUSED GError **error)
{
    g_ptr_array_add(((Outcome *)data)->jobs, ad_ref(job));
    return true;
}

Outcome *outcome_new(const char *description, const char *configuration)
{
    Outcome *outcome = g_new0(Outcome, 1);
    g_autoptr(Config) config = config_from_text(READER_SUBMIT, configuration ? configuration : "", &outcome->error);
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    SubmitOptions options = {.path = "job.sub", .preset = (const char *[]){"executable = run", NULL}};

    g_assert_no_error(outcome->error);
    outcome_write(options.path, description);
    outcome->jobs = g_ptr_array_new_with_free_func((GDestroyNotify)ad_unref);

    bool submitted = submit_jobs(&options, config, &(JobSink){begin, add, outcome}, warnings, &outcome->error);
    g_assert_true(submitted == !outcome->error);
    g_ptr_array_add(warnings, NULL);
    outcome->warnings = g_strjoinv("\n", (GStrv)warnings->pdata);
    return outcome;
}

void outcome_free(Outcome *outcome)
{
    g_ptr_array_unref(outcome->jobs);
    g_free(outcome->warnings);
    g_clear_error(&outcome->error);
    g_free(outcome);
}

static void show_jobs(GString *text, const GPtrArray *jobs, const char *attributes)
{
    g_auto(GStrv) names = g_strsplit(attributes, " ", -1);

    for (guint i = 0; i < jobs->len; i++) {
        for (char **name = names; *name; name++) {
            const Expr *expr = ad_lookup(jobs->pdata[i], name_intern(*name));
            g_string_append(text, name != names ? " " : i ? " | " : "");
            if (expr)
                expr_print(text, expr, SYNTAX_OLD);
            else
                g_string_append(text, "undefined");
        }
    }
}

void outcome_check(const Case *cases)
{
    for (; cases->description; cases++) {
        g_autoptr(Outcome) outcome = outcome_new(cases->description, cases->configuration);
        g_autoptr(GString) text = g_string_new(outcome->error ? outcome->error->message : NULL);
        if (!outcome->error)
            show_jobs(text, outcome->jobs, cases->attributes ? cases->attributes : "ProcId");
        g_string_replace(text, folder, "@", 0);
        if (cases->attributes ? !g_str_equal(text->str, cases->expected)
                              : !g_str_has_prefix(text->str, cases->expected))
            g_error("%s\ngave     %s\nexpected %s", cases->description, text->str, cases->expected);
    }
}

static char *show_whole_jobs(const char *description)
{
    g_autoptr(Outcome) outcome = outcome_new(description, NULL);
    GString *text = g_string_new(NULL);

    g_assert_no_error(outcome->error);
    for (guint i = 0; i < outcome->jobs->len; i++) {
        g_autoptr(Ad) whole = ad_flatten(outcome->jobs->pdata[i]);
        ad_remove(whole, ATTR(QDate));
        ad_remove(whole, ATTR(EnteredCurrentStatus));
        ad_print_long(text, whole);
    }
    return g_string_free(text, FALSE);
}

void outcome_check_same(const char *description, const char *other)
{
    g_autofree char *jobs = show_whole_jobs(description);
    g_autofree char *other_jobs = show_whole_jobs(other);

    g_assert_cmpstr(jobs, ==, other_jobs);
}
