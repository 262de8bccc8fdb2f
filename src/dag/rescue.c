#include "dag/rescue.h"
#include "dag/scope.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

enum { HIGHEST_NUMBER = 999 }; /* that three digits can hold */

static bool exists(const char *path)
{
    return access(path, F_OK) == 0;
}

char *rescue_name(const DagOptions *options, int number)
{
    g_autofree char *suffix = g_strdup_printf("%s.rescue%03d", options->dag_files->len > 1 ? "_multi" : "", number);

    return dag_file_name(options, suffix);
}

/* The highest number that has a file, up to DAGMAN_MAX_RESCUE_NUM; 0 for none. */
static int rescue_last(const DagOptions *options, const Config *config)
{
    for (int number = (int)config_int(config, "DAGMAN_MAX_RESCUE_NUM"); number > 0; number--) {
        g_autofree char *path = rescue_name(options, number);
        if (exists(path))
            return number;
    }
    return 0;
}

static bool put_aside(const char *path, GError **error)
{
    g_autofree char *old = g_strconcat(path, ".old", NULL);

    return rename(path, old) == 0 || errno == ENOENT || fail_errno(error, "cannot rename %s to %s", path, old);
}

bool rescue_put_aside(const DagOptions *options, int kept, GError **error)
{
    for (int number = HIGHEST_NUMBER; number > kept; number--) {
        g_autofree char *path = rescue_name(options, number);
        if (!put_aside(path, error))
            return false;
    }
    return true;
}

static char *save_point_path(const DagOptions *options, const char *file)
{
    g_autofree char *folder = g_path_get_dirname(options->dag_files->pdata[0]);

    return strchr(file, '/') ? g_strdup(file) : g_build_filename(folder, "save_files", file, NULL);
}

/* NULL if no flag asks for a file. */
static char *requested_file(const DagOptions *options)
{
    if (options->save_file)
        return save_point_path(options, options->save_file);
    return options->rescue_from ? rescue_name(options, options->rescue_from) : g_strdup(options->rescue_file);
}

bool rescue_choose(const DagOptions *options, const Config *config, char **path, GError **error)
{
    g_autofree char *requested = requested_file(options);
    bool automatic =
        options->auto_rescue == DAG_UNSET ? config_bool(config, "DAGMAN_AUTO_RESCUE") : options->auto_rescue;
    int last = automatic && !requested ? rescue_last(options, config) : 0;

    *path = NULL;
    if (requested && access(requested, R_OK) != 0)
        return fail_errno(error, "cannot start from %s", requested);
    *path = last ? rescue_name(options, last) : g_steal_pointer(&requested);
    return true;
}

static bool obey_rescue_line(DagLine *line, GError **error)
{
    Phrase ahead = line->phrase;
    const char *name = phrase_word(&ahead);

    if (line->keyword != KEYWORD_DONE && line->keyword != KEYWORD_RETRY)
        return fail(error, "a rescue file holds only DONE and RETRY; put %s in the DAG file",
                    keyword_name(line->keyword));
    if (name && !dag_find(line->dag, name)) {
        dag_warn(line->dag, &line->origin, "the DAG no longer has a node named %s", name);
        return true;
    }
    return line->keyword == KEYWORD_DONE ? obey_done(line, error) : obey_retry(line, error);
}

bool rescue_read(Dag *dag, const char *path, GError **error)
{
    g_autoptr(Outlines) outlines = outlines_new(dag);
    g_autoptr(GStringChunk) words = g_string_chunk_new(1024);
    g_autoptr(GPtrArray) chosen = g_ptr_array_new();
    Assembly assembly = {.dag = dag, .words = words, .chosen = chosen, .number = ""};
    g_autoptr(Scope) scope = scope_new(&assembly, NULL, NULL, NULL);
    const Outline *outline = outline_read(outlines, NULL, path, error);

    if (!outline || !dag_is_sound(dag, error))
        return false;
    for (guint index = 0; index < outline->commands->len; index++) {
        DagLine line = scope_begin_line(scope, outline, index);
        if (!obey_rescue_line(&line, error))
            return error_locate(error, &line.origin);
    }
    return true;
}

