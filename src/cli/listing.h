/* What the commands that list ads have in common: their flags, and the query that those describe. */
#pragma once
#include "cli/filter.h"
#include "cli/grid.h"
#include "cli/print_format.h"
#include "cli/printer.h"
#include "cli/sieve.h"
#include "cli/this_pool.h"

extern const Flag listing_flags[];

/* A command's own flags take their ids from LISTING_FLAGS_END on. */
enum {
    LISTING_CONSTRAINT = 1,
    LISTING_LIMIT,
    LISTING_AUTOFORMAT,
    LISTING_FORMAT,
    LISTING_PRINT_FORMAT,
    LISTING_LONG,
    LISTING_JSON,
    LISTING_JSON_LINES,
    LISTING_XML,
    LISTING_ATTRIBUTES,
    LISTING_WIDE,
    LISTING_FILE, /* each command has its own name for it */
    LISTING_FLAGS_END,
};

/* The paragraph of --help on -autoformat's options. */
#define LISTING_HELP                                                                                                  \
    "OPTIONS of -af: j job id, h headings, l labels, V quote strings, r unevaluated, T as a duration, Y as a date,\n" \
    "and between values: t tab, n newline, `,` comma, g nothing (with a blank line before each ad)."

typedef struct Listing Listing;

/* Offers the sieve ads that are not simply one of the server's tables. */
typedef bool ListingSource(const Listing *listing, Sieve *sieve, GError **error);

struct Listing {
    Filter *filter;
    Printer *printer;
    PrintFormat *print_format; /* NULL if there is none */
    int64_t limit;
    bool forwards;
    bool shows_empty_list; /* with no rows, HTCondor's commands but condor_history print nothing for -json */
    int line_width;        /* of the default tables; 0 for any */
    Client *client;        /* NULL if the ads come from a file */

    /* With any of these, the ads go through a sieve. */
    const char *file;
    ListingSource *source;
    GPtrArray *order; /* of Expr */
    int64_t scan_limit;
    Expr *until;
};

Listing *listing_new(Table table, const Args *args);
void listing_free(Listing *listing);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Listing, listing_free)

/* Takes a word or one of listing_flags. */
bool listing_take(Listing *listing, const Arg *arg, GError **error);

/* Orders the ads that are equal in the earlier keys by this expression. */
bool listing_add_order(Listing *listing, const char *key, GError **error);

/* Call it before printing anything, so that a pool that is down leaves standard output empty. */
bool listing_connect(Listing *listing, GError **error);

bool listing_fetch(Listing *listing, RowHandler *handler, void *data, GError **error);

/* The same, with the `attributes` and `folds` of a Query. */
bool listing_fetch_excerpt(Listing *listing, const GArray *attributes, bool folds, RowHandler *handler, void *data,
                           GError **error);

/* Whether the flags ask for something else than the command's own tables. */
bool listing_is_custom(const Listing *listing);

/* Prints the ads in that way. */
bool listing_print(Listing *listing, GError **error);

/* A grid with its headings added. */
Grid *listing_grid(const Listing *listing, const Column *columns);
