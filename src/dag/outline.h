/* A DAG file cut into its commands, with the files that it includes and splices. Each file is read once, however often
 * it is used, so the size of the whole is known, and a DAG that is too large refused, before any node is made.
 * For this folder only. */
#pragma once
#include "dag/graph.h"
#include "dag/phrase.h"

/* X(identifier, keyword, what follows it). Those up to SUBDAG make a node. */
#define DAG_KEYWORDS(X)                                                                               \
    X(JOB, "JOB", "NAME FILE [DIR FOLDER] [NOOP] [DONE]")                                             \
    X(NODE, "NODE", "NAME FILE [DIR FOLDER] [NOOP] [DONE]")                                           \
    X(FINAL, "FINAL", "NAME FILE [DIR FOLDER] [NOOP]")                                                \
    X(SERVICE, "SERVICE", "NAME FILE [DIR FOLDER] [NOOP]")                                            \
    X(PROVISIONER, "PROVISIONER", "NAME FILE [DIR FOLDER] [NOOP]")                                    \
    X(SUBDAG, "SUBDAG", "EXTERNAL NAME FILE [DIR FOLDER] [NOOP] [DONE]")                              \
    X(DESCRIPTION, "SUBMIT-DESCRIPTION", "NAME {, then its lines, then }")                            \
    X(SPLICE, "SPLICE", "NAME FILE [DIR FOLDER]")                                                     \
    X(INCLUDE, "INCLUDE", "FILE")                                                                     \
    X(PARENT, "PARENT", "NODE... CHILD NODE...")                                                      \
    X(WEAK, "WEAK", "PARENT NODE... CHILD NODE...")                                                   \
    X(CONNECT, "CONNECT", "SPLICE SPLICE")                                                            \
    X(PIN_IN, "PIN_IN", "NODE NUMBER")                                                                \
    X(PIN_OUT, "PIN_OUT", "NODE NUMBER")                                                              \
    X(VARS, "VARS", "NODE [PREPEND|APPEND] NAME=\"VALUE\"...")                                        \
    X(SCRIPT, "SCRIPT",                                                                               \
      "[DEFER CODE SECONDS] [DEBUG FILE STDOUT|STDERR|ALL] PRE|POST|HOLD NODE PROGRAM [ARGUMENT...]") \
    X(RETRY, "RETRY", "NODE COUNT [UNLESS-EXIT CODE]")                                                \
    X(PRE_SKIP, "PRE_SKIP", "NODE CODE")                                                              \
    X(ABORT, "ABORT-DAG-ON", "NODE CODE [RETURN CODE]")                                               \
    X(PRIORITY, "PRIORITY", "NODE NUMBER")                                                            \
    X(CATEGORY, "CATEGORY", "NODE NAME")                                                              \
    X(TOLERANCE, "TOLERANCE", "NODE COUNT[%] [FAIL-FAST|WAIT]")                                       \
    X(SAVE_POINT, "SAVE_POINT_FILE", "NODE [FILE]")                                                   \
    X(DONE, "DONE", "NODE")                                                                           \
    X(MAXJOBS, "MAXJOBS", "CATEGORY COUNT")                                                           \
    X(CONFIG, "CONFIG", "FILE")                                                                       \
    X(ENV, "ENV", "GET NAME..., or ENV SET NAME=VALUE;...")                                           \
    X(SET_JOB_ATTR, "SET_JOB_ATTR", "NAME = VALUE")                                                   \
    X(STATUS_FILE, "NODE_STATUS_FILE", "FILE [SECONDS] [ALWAYS-UPDATE]")                              \
    X(JOBSTATE_LOG, "JOBSTATE_LOG", "FILE")                                                           \
    X(DOT, "DOT", "FILE [UPDATE|DONT-UPDATE] [OVERWRITE|DONT-OVERWRITE] [INCLUDE FILE]")              \
    X(REJECT, "REJECT", "alone")

#define X(identifier, keyword, syntax) KEYWORD_##identifier,
typedef enum { DAG_KEYWORDS(X) KEYWORD_COUNT } DagKeyword;
#undef X

typedef struct Outline Outline;

/* What a few commands have besides their line. */
typedef struct {
    DagDescription description; /* its text is NULL if there is none */
    const char *after;          /* the rest of the line that closes the description */
    const Outline *inner;       /* the file of INCLUDE or SPLICE */
} Annex;

typedef struct {
    const char *rest; /* the line after its keyword */
    Annex *annex;     /* or NULL */
    unsigned line;
    DagKeyword keyword;
} DagCommand;

struct Outline {
    const char *file;      /* interned */
    GArray *commands;      /* of DagCommand; those with an unknown keyword or a file that cannot be had are left out */
    uint64_t nodes, bytes; /* with those of all that it includes and splices */
    unsigned depth;        /* likewise; 0 while it is being read */
};

/* The outlines that have been read. Mistakes go to dag->mistakes. */
typedef struct Outlines Outlines;
Outlines *outlines_new(Dag *dag);
void outlines_free(Outlines *outlines);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Outlines, outlines_free)

/* The file, and those that it names, are relative to `folder`, which may be NULL. NULL if it cannot be read, or is
 * beyond a limit. */
const Outline *outline_read(Outlines *outlines, const char *folder, const char *file, GError **error);

/* Reads the words after SPLICE. *folder is NULL without DIR. */
bool splice_read_words(Phrase *phrase, const char **name, const char **file, const char **folder, GError **error);

const char *keyword_name(DagKeyword keyword);

/* Adds how the command is written to the error that a phrase_ function has set. Returns false. */
bool keyword_explain(DagKeyword keyword, GError **error);
