/* Ads in MessagePack, as the wire and the store carry them: a map from each of the ad's own names to its value.
 * Undefined, booleans, numbers and strings are MessagePack's own; any other expression is extension type 0 holding
 * its text in the new syntax. Stores hold this form, so it can only grow. */
#pragma once
#include "classad/ad.h"

#include <msgpack.h>

void ad_pack(msgpack_packer *packer, const Ad *ad);

/* The parent may be NULL. NULL on error. */
Ad *ad_unpack(const msgpack_object *map, const Ad *parent, GError **error);

GBytes *ad_to_bytes(const Ad *ad);
Ad *ad_from_bytes(const void *bytes, size_t length, const Ad *parent, GError **error);
