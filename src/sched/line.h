/* A line of waiting work, in the order in which it is served. It is a search tree in which each place knows the least
 * that anything under it requests, so a search for the first that fits passes over all that is too large at once.
 * (GLib's trees cannot keep such a summary.) A place is the first member of what waits there, so
 * a cast leads from one to the other. The empty line is NULL. */
#pragma once
#include "job/id.h"
#include "job/resources.h"

/* What a job asks for that is no part of its class. Less of any part is never harder to meet. */
typedef struct {
    Resources request;
    int64_t serial;   /* see jobcount.h */
    int64_t duration; /* see job_execute_bound */
} Need;

#define UNLIMITED_DURATION INT64_MAX

typedef struct Place Place;

struct Place {
    /* Set by the owner, while the place is in no line. The highest priority is first, then the lowest id. */
    int64_t priority;
    JobId id; /* unique in the line */
    Need need;
    Resources largest; /* request of the jobs that wait here */

    /* Of this place and all under it. */
    Need least;
    Resources most;
    JobId oldest;

    Place *before, *after;
};

static inline bool place_precedes(const Place *place, const Place *other)
{
    if (place->priority != other->priority)
        return place->priority > other->priority;
    return job_id_compare(place->id, other->id) < 0;
}

/* Each returns the new root. */
Place *line_insert(Place *root, Place *place);
Place *line_remove(Place *root, const Place *place);

/* Call it after changing the need or the largest request of a place in the line. */
void line_refresh(Place *root, const Place *place);

/* The first place whose need passes a test. The test is also put to the least need of a branch, to pass over it. */
typedef bool NeedTest(const Need *need, void *data);
const Place *line_first(const Place *root, NeedTest *test, void *data);
