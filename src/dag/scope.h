/* The names within one DAG file or one use of a splice, while its commands are obeyed. For this folder only. */
#pragma once
#include "dag/outline.h"

/* What all scopes share. */
typedef struct {
    Dag *dag;
    GStringChunk *words;    /* of the current line */
    GHashTable *categories; /* by full name */
    GPtrArray *chosen;      /* scratch, for scope_choose */
    const char *number;     /* "0." in the first of several DAG files, which goes before every name in it; else "" */
    uint64_t mentions;
    bool appends_vars, allows_any_name;
} Assembly;

typedef struct {
    int number;
    DagNode *node;
} Pin;

/* What the outside sees of a splice. */
typedef struct {
    GPtrArray *first, *last; /* the nodes without parents within it, and those without children */
    GArray *pins_in, *pins_out;
} Splice;

typedef struct Scope Scope;
struct Scope {
    Assembly *assembly;
    const Scope *outer;       /* NULL unless it is a splice's */
    char *prefix;             /* of its nodes' names */
    char *category_prefix;    /* several DAG files share their categories, so this lacks the file's number */
    char *folder;             /* or NULL */
    GPtrArray *ordinary;      /* its own JOB and SUBDAG nodes, which ALL_NODES stands for */
    GHashTable *splices;      /* name -> Splice; owns both */
    GHashTable *descriptions; /* name -> DagDescription */
    GArray *pins_in, *pins_out;
};

/* A command that is being obeyed. */
typedef struct {
    Scope *scope;
    Dag *dag;
    DagKeyword keyword;
    Phrase phrase;
    const Annex *annex;
    Origin origin;
} DagLine;

/* `outer` and `splice`, its name there, are NULL for a DAG file's. Copies the texts. */
Scope *scope_new(Assembly *assembly, const Scope *outer, const char *splice, const char *folder);
void scope_free(Scope *scope);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scope, scope_free)

/* Makes the scope, whose nodes are those from `first_node` on, a splice of `outer`. */
void scope_splice_in(Scope *outer, const char *name, const Scope *scope, unsigned first_node);

/* The words of the line before it are gone after this. */
DagLine scope_begin_line(Scope *scope, const Outline *outline, guint index);

/* NULL if there is none. */
DagNode *scope_find(const Scope *scope, const char *name);

/* NULL on error. */
DagNode *scope_node(const Scope *scope, const char *name, GError **error);

/* The node, or those of ALL_NODES, in an array that lasts until the next call. NULL on error. */
const GPtrArray *scope_choose(const Scope *scope, const char *name, GError **error);

/* Counts towards DAG_MAX_MENTIONS. */
bool scope_mention(const Scope *scope, size_t nodes, GError **error);

/* Makes it if it is new. */
DagCategory *scope_category(const Scope *scope, const char *name);

/* "the FINAL node" and so on, for a node that stands outside the graph; else NULL. */
const char *node_special_role(const DagNode *node);

/* The commands, by the file that holds them. Each sets an error without file and line. */
typedef bool DagObey(DagLine *line, GError **error);
DagObey obey_parent, obey_connect, obey_pin;
DagObey obey_vars;
DagObey obey_script, obey_retry, obey_pre_skip, obey_abort, obey_priority, obey_category, obey_tolerance,
    obey_save_point, obey_done;
DagObey obey_maxjobs, obey_config, obey_env, obey_set_job_attr, obey_status_file, obey_jobstate_log, obey_dot,
    obey_reject;
