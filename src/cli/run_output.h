/* Brings what the jobs of `kuntur run` print to its own standard output and error. The jobs write files in a private
 * folder that their machines share, so none of it passes through the server, and none is lost while that is away. */
#pragma once
#include "base/error.h"

typedef struct RunOutput RunOutput;

/* Makes the folder in `parent`; with NULL, in the first of the home, current and temporary folders that allows it.
 * With `whole_lines`, no job's line is ever broken by another's. NULL on error. */
RunOutput *run_output_new(const char *parent, bool whole_lines, GError **error);

/* Deletes the folder. */
void run_output_free(RunOutput *output);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RunOutput, run_output_free)

const char *run_output_folder(const RunOutput *output);

/* The file for a job's standard output (1) or error (2). The caller frees the path. */
char *run_output_path(const RunOutput *output, int proc, int stream);

/* Has the function called before anything is printed. */
void run_output_on_print(RunOutput *output, void (*make_way)(void *data), void *data);

/* The job has started, so its files are worth looking at. */
void run_output_follow(RunOutput *output, int proc);

bool run_output_follows(const RunOutput *output, int proc);
int run_output_count_followed(const RunOutput *output);

/* These print what is new, of every job that is followed, or all the rest of one that is over. They return early at an
 * interruption (cli/interrupt.h), and from then on print only the end of a long backlog. */
bool run_output_print_news(RunOutput *output, GError **error);
bool run_output_finish(RunOutput *output, int proc, GError **error);

/* Ends the line that a job has left open on standard error, so that a message can follow. */
void run_output_end_line(RunOutput *output);
