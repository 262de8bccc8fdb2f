#include "dag/graph.h"

#include <stdalign.h>

enum { BLOCK_BYTES = 1 << 16, MAX_WARNINGS = 100 };

Dag *dag_new(void)
{
    Dag *dag = g_new(Dag, 1);

    *dag = (Dag){.nodes = g_ptr_array_new(),
                 .links = g_ptr_array_new(),
                 .categories = g_ptr_array_new(),
                 .warnings = g_ptr_array_new_with_free_func(g_free),
                 .mistakes = g_ptr_array_new(),
                 .included_env = g_ptr_array_new(),
                 .inserted_env = g_ptr_array_new(),
                 .job_attributes = g_ptr_array_new(),
                 .by_name = g_hash_table_new(g_str_hash, g_str_equal),
                 .strings = g_string_chunk_new(BLOCK_BYTES),
                 .blocks = g_ptr_array_new_with_free_func(g_free),
                 .texts = g_ptr_array_new_with_free_func(g_free),
                 .block_used = BLOCK_BYTES};
    return dag;
}

void dag_free(Dag *dag)
{
    GPtrArray *lists[] = {dag->nodes,        dag->links,        dag->categories,     dag->warnings, dag->mistakes,
                          dag->included_env, dag->inserted_env, dag->job_attributes, dag->blocks,   dag->texts};

    for (size_t index = 0; index < G_N_ELEMENTS(lists); index++)
        g_ptr_array_unref(lists[index]);
    g_hash_table_unref(dag->by_name);
    g_string_chunk_free(dag->strings);
    g_free(dag);
}

/* A large DAG is a million small things that all go at once; cut from blocks, they take half the memory. */
void *dag_allocate(Dag *dag, size_t size)
{
    size = (size + alignof(void *) - 1) / alignof(void *) * alignof(void *);
    if (!dag->blocks->len || dag->block_used + size > BLOCK_BYTES) {
        g_ptr_array_add(dag->blocks, g_malloc0(MAX(size, BLOCK_BYTES)));
        dag->block_used = 0;
    }
    dag->block_used += size;
    return (char *)dag->blocks->pdata[dag->blocks->len - 1] + dag->block_used - size;
}

void *dag_keep(Dag *dag, const void *data, size_t size)
{
    return memcpy(dag_allocate(dag, size), data, size);
}

const char *dag_keep_text(Dag *dag, const char *text)
{
    return text ? g_string_chunk_insert_const(dag->strings, text) : NULL;
}

DagNode *dag_find(const Dag *dag, const char *name)
{
    return g_hash_table_lookup(dag->by_name, name);
}

char *dag_path(const char *folder, const char *path)
{
    if (!path)
        return g_strdup(folder);
    return !folder || g_path_is_absolute(path) ? g_strdup(path) : g_build_filename(folder, path, NULL);
}

bool dag_gave_up(const Dag *dag)
{
    return dag->mistakes->len >= DAG_MAX_MISTAKES || dag->is_beyond_limits;
}

bool dag_refuse_size(Dag *dag, GError **error, const char *what, int limit)
{
    dag->is_beyond_limits = true;
    return fail(error, "this takes the DAG past its limit of %d %s; run parts of it as SUBDAGs", limit, what);
}

/* A file that is spliced many times has each of its mistakes once. The texts are interned. */
static gboolean mistakes_equal(const void *a, const void *b)
{
    const DagMistake *one = a, *other = b;

    return one->origin.file == other->origin.file && one->origin.line == other->origin.line &&
           one->reason == other->reason;
}

void dag_add_mistake(Dag *dag, const Origin *origin, const char *keyword, const char *reason)
{
    const char *hint = strstr(reason, "\u00A0") ? " (there is a no-break space here; retype it as a blank)" : "";
    g_autofree char *text = g_strconcat(reason, hint, NULL);
    DagMistake mistake = {*origin, keyword, dag_keep_text(dag, text)};

    if (dag->mistakes->len < DAG_MAX_MISTAKES &&
        !g_ptr_array_find_with_equal_func(dag->mistakes, &mistake, mistakes_equal, NULL))
        g_ptr_array_add(dag->mistakes, dag_keep(dag, &mistake, sizeof mistake));
}

char *dag_mistake_text(const DagMistake *mistake)
{
    if (!mistake->origin.file)
        return g_strdup(mistake->reason);
    return g_strdup_printf("%s:%u: %s", mistake->origin.file, mistake->origin.line, mistake->reason);
}

bool dag_is_sound(const Dag *dag, GError **error)
{
    g_autofree char *text = dag->mistakes->len ? dag_mistake_text(dag->mistakes->pdata[0]) : NULL;

    return !text || fail(error, "%s", text);
}

void dag_warn(Dag *dag, const Origin *origin, const char *format, ...)
{
    va_list arguments;

    if (dag->warnings->len == MAX_WARNINGS)
        g_ptr_array_add(dag->warnings, g_strdup("further warnings are left out"));
    if (dag->warnings->len > MAX_WARNINGS)
        return;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_ptr_array_add(dag->warnings, dag_mistake_text(&(DagMistake){*origin, NULL, text}));
}
