/* A DAG as its files describe it: plain data, with includes read, splices copied in and ALL_NODES applied.
 *
 * A PARENT/CHILD line is one link, however many nodes it names, so m parents of n children cost m + n. A link is
 * satisfied when all its parents have succeeded (a weak one: have finished, either way), and a node is ready when all
 * its `waits_for` links are. Two links may join the same pair of nodes. There is no cycle.
 *
 * The Dag owns everything that it points to. Paths are as written: a node's are relative to its `directory`, the others
 * to the folder in which the DAG runs. */
#pragma once
#include "dag/options.h"

enum {
    DAG_MAX_NODES = 5000000,     /* splices count too */
    DAG_MAX_MENTIONS = 50000000, /* of nodes in links and commands, where a splice or ALL_NODES mentions many */
    DAG_MAX_DEPTH = 100,         /* of includes and splices within each other */
    DAG_MAX_NAME_BYTES = 4096,
    DAG_MAX_MISTAKES = 100, /* after which the rest is not read */
};

typedef enum { DAG_NODE_JOB, DAG_NODE_SUBDAG, DAG_NODE_FINAL, DAG_NODE_SERVICE, DAG_NODE_PROVISIONER } DagNodeKind;
typedef enum { DAG_SCRIPT_PRE, DAG_SCRIPT_POST, DAG_SCRIPT_HOLD, DAG_SCRIPT_KINDS } DagScriptKind;

typedef struct {
    const char *command; /* the program and its arguments, parted by blanks, with $JOB and the like unexpanded */
    bool defers;         /* on exit code `defer_status`, run it again after `defer_seconds` */
    int defer_status, defer_seconds;
    const char *debug_file; /* NULL, or where the streams chosen below are appended */
    bool debug_stdout, debug_stderr;
} DagScript;

/* A VARS command, which dag_add_vars reads. Left in the file's text, a variable takes no further memory. */
typedef struct DagVars DagVars;
struct DagVars {
    const char *assignments;
    const DagVars *earlier; /* of the same node, or NULL */
    bool appended;          /* they are read after the description instead of before */
};

/* A submit description written in the DAG file. It need not have a queue statement. */
typedef struct {
    const char *text;
    Origin origin; /* of the text's first line */
} DagDescription;

typedef struct {
    const char *name; /* with the splice's prefix, unless it starts with + */
    unsigned index;   /* in Dag.categories */
    int max_jobs;     /* -1 for no limit */
} DagCategory;

/* How many of a node's jobs may fail before the node does. */
typedef struct {
    int jobs;
    bool is_percentage;
    enum { DAG_TOLERANCE_DEFAULT, DAG_TOLERANCE_FAIL_FAST, DAG_TOLERANCE_WAIT } mode; /* once it is exceeded */
} DagTolerance;

typedef struct DagNode DagNode;

typedef struct {
    unsigned index; /* in Dag.links */
    unsigned parent_count, child_count;
    bool weak;
    Origin origin;
    DagNode **parents, **children; /* neither is empty, and neither has a node twice */
} DagLink;

struct DagNode {
    const char *name; /* in full: "outer+inner+A", and "0.A" in the first of several DAG files */
    unsigned index;   /* in Dag.nodes */
    DagNodeKind kind;
    Origin origin;
    const char *file;                  /* the submit file or the SUBDAG's DAG file; NULL if there is a description */
    const DagDescription *description; /* or NULL */
    const char *directory;             /* NULL for the DAG's own; those of splices and -usedagdir are included */
    const DagScript *scripts[DAG_SCRIPT_KINDS]; /* NULL for none */
    const DagVars *vars;                        /* the last, or NULL */
    const DagCategory *category;                /* or NULL */
    const DagTolerance *tolerance;              /* or NULL */
    const char *save_file;                      /* NULL, or as written: see save_point_write */
    DagLink **waits_for, **releases;            /* the links of which it is a child, and a parent */
    unsigned waits_for_count, releases_count;
    int priority;     /* its own, without its parents' or the DAG's */
    int retries;      /* the most */
    int unless_exit;  /* if has_unless_exit */
    int pre_skip;     /* if has_pre_skip */
    int abort_on;     /* if has_abort_on */
    int abort_return; /* if has_abort_return; else the DAG exits with abort_on */
    bool has_unless_exit, has_pre_skip, has_abort_on, has_abort_return;
    bool noop;
    bool done; /* says the DAG file or a rescue file */
};

