/* Large, hostile and random DAGs. */
#include "sample.h"

enum { RANDOM_NODES = 9, ROUNDS = 400, LARGE = 100000 };

static void assert_mistake(const Dag *dag, const char *part)
{
    g_autofree char *found = sample_describe(dag);

    if (!dag->mistakes->len || !strstr(found, part))
        g_error("\"%s\" is not in: %.300s", part, found);
}

static GString *many_nodes(int count)
{
    GString *text = g_string_new(NULL);

    for (int node = 0; node < count; node++)
        g_string_append_printf(text, "JOB n%d a\n", node);
    return text;
}

static void test_long_cycle(void)
{
    g_autoptr(GString) text = many_nodes(LARGE);

    for (int node = 0; node < LARGE; node++)
        g_string_append_printf(text, "PARENT n%d CHILD n%d\n", node, (node + 1) % LARGE);

    g_autoptr(Dag) dag = sample_dag(text->str);
    assert_mistake(dag, "flow.dag:200000: these nodes form a cycle, so none of them could start: n0 -> n1 -> ");
    assert_mistake(dag, "n49 -> (99950 more) -> n0");
}

static void test_wide_splices_make_one_link(void)
{
    g_autoptr(GString) text = many_nodes(LARGE / 2);

    sample_write("wide", text->str);

    g_autoptr(Dag) dag = sample_dag("SPLICE a wide\nSPLICE b wide\nPARENT a CHILD b");
    g_autoptr(GPtrArray) order = dag_in_order(dag);
    g_assert_cmpuint(dag->links->len, ==, 1);
    g_assert_cmpuint(order->len, ==, LARGE);
    g_assert_cmpuint(dag_find(dag, "b+n7")->waits_for[0]->parent_count, ==, LARGE / 2);
}

/* Each file has the pattern, in which @ stands for the next file. */
static Dag *nest(int depth, const char *pattern, const char *innermost)
{
    for (int level = 0; level <= depth; level++) {
        g_autofree char *path = g_strdup_printf("f%d", level), *next = g_strdup_printf("f%d", level + 1);
        g_autoptr(GString) text = g_string_new(level < depth ? pattern : innermost);
        g_string_replace(text, "@", next, 0);
        sample_write(path, text->str);
    }
    return sample_dag("INCLUDE f0");
}

static void test_limits(void)
{
    g_autoptr(Dag) splices = nest(60, "SPLICE a @\nSPLICE b @\n", "JOB A a\nJOB B b\nJOB C c\n");
    g_autoptr(Dag) includes = nest(60, "INCLUDE @\nINCLUDE @\n", "");
    g_autoptr(Dag) empty_splices = nest(60, "SPLICE a @\nSPLICE b @\n", "");
    g_autoptr(Dag) deepest = nest(DAG_MAX_DEPTH - 2, "SPLICE a @\n", "JOB A a\n");
    g_autoptr(Dag) too_deep = nest(DAG_MAX_DEPTH - 1, "SPLICE a @\n", "JOB A a\n");

    assert_mistake(splices, "limit of 5000000 nodes and splices");
    g_assert_cmpuint(splices->nodes->len, ==, 0);
    assert_mistake(includes, "limit of 256 MiB");
    assert_mistake(empty_splices, "limit of 5000000 nodes and splices");
    g_assert_cmpuint(deepest->mistakes->len, ==, 0);
    assert_mistake(too_deep, "limit of 100 levels");
}

static void test_gives_up_on_another_kind_of_file(void)
{
    g_autoptr(GString) text = g_string_new(NULL);

    for (int line = 0; line < 1000; line++)
        g_string_append(text, "executable = a\n");

    g_autoptr(Dag) dag = sample_dag(text->str);
    g_assert_cmpuint(dag->mistakes->len, ==, DAG_MAX_MISTAKES);
}

/* Appends one to three nodes, and returns them as bits. */
static unsigned random_side(GRand *random, GString *text)
{
    unsigned nodes = 0;

    for (int count = g_rand_int_range(random, 0, 6) / 4 + 1; count; count--) {
        int node = g_rand_int_range(random, 0, RANDOM_NODES);
        g_string_append_printf(text, " n%d", node);
        nodes |= 1U << node;
    }
    return nodes;
}

