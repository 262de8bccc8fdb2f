/* A job's arguments and environment, between HTCondor's syntaxes and vectors of strings. */
#pragma once
#include "classad/ad.h"

/* The job's arguments without the program's name, from Arguments or else Args. NULL on error. */
GStrv job_arguments(const Ad *job, GError **error);

/* The job's NAME=value pairs, from Environment or else Env. NULL on error. */
GStrv job_environment(const Ad *job, GError **error);
