/* Chart.js 3, as the system had it when Kuntur was built, for pages that must need no other file. */
#pragma once

extern const char chart_library[];
