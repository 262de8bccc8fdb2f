/* Selects and orders ads in the command itself, for the listings that the server cannot answer alone: those from a
 * file, in another order, or of the history down to a given job. The ads that pass stay in memory. */
#pragma once
#include "client/client.h"

typedef struct {
    Selection selection;
    int64_t limit;      /* of the ads that pass; 0 for none */
    int64_t scan_limit; /* of the ads that are looked at; 0 for none */
    const Expr *until;  /* true of the first ad that is no longer looked at; may be NULL */

    GPtrArray *passed; /* owns the ads */
    int64_t scanned;
    bool is_full; /* it ignores any further ad */
} Sieve;

/* A RowHandler whose data is the sieve. */
void sieve_add(const Ad *ad, void *data);

/* `keys` is an array of Expr; the first decides most. Numbers come before strings, and those before other values.
 * Digits within strings compare as numbers, so node9 comes before node10. */
void sieve_sort(Sieve *sieve, const GPtrArray *keys);
