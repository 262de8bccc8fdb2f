/* page.js, for export_page.c: a source embeds one file. */
#include "base/embed.h"

EMBED(simulate_script);
