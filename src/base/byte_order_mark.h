/* The mark that some editors put at the start of a file of UTF-8. */
#pragma once
#include <string.h>

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

static inline const char *skip_byte_order_mark(const char *text)
{
    return strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0 ? text + strlen(BYTE_ORDER_MARK) : text;
}
