/* File a is a DAG, which may include or splice b. File c is its rescue file. */
#include "cell.h"
#include "dag/rescue.h"

void fuzz(const char *bytes, size_t length)
{
    static Config *config;
    g_autoptr(DagOptions) options = dag_options_new();
    GError *error = NULL;

    if (!config)
        config = config_from_text(READER_SUBMIT, "", NULL);
    cell_write_parts(bytes, length);
    g_ptr_array_add(options->dag_files, (char *)"a");

    g_autoptr(Dag) dag = dag_read(options, config, &error);
    cell_check_outcome(dag, &error);
    if (!dag)
        return;

    g_autoptr(GPtrArray) ordered = dag_in_order(dag);
    g_assert_cmpuint(ordered->len, ==, dag->nodes->len);
    for (guint i = 0; i < dag->nodes->len; i++)
        g_assert_true(dag_find(dag, dag_node(dag, i)->name) == dag_node(dag, i));
    cell_check_outcome(rescue_read(dag, "c", &error), &error);
}
