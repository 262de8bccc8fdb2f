/* A line of waiting work, in the order in which it is served. It is a search tree in which each place knows the least
 * that anything under it requests, so a search for the first that fits passes over all that is too large at once.
 * (GLib's trees cannot keep such a summary.) A place is the first member of what waits there, so
 * a cast leads from one to the other. The empty line is NULL. */
#pragma once
#include "job/id.h"
#include "job/resources.h"

typedef struct Place Place;

struct Place {
    /* Set by the owner, while the place is in no line. The highest priority is first, then the lowest id. */
    int64_t priority;
    JobId id; /* unique in the line */
    Resources request;

    /* Of this place and all under it. */
    Resources least;
    JobId oldest;

    Place *before, *after;
};

/* Each returns the new root. */
Place *line_insert(Place *root, Place *place);
Place *line_remove(Place *root, const Place *place);

bool place_precedes(const Place *place, const Place *other);
