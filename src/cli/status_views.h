/* The layouts of `status`. */
#pragma once
#include "cli/totals.h"

typedef enum {
    STATUS_SLOTS,
    STATUS_CLAIMED,
    STATUS_RUN,
    STATUS_COMPACT,
    STATUS_STATE,
    STATUS_SERVER,
    STATUS_SCHEDD,
    STATUS_SUBMITTERS,
} StatusLayout;

typedef struct {
    const char *constraint; /* on the ads that it shows */
    const Column *columns;
    const Sum *sums;
    Cell *label; /* of a row of sums */
    const Name *label_attribute;
} StatusView;

const StatusView *status_view(StatusLayout layout);
