#include "dag/dot.h"
#include "sample.h"

/* The first letter of a node's name says how far it has come. */
static DagMark mark_by_name(const DagNode *node, G_GNUC_UNUSED void *data)
{
    static const char letters[] = "wadf";

    return (DagMark){strchr(letters, node->name[0]) - letters, node->name[0] == 'f' ? 2 : 0};
}

static const DagProgress by_name = {mark_by_name, NULL};

static const char flow[] = "JOB d1 a\nJOB \"d \\\"2\" a\nJOB f1 a\nJOB f2 a\nJOB w a\nFINAL dF a\nSERVICE dS a\n"
                           "RETRY f1 5 UNLESS-EXIT 9\nPARENT d1 f1 CHILD w\nWEAK PARENT f1 f2 CHILD w\n";

static char *write_rescue(const char *settings)
{
    g_autoptr(Dag) dag = sample_dag(flow);
    g_autoptr(DagOptions) options = sample_options();
    g_autoptr(Config) config = sample_config(settings);
    g_autoptr(GError) error = NULL;
    char *path = rescue_write(dag, options, config, &by_name, false, &error);

    g_assert_no_error(error);
    return path;
}

static void test_round_trip(void)
{
    g_autofree char *path = write_rescue("DAGMAN_RESET_RETRIES_UPON_RESCUE = false");
    g_autofree char *text = sample_read(path);
    g_autoptr(Dag) dag = sample_dag(flow);

    g_assert_nonnull(strstr(text, "# Nodes that failed: 2\n#   f1,f2,<ENDLIST>\n"));
    g_assert_nonnull(strstr(text, "# 2 of 5 retries already performed; 3 remaining\nRETRY f1 3"));
    g_assert_true(rescue_read(dag, path, NULL));

    g_autofree char *found = sample_describe(dag);
    g_assert_cmpstr(
        found, ==,
        "d1(a done) d \"2(a done) f1(a retry=3 unless=9) f2(a done) w(a) dF(a final) dS(a service) d1,f1>w f1,f2~w");
    g_assert_cmpuint(dag->warnings->len, ==, 0);
}

static void test_edited_files(void)
{
    g_autoptr(Dag) dag = sample_dag("JOB A a");
    g_autoptr(GError) error = NULL;

    sample_write("old", "done gone\r\ndone A");
    g_assert_true(rescue_read(dag, "old", NULL));
    g_assert_true(dag_find(dag, "A")->done);
    g_assert_cmpstr(dag->warnings->pdata[0], ==, "old:1: the DAG no longer has a node named gone");

    sample_write("wrong", "\nJOB B b");
    g_assert_false(rescue_read(dag, "wrong", &error));
    g_assert_true(g_str_has_prefix(error->message, "wrong:2: a rescue file holds only DONE and RETRY"));
}

static void assert_written(const char *settings, const char *expected)
{
    g_autofree char *path = write_rescue(settings);

    g_assert_cmpstr(path, ==, expected);
}

static void assert_chosen(const DagOptions *options, const char *settings, const char *expected)
{
    g_autoptr(Config) config = sample_config(settings);
    g_autofree char *path = NULL;

    g_assert_true(rescue_choose(options, config, &path, NULL));
    g_assert_cmpstr(path, ==, expected);
}

static void test_numbering(void)
{
    g_autoptr(DagOptions) options = sample_options();

    assert_written("DAGMAN_MAX_RESCUE_NUM = 0", NULL);
    assert_chosen(options, "", NULL);
    assert_written("", "flow.dag.rescue001");
    sample_write("flow.dag.rescue004", "");
    assert_written("", "flow.dag.rescue005");
    assert_written("DAGMAN_MAX_RESCUE_NUM = 5", "flow.dag.rescue005");
    assert_chosen(options, "", "flow.dag.rescue005");
    assert_chosen(options, "DAGMAN_AUTO_RESCUE = false", NULL);
    options->auto_rescue = 1;
    assert_chosen(options, "DAGMAN_AUTO_RESCUE = false", "flow.dag.rescue005");
    options->rescue_from = 1;
    assert_chosen(options, "", "flow.dag.rescue001");
    g_assert_true(rescue_put_aside(options, 1, NULL));
    g_assert_true(g_file_test("flow.dag.rescue004.old", G_FILE_TEST_EXISTS));
    assert_written("", "flow.dag.rescue002");

    g_ptr_array_add(options->dag_files, (char *)"second.dag");
    g_autofree char *name = rescue_name(options, 12);
    g_assert_cmpstr(name, ==, "flow.dag_multi.rescue012");
}

static void test_save_points(void)
{
    g_autoptr(Dag) dag = sample_dag("JOB d a\nJOB a a\nSAVE_POINT_FILE a");
    g_autoptr(DagOptions) options = sample_options();
    g_autofree char *first = save_point_write(dag, options, dag_find(dag, "a"), &by_name, NULL);
    g_autofree char *second = save_point_write(dag, options, dag_find(dag, "a"), &by_name, NULL);
    g_autofree char *old = sample_read("save_files/a-flow.dag.save.old");

    g_assert_cmpstr(first, ==, second);
    g_assert_true(g_str_has_suffix(old, "\n\nDONE d\n"));
    options->save_file = "a-flow.dag.save";
    assert_chosen(options, "", first);
}

static void test_dot(void)
{
    g_autoptr(Dag) dag = sample_dag("JOB d a\nJOB 'a\"' a\nPARENT d CHILD 'a\"'\nDOT g DONT-OVERWRITE INCLUDE header");
    unsigned serial = 0;

    sample_write("g.0", "");
    sample_write("header", "rankdir=LR");
    g_assert_true(dag_write_dot(dag, &by_name, &serial, NULL));

    g_autofree char *text = sample_read("g.1");
    g_assert_true(g_str_has_suffix(text, "rankdir=LR\n"
                                         "    \"d\" [shape=ellipse style=bold label=\"d (Done)\"];\n"
                                         "    \"a\\\"\" [shape=ellipse peripheries=2 label=\"a\\\" (R)\"];\n\n"
                                         "    \"d\" -> \"a\\\"\";\n}\n"));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    sample_add_test("/rescue/round-trip", test_round_trip);
    sample_add_test("/rescue/edited-files", test_edited_files);
    sample_add_test("/rescue/numbering", test_numbering);
    sample_add_test("/rescue/save-points", test_save_points);
    sample_add_test("/rescue/dot", test_dot);
    return g_test_run();
}
