/* The tree is a treap. A hash of the id stands in for the random weight, so its shape depends only on its contents. */
#include "sched/line.h"

static uint64_t weight_of(const Place *place)
{
    uint64_t mixed = (uint64_t)(uint32_t)place->id.cluster << 32 | (uint32_t)place->id.proc;

    for (int round = 0; round < 3; round++)
        mixed = (mixed ^ mixed >> 32) * UINT64_C(0x9e3779b97f4a7c15);
    return mixed;
}

static void include_branch(Place *place, const Place *branch)
{
    if (!branch)
        return;
    resources_lower_to(&place->least.request, &branch->least.request);
    place->least.serial = MIN(place->least.serial, branch->least.serial);
    place->least.duration = MIN(place->least.duration, branch->least.duration);
    resources_raise_to(&place->most, &branch->most);
    if (job_id_compare(branch->oldest, place->oldest) < 0)
        place->oldest = branch->oldest;
}

static Place *summarise(Place *place)
{
    place->least = place->need;
    place->most = place->largest;
    place->oldest = place->id;
    include_branch(place, place->before);
    include_branch(place, place->after);
    return place;
}

/* Parts a tree into what precedes a place and what follows it. */
static void split(Place *root, const Place *place, Place **before, Place **after)
{
    if (!root) {
        *before = *after = NULL;
    } else if (place_precedes(root, place)) {
        split(root->after, place, &root->after, after);
        *before = summarise(root);
    } else {
        split(root->before, place, before, &root->before);
        *after = summarise(root);
    }
}

static Place *join(Place *before, Place *after)
{
    if (!before || !after)
        return before ? before : after;
    if (weight_of(before) > weight_of(after)) {
        before->after = join(before->after, after);
        return summarise(before);
    }
    after->before = join(before, after->before);
    return summarise(after);
}

Place *line_insert(Place *root, Place *place)
{
    if (!root || weight_of(place) > weight_of(root)) {
        split(root, place, &place->before, &place->after);
        return summarise(place);
    }
    Place **branch = place_precedes(place, root) ? &root->before : &root->after;
    *branch = line_insert(*branch, place);
    return summarise(root);
}

Place *line_remove(Place *root, const Place *place)
{
    g_assert(root);
    if (root == place)
        return join(root->before, root->after);

    Place **branch = place_precedes(place, root) ? &root->before : &root->after;
    *branch = line_remove(*branch, place);
    return summarise(root);
}

void line_refresh(Place *root, const Place *place)
{
    if (root != place)
        line_refresh(place_precedes(place, root) ? root->before : root->after, place);
    summarise(root);
}

const Place *line_first(const Place *root, NeedTest *test, void *data)
{
    if (!root || !test(&root->least, data))
        return NULL;

    const Place *earlier = line_first(root->before, test, data);
    if (earlier)
        return earlier;
    return test(&root->need, data) ? root : line_first(root->after, test, data);
}
