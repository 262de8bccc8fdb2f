/* What a job's ad says of its files, as plain data that any thread may read. Each end makes its own from its own copy
 * of the ad, so the server takes no worker's word for where a file belongs. */
#pragma once
#include "classad/eval.h"

/* What the job's standard output and error are called in the scratch folder, and on the way back. */
#define SANDBOX_STDOUT "_condor_stdout"
#define SANDBOX_STDERR "_condor_stderr"

typedef struct {
    char *path;  /* as the ad has it */
    bool copied; /* else it is a path on the worker */
    bool streamed;
} JobFile;

typedef struct {
    char *folder; /* the initial one */
    JobFile program, input, output, errors;
    GStrv inputs;
    GStrv outputs;          /* NULL for whatever is new or changed */
    GStrv checkpoint_files; /* NULL for the same as the outputs */
    GHashTable *arrivals;   /* the set of the outputs' travelling names */
    GHashTable *remaps;     /* travelling name -> path */
    char *output_folder;
    char *output_url; /* one of the URLs that outputs are to go to, or NULL */
    bool preserves_paths;
    int64_t input_limit_mb, output_limit_mb; /* negative for none */
    bool only_on_success;
    int64_t success_code;
    bool saves_on_evict;
    bool checkpoints_itself;
    int64_t spooled_at; /* when inputs were put in the folder, if it is in the spool; else 0 */
} Manifest;

/* Main thread only. */
Manifest *manifest_new(const Ad *job);
void manifest_free(Manifest *manifest);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Manifest, manifest_free)

/* Whether the job's runs leave checkpoints. Main thread only. */
bool manifest_wants_checkpoints(const Ad *job);

bool manifest_is_url(const char *entry);

/* The path itself if it is absolute, else the path from the folder. The caller frees it, like the next one. */
char *manifest_join(const char *folder, const char *path);

/* The name under which an entry of a list travels. It is empty where the entry stands for a folder's contents. */
char *manifest_travelling_name(const char *entry, bool preserves_paths);

typedef struct {
    char *path;
    char *declared; /* the part of the path that the job's ad chose; the worker chose the rest */
} Destination;

void destination_clear(Destination *destination);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Destination, destination_clear)

/* Where the output with this travelling name belongs. The path is NULL if the job has no such output. */
Destination manifest_destination(const Manifest *manifest, const char *name, bool is_folder);
