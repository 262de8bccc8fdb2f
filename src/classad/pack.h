/* Ads in MessagePack, as the wire and the store carry them: a map from each of the ad's own names to its value.
 * Undefined, booleans, numbers and strings are MessagePack's own; any other expression is extension type 0 holding
 * its text in the new syntax. Stores hold this form, so it can only grow. */
#pragma once
#include "classad/ad.h"

#include <msgpack.h>

void ad_pack(msgpack_packer *packer, const Ad *ad);

/* A few bytes can stand for a part, which takes a hundred or two in memory. */
enum { PACK_PART_LIMIT = 2500000 };

/* Ads one after another, from a source that is not trusted. */
typedef struct {
    const char *bytes;
    size_t length;
    size_t offset;
    size_t parts; /* so far */
} PackedAds;

/* NULL on error, which includes more than PACK_PART_LIMIT parts in all. */
Ad *ad_unpack_next(PackedAds *packed, GError **error);

/* Returns `bytes`. */
GString *ad_pack_onto(GString *bytes, const Ad *ad);

/* The parent may be NULL. NULL on error. */
Ad *ad_from_bytes(const void *bytes, size_t length, const Ad *parent, GError **error);
