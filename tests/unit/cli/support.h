/* What the tests of the commands' parts share. */
#pragma once
#include "classad/ad.h"

/* From Name=expression items in the new syntax, parted by semicolons. */
Ad *make_ad(const Ad *parent, const char *attributes);

/* Diverts standard output until one of the other two is called. */
void capture_output(void);
char *captured_output(void);
void assert_printed(const char *expected);