/* Its children have not waited for it to succeed, so a second run need not repeat it. */
static bool has_only_weak_children(const DagNode *node)
{
    for (unsigned index = 0; index < node->releases_count; index++) {
        if (!node->releases[index]->weak)
            return false;
    }
    return node->releases_count > 0;
}

static void append_command(GString *out, const char *keyword, const DagNode *node)
{
    g_string_append_printf(out, "%s ", keyword);
    phrase_append_word(out, node->name);
}

static void append_node(GString *out, const DagNode *node, DagMark mark, bool counts_retries)
{
    bool is_excused = mark.state == DAG_MARK_FAILED && has_only_weak_children(node);

    if (is_excused)
        g_string_append(out, "# This node failed, but its children's dependence on it is weak.\n");
    if (is_excused || mark.state == DAG_MARK_DONE) {
        append_command(out, "DONE", node);
        g_string_append_c(out, '\n');
    } else if (counts_retries && node->retries) {
        int left = MAX(node->retries - mark.retries_used, 0);
        g_string_append_printf(out, "# %d of %d retries already performed; %d remaining\n", mark.retries_used,
                               node->retries, left);
        append_command(out, "RETRY", node);
        g_string_append_printf(out, " %d", left);
        if (node->has_unless_exit)
            g_string_append_printf(out, " UNLESS-EXIT %d", node->unless_exit);
        g_string_append_c(out, '\n');
    }
}

/* The comments are HTCondor's to the letter, since people's scripts take the failed nodes from them. */
static bool write_marks(const char *path, const char *title, const Dag *dag, const DagProgress *progress,
                        bool counts_retries, GError **error)
{
    g_autoptr(GString) commands = g_string_new(NULL);
    g_autoptr(GString) failed = g_string_new(NULL);
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *date = g_date_time_format(now, "%m/%d/%Y %H:%M:%S");
    unsigned total = 0, counts[DAG_MARK_FAILED + 1] = {0};

    for (guint index = 0; index < dag->nodes->len; index++) {
        const DagNode *node = dag_node(dag, index);
        if (node->kind == DAG_NODE_SERVICE)
            continue;

        DagMark mark = progress->mark(node, progress->data);
        total++;
        counts[mark.state]++;
        if (mark.state == DAG_MARK_FAILED)
            g_string_append_printf(failed, "%s,", node->name);
        if (!node_special_role(node))
            append_node(commands, node, mark, counts_retries);
    }
    g_autofree char *text =
        g_strdup_printf("# %s\n# Created %s UTC\n# Rescue DAG version: 2.1.0\n#\n"
                        "# Total number of Nodes: %u\n# Nodes premarked DONE: %u\n"
                        "# Nodes that failed: %u\n#   %s<ENDLIST>\n\n%s",
                        title, date, total, counts[DAG_MARK_DONE], counts[DAG_MARK_FAILED], failed->str, commands->str);
    return g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE, 0666,
                                    error);
}

char *rescue_write(const Dag *dag, const DagOptions *options, const Config *config, const DagProgress *progress,
                   bool replaces, GError **error)
{
    int most = (int)config_int(config, "DAGMAN_MAX_RESCUE_NUM"),
        next = MAX(rescue_last(options, config) + !replaces, 1);
    bool counts_retries = !config_bool(config, "DAGMAN_RESET_RETRIES_UPON_RESCUE");
    g_autofree char *path = rescue_name(options, MIN(next, most));
    g_autofree char *title = g_strdup_printf("Rescue DAG file, created after running\n#   the %s DAG file",
                                             (char *)options->dag_files->pdata[0]);

    return most && write_marks(path, title, dag, progress, counts_retries, error) ? g_steal_pointer(&path) : NULL;
}

char *save_point_write(const Dag *dag, const DagOptions *options, const DagNode *node, const DagProgress *progress,
                       GError **error)
{
    g_autofree char *path = save_point_path(options, node->save_file);
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *title = g_strconcat("Save file written at Start Node ", node->name, NULL);

    if (g_mkdir_with_parents(folder, 0777) != 0) {
        fail_errno(error, "cannot create %s", folder);
        return NULL;
    }
    return put_aside(path, error) && write_marks(path, title, dag, progress, false, error) ? g_steal_pointer(&path)
                                                                                           : NULL;
}