typedef struct {
    Origin origin;       /* its file is NULL if the reason names it */
    const char *keyword; /* of the command, or NULL */
    const char *reason;
} DagMistake;

typedef struct {
    GPtrArray *nodes;             /* of DagNode: all kinds, in the order of the files */
    GPtrArray *links;             /* of DagLink */
    GPtrArray *categories;        /* of DagCategory */
    DagNode *final, *provisioner; /* or NULL; like a service node, they have no links */
    GPtrArray *warnings;          /* sentences with file and line */
    const char *jobstate_log;     /* or NULL */
    struct {
        const char *file; /* NULL for none */
        int seconds;      /* the least time between two writings */
        bool always_update;
    } status;
    struct {
        const char *file;   /* NULL for none */
        const char *header; /* a file to include, or NULL */
        bool update, overwrite;
    } dot;
    GPtrArray *mistakes; /* of DagMistake */
    unsigned splice_count;

    /* For the DAG's own job. */
    const char *config_file;                /* or NULL */
    GPtrArray *included_env, *inserted_env; /* the text after each ENV GET, and after each ENV SET */
    GPtrArray *job_attributes;              /* the text after each SET_JOB_ATTR */

    GHashTable *by_name; /* private, like the rest */
    GStringChunk *strings;
    GPtrArray *blocks;
    GPtrArray *texts; /* of the files, in which descriptions, scripts and variables stay */
    size_t block_used;
    bool is_beyond_limits;
} Dag;

/* Reads options->dag_files, with the settings of dag_config_load. A cycle and REJECT are errors. NULL on error. */
Dag *dag_read(const DagOptions *options, const Config *config, GError **error);

/* The same, but reads on past mistakes, and returns them in a DAG that is fit only to be looked at. */
Dag *dag_examine(const DagOptions *options, const Config *config);

void dag_free(Dag *dag);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Dag, dag_free)

static inline DagNode *dag_node(const Dag *dag, unsigned index)
{
    return dag->nodes->pdata[index];
}

/* By its full name, in which case counts. NULL if there is none. */
DagNode *dag_find(const Dag *dag, const char *name);

/* Every node, each after all its parents; without those that a cycle holds back. The caller frees the array. */
GPtrArray *dag_in_order(const Dag *dag);

/* Adds to `lines`, for the caller to g_free, `name = value` for each variable that is read after the node's
 * description, or for each that is read before. A name comes once, with its last value, and +Attr has become My.Attr.
 */
void dag_add_vars(GPtrArray *lines, const DagNode *node, bool appended);

/* The path as seen from outside `folder`, for the caller to free. Either may be NULL, for the current folder. */
char *dag_path(const char *folder, const char *path);

/* "file:line: reason". The caller frees it. */
char *dag_mistake_text(const DagMistake *mistake);

/* Fails with the first mistake, if there is one. */
bool dag_is_sound(const Dag *dag, GError **error);

/* The rest is for those that build a DAG. */
Dag *dag_new(void);
void *dag_allocate(Dag *dag, size_t size); /* zeroed, and freed with the DAG */
void *dag_keep(Dag *dag, const void *data, size_t size);
const char *dag_keep_text(Dag *dag, const char *text); /* one copy for all equal texts; NULL for NULL */
void dag_add_mistake(Dag *dag, const Origin *origin, const char *keyword, const char *reason);
bool dag_gave_up(const Dag *dag);
bool dag_refuse_size(Dag *dag, GError **error, const char *what, int limit); /* fails, and gives up */
void dag_warn(Dag *dag, const Origin *origin, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Once all links are made, and counted in their nodes: gives each node its lists of them, and looks for a cycle. */
void dag_finish(Dag *dag);
