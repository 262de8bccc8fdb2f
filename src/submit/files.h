/* The files that a job names: their full paths, and the checks that spare a user a held job. Each check objects
 * through the draft, in the name of the value that gave the path, and looks at a file only once. */
#pragma once
#include "submit/draft.h"

/* The path as seen from the folder. As in HTCondor only doubled slashes are tidied, since `..` may follow a link.
 * The caller frees the results of these three. */
char *files_join(const char *folder, const char *path);
char *files_initial_folder(Draft *draft);
char *files_in_initial_folder(Draft *draft, const char *path);

void files_check_folder(Draft *draft, const Given *given, const char *path);
void files_check_executable(Draft *draft, const Given *given, const char *path);

/* Creates the log unless it exists, or this is a dry run. */
void files_check_log(Draft *draft, const Given *given, const char *path);

/* Checks that a path in the initial folder can be read (R_OK) or written (W_OK), if SUBMIT_SKIP_FILECHECKS or the
 * description asks for that. */
void files_check_access(Draft *draft, const Given *given, const char *path, int mode);
