/* A file of ads in brackets, as `q -long:new` or `q -json` prints them: a list of ads, or one alone. */
#pragma once
#include "classad/ad.h"

/* Appends each ad, to unref. The path "-" is standard input. */
bool ad_list_read(const char *path, bool is_json, GPtrArray *ads, GError **error);