/* Sets children[n] to the bits of n's children. */
static Dag *random_dag(GRand *random, unsigned children[])
{
    g_autoptr(GString) text = many_nodes(RANDOM_NODES);

    for (int lines = g_rand_int_range(random, 0, 7); lines; lines--) {
        unsigned parents = random_side(random, g_string_append(text, "\nPARENT"));
        unsigned named = random_side(random, g_string_append(text, " CHILD"));
        for (int node = 0; node < RANDOM_NODES; node++)
            children[node] |= parents >> node & 1 ? named : 0;
    }
    return sample_dag(text->str);
}

static bool has_cycle(const unsigned children[])
{
    unsigned reach[RANDOM_NODES], on_cycle = 0;

    memcpy(reach, children, sizeof reach);
    for (int via = 0; via < RANDOM_NODES; via++) {
        for (int node = 0; node < RANDOM_NODES; node++)
            reach[node] |= reach[node] >> via & 1 ? reach[via] : 0;
    }
    for (int node = 0; node < RANDOM_NODES; node++)
        on_cycle |= reach[node] >> node & 1;
    return on_cycle;
}

static void assert_names_a_cycle(const Dag *dag, const unsigned children[])
{
    const DagMistake *mistake = dag->mistakes->pdata[0];
    g_auto(GStrv) names = g_strsplit(strrchr(mistake->reason, ':') + 2, " -> ", -1);

    g_assert_cmpstr(names[0], ==, names[g_strv_length(names) - 1]);
    for (char **name = names; name[1]; name++)
        g_assert_true(children[dag_find(dag, name[0])->index] >> dag_find(dag, name[1])->index & 1);
}

static void assert_parents_come_first(const Dag *dag, const unsigned children[])
{
    g_autoptr(GPtrArray) order = dag_in_order(dag);
    unsigned seen = 0;

    for (guint index = 0; index < order->len; index++) {
        const DagNode *node = order->pdata[index];
        g_assert_cmpuint(children[node->index] & seen, ==, 0);
        seen |= 1U << node->index;
    }
    g_assert_cmpuint(seen, ==, (1U << RANDOM_NODES) - 1);
}

static void test_random_graphs_agree_with_a_matrix(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(5);

    for (int round = 0; round < ROUNDS; round++) {
        unsigned children[RANDOM_NODES] = {0};
        g_autoptr(Dag) dag = random_dag(random, children);
        g_assert_cmpuint(dag->mistakes->len, ==, has_cycle(children));
        if (dag->mistakes->len)
            assert_names_a_cycle(dag, children);
        else
            assert_parents_come_first(dag, children);
    }
}

static void test_random_words_get_a_line_number(void)
{
    g_auto(GStrv) words = g_strsplit(
        "\nJOB \nFINAL \nSUBDAG \nSPLICE \nPARENT \nWEAK \nVARS \nSCRIPT \nRETRY \nTOLERANCE \nCONNECT \nPIN_IN \nDOT "
        "\nSUBMIT-DESCRIPTION \nENV \nINCLUDE \n} \n@e \n A A B part part 1 % CHILD DIR PRE DEFER DEBUG ALL_NODES SET "
        "{ @=e "
        "@= \" ' \\ = x=\" \xFF",
        " ", -1);
    g_autoptr(GRand) random = g_rand_new_with_seed(7);

    sample_write("part", "JOB A a\nPIN_IN A 1\nPIN_OUT A 1\n");
    for (int round = 0; round < 10 * ROUNDS; round++) {
        g_autoptr(GString) text = g_string_new("JOB A a\nSPLICE B part\n");
        for (int count = 0; count < 30; count++)
            g_string_append_printf(text, "%s ", words[g_rand_int_range(random, 0, (int)g_strv_length(words))]);

        g_autoptr(Dag) dag = sample_dag(text->str);
        for (guint index = 0; index < dag->mistakes->len; index++)
            g_assert_cmpuint(((DagMistake *)dag->mistakes->pdata[index])->origin.line, >, 0);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    sample_add_test("/graph/long-cycle", test_long_cycle);
    sample_add_test("/graph/wide-splices-make-one-link", test_wide_splices_make_one_link);
    sample_add_test("/graph/limits", test_limits);
    sample_add_test("/graph/gives-up-on-another-kind-of-file", test_gives_up_on_another_kind_of_file);
    sample_add_test("/graph/random-graphs-agree-with-a-matrix", test_random_graphs_agree_with_a_matrix);
    sample_add_test("/graph/random-words-get-a-line-number", test_random_words_get_a_line_number);
    return g_test_run();
}
