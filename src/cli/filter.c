#include "cli/filter.h"
#include "classad/print.h"

/* What a name on the command line is compared with. */
static const char *const *const named_by[] = {
    [TABLE_QUEUE] = (const char *const[]){"Owner", "User", NULL},
    [TABLE_HISTORY] = (const char *const[]){"Owner", "User", NULL},
    [TABLE_SLOTS] = (const char *const[]){"Name", "Machine", "split(Machine, \".\")[0]", NULL},
    [TABLE_SUBMITTERS] = (const char *const[]){"Name", "UserName", NULL},
    [TABLE_STANDINGS] = (const char *const[]){"Name", "UserName", "splitUserName(Name)[0]", NULL},
};

Filter *filter_new(Table table)
{
    Filter *filter = g_new0(Filter, 1);

    filter->table = table;
    filter->ids = g_array_new(FALSE, FALSE, sizeof(JobId));
    filter->names = g_ptr_array_new();
    filter->constraints = g_ptr_array_new_with_free_func(g_free);
    return filter;
}

void filter_free(Filter *filter)
{
    g_array_unref(filter->ids);
    g_ptr_array_unref(filter->names);
    g_ptr_array_unref(filter->constraints);
    g_free(filter->batch_name);
    g_clear_pointer(&filter->combined, expr_unref);
    g_free(filter);
}

void filter_add_word(Filter *filter, const char *word)
{
    JobId id;

    if ((filter->table == TABLE_QUEUE || filter->table == TABLE_HISTORY) && job_id_parse(word, &id))
        g_array_append_val(filter->ids, id);
    else
        filter_add_name(filter, word);
}

void filter_add_name(Filter *filter, const char *name)
{
    g_ptr_array_add(filter->names, (char *)name);
}

void filter_allow_batches(Filter *filter, const char *owner)
{
    GString *text = g_string_new(NULL);

    if (owner) {
        g_autoptr(Expr) literal = expr_new_string(owner);
        expr_print(text, literal, SYNTAX_NEW);
        g_string_append(text, " =!= Owner ? undefined : ");
    }
    g_free(filter->batch_name);
    filter->batch_name = g_string_free(g_string_append(text, "JobBatchName"), FALSE);
}

/* Each is parsed alone, so that none can close the parentheses that keep it from the others. */
bool filter_add_constraint(Filter *filter, const char *text, GError **error)
{
    g_autoptr(Expr) constraint = expr_parse(text, SYNTAX_OLD, error);

    if (!constraint) {
        g_prefix_error(error, "cannot read the constraint `%.200s`: ", text);
        return false;
    }
    GString *printed = g_string_new(NULL);
    expr_print(printed, constraint, SYNTAX_NEW);
    g_ptr_array_add(filter->constraints, g_string_free(printed, FALSE));
    return true;
}

void filter_require(Filter *filter, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_ptr_array_add(filter->constraints, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

/* Appends "|| member(expression, {values})". A list stays shallow however long it is, unlike a chain of ||. */
static void append_membership(GString *out, const char *expression, const char *const *values, size_t count)
{
    g_string_append_printf(out, " || member(%s, {", expression);
    for (size_t i = 0; i < count; i++) {
        g_autoptr(Expr) literal = expr_new_string(values[i]);
        g_string_append(out, i ? "," : "");
        expr_print(out, literal, SYNTAX_NEW);
    }
    g_string_append(out, "})");
}

void filter_require_name(Filter *filter, const char *const *expressions, const char *name)
{
    GString *test = g_string_new("false");

    for (; *expressions; expressions++)
        append_membership(test, *expressions, &name, 1);
    g_ptr_array_add(filter->constraints, g_string_free(test, FALSE));
}

bool filter_has_words(const Filter *filter)
{
    return filter->ids->len || filter->names->len;
}

static void append_ids(GString *out, const GArray *ids)
{
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);

    for (guint i = 0; i < ids->len; i++) {
        JobId id = g_array_index(ids, JobId, i);
        g_ptr_array_add(texts, g_strdup_printf("%d.%d", id.cluster, id.proc));
    }
    append_membership(out, "strcat(ClusterId, \".\", ProcId)", (const char *const *)texts->pdata, texts->len);
    append_membership(out, "strcat(ClusterId, \".-1\")", (const char *const *)texts->pdata, texts->len);
}

/* A selection's ids narrow its constraint, so ids that stand beside names go into the constraint too. */
static void append_words(GString *out, const Filter *filter)
{
    g_string_append(out, "(false");
    for (const char *const *expression = named_by[filter->table]; *expression; expression++)
        append_membership(out, *expression, (const char *const *)filter->names->pdata, filter->names->len);
    if (filter->batch_name)
        append_membership(out, filter->batch_name, (const char *const *)filter->names->pdata, filter->names->len);
    if (filter->ids->len)
        append_ids(out, filter->ids);
    g_string_append(out, ")");
}

bool filter_selection(Filter *filter, Selection *selection, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);

    if (filter->names->len)
        append_words(text, filter);
    for (guint i = 0; i < filter->constraints->len; i++)
        g_string_append_printf(text, "%s(%s)", text->len ? " && " : "", (char *)filter->constraints->pdata[i]);
    g_clear_pointer(&filter->combined, expr_unref);
    filter->combined = text->len ? expr_parse(text->str, SYNTAX_NEW, error) : NULL;
    *selection = (Selection){.ids = filter->names->len ? NULL : filter->ids, .constraint = filter->combined};
    return filter->combined || !text->len;
}
