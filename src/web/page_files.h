/* The dashboard's files: all of web/page/, and the chart library. They are part of the program. */
#pragma once

/* The text of the file at a path such as /style.css, and its media type; NULL if there is none. */
const char *page_file(const char *path, const char **type);
