#include "web/page_files.h"
#include "base/chart_library.h"

#include <glib.h>

/* Each file's name and then its text, with a zero after each and one more at the end. CMake gives the names. */
__asm__(".pushsection .rodata.embedded, \"a\"\n"
        ".global embedded_pages\n"
        "embedded_pages:\n"
        ".irp file, " PAGE_FILES "\n"
        ".asciz \"/\\file\"\n"
        ".incbin \"" PAGE_FOLDER "/\\file\"\n"
        ".byte 0\n"
        ".endr\n"
        ".byte 0\n"
        ".popsection");
extern const char embedded_pages[];

static const char *type_of(const char *path)
{
    static const char *const types[][2] = {
        {".html", "text/html; charset=utf-8"},
        {".css", "text/css; charset=utf-8"},
        {".js", "text/javascript; charset=utf-8"},
        {".svg", "image/svg+xml"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(types); i++) {
        if (g_str_has_suffix(path, types[i][0]))
            return types[i][1];
    }
    return "text/plain; charset=utf-8";
}

const char *page_file(const char *path, const char **type)
{
    if (g_str_equal(path, "/"))
        path = "/index.html";
    *type = type_of(path);
    if (g_str_equal(path, "/chart.js"))
        return chart_library;
    for (const char *name = embedded_pages, *text; *name; name = text + strlen(text) + 1) {
        text = name + strlen(name) + 1;
        if (g_str_equal(name, path))
            return text;
    }
    return NULL;
}
