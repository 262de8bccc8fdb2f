/* HTCondor's -name and -pool, which choose among servers. Scripts pass them even for the local one, so they are taken
 * when they name this pool's host: the one in the token of KUNTUR_TOKEN_FILE, else this one. */
#pragma once
#include "cli/args.h"

/* args_parse checks these itself; the command never sees them. */
extern const Flag this_pool_flags[];
/* The second alone, for a command whose -name is a machine. */
#define THIS_POOL_FLAG_ONLY (this_pool_flags + 1)
enum { THIS_POOL_FLAG = -1 };

/* `name` is [anything@]host[:port]. */
bool this_pool_check(const char *name, GError **error);

/* "host : <where>", as in the banner of `q`. The caller frees it. */
char *this_pool_describe(void);

/* Whether two host names are equal, or one is the other without its domain. */
bool host_names_agree(const char *a, const char *b);
