#include "base/chart_library.h"
#include "base/embed.h"

EMBED(chart_library);
