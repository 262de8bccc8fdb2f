/* DAG files in a folder of the test's own, and what they come to, as text. */
#pragma once
#include "dag/graph.h"

/* Adds a test that runs in a new, empty current folder. */
void sample_add_test(const char *name, GTestFunc test);

/* Creates the file's folder too. */
void sample_write(const char *path, const char *text);

/* The caller frees these. */
char *sample_read(const char *path);
DagOptions *sample_options(void); /* for flow.dag */
Config *sample_config(const char *text);
Dag *sample_dag(const char *text); /* as flow.dag, mistakes and all */

/* "A(a.sub retry=2) B(b.sub) A>B", with ~ for a weak link; or the mistakes, one to a line. The caller frees it. */
char *sample_describe(const Dag *dag);
