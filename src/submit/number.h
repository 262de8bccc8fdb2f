/* Numbers as a description writes them. Each function returns false if the text is not of its kind. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

enum { KIBIBYTE = 1 << 10, MEBIBYTE = 1 << 20 };

/* An expression that needs no ad, such as `3`, `2 * 4` or `True`. A real is truncated. */
bool number_read_int(const char *text, int64_t *result);
bool number_read_bool(const char *text, bool *result);

/* A size such as `512`, `1.5G` or `20 MB`, rounded up to a number of units. A bare number counts units. */
bool number_read_size(const char *text, int64_t unit, int64_t *result);
