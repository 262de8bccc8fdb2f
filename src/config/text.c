#include "config/text.h"
#include "base/byte_order_mark.h"
#include "base/fd.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

/* Ends every line with one "\n", in place. */
static void unify_line_ends(GString *text)
{
    char *to = memchr(text->str, '\r', text->len);

    if (to) {
        for (const char *from = to; from < text->str + text->len; from++) {
            if (from[0] != '\r' || from[1] != '\n')
                *to++ = *from == '\r' ? '\n' : *from;
        }
        g_string_truncate(text, to - text->str);
    }
    if (text->len && text->str[text->len - 1] != '\n')
        g_string_append_c(text, '\n');
}

static bool check_is_text(const GString *text, const char *source, GError **error)
{
    Origin origin = {source, 1};

    if (g_str_has_prefix(text->str, "\xFF\xFE") || g_str_has_prefix(text->str, "\xFE\xFF"))
        return fail(error, "%s is in UTF-16; save it as UTF-8", source);
    if (text->len > TEXT_MAX_BYTES)
        return fail(error, "%s is larger than the limit of %d MiB; split it", source, TEXT_MAX_BYTES >> 20);
    if (strlen(text->str) == text->len)
        return true;
    for (const char *byte = text->str; *byte; byte++)
        origin.line += *byte == '\n';
    return fail_at(error, &origin, "there is a NUL byte, so this is binary or UTF-16; save it as UTF-8 text");
}

/* Takes over the bytes. */
static char *normalise(GString *bytes, const char *source, GError **error)
{
    bool is_text = check_is_text(bytes, source, error);

    if (is_text && g_str_has_prefix(bytes->str, BYTE_ORDER_MARK))
        g_string_erase(bytes, 0, strlen(BYTE_ORDER_MARK));
    if (is_text)
        unify_line_ends(bytes);
    return g_string_free(bytes, !is_text);
}

/* Stops at the first sign that the input is no text, since a device or a command may never end. */
static char *text_from_fd(int fd, const char *source, GError **error)
{
    g_autoptr(GString) bytes = g_string_new(NULL);
    char block[16384];

    while (bytes->len <= TEXT_MAX_BYTES) {
        ssize_t count = read(fd, block, sizeof block);
        if (count < 0 && errno == EINTR)
            continue;
        if (count < 0) {
            fail_errno(error, "cannot read %s", source);
            return NULL;
        }
        g_string_append_len(bytes, block, count);
        if (count == 0 || memchr(block, 0, count))
            break;
    }
    return normalise(g_steal_pointer(&bytes), source, error);
}

char *text_from_bytes(const char *bytes, size_t length, const char *source, GError **error)
{
    return normalise(g_string_new_len(bytes, length), source, error);
}

char *text_from_file(const char *path, GError **error)
{
    if (g_str_equal(path, "-"))
        return text_from_fd(STDIN_FILENO, "standard input", error);

    g_auto(Fd) fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) {
        fail_errno(error, "cannot read %s", path);
        return NULL;
    }
    return text_from_fd(fd, path, error);
}

static bool await_success(GPid pid, GError **error)
{
    int status;

    while (waitpid(pid, &status, 0) < 0) {
        if (errno != EINTR)
            return fail_errno(error, "cannot wait for it");
    }
    return g_spawn_check_wait_status(status, error);
}

char *text_from_command(const char *command, GError **error)
{
    g_autofree char *source = g_strdup_printf("the output of `%s`", command);
    g_auto(GStrv) words = NULL;
    g_auto(Fd) output = -1;
    GPid pid;

    if (!g_shell_parse_argv(command, NULL, &words, error) ||
        !g_spawn_async_with_pipes(NULL, words, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL, &pid,
                                  NULL, &output, NULL, error)) {
        g_prefix_error(error, "cannot run `%s`: ", command);
        return NULL;
    }
    g_autofree char *text = text_from_fd(output, source, error);
    if (!text) {
        kill(pid, SIGKILL);
        await_success(pid, NULL);
        return NULL;
    }
    if (!await_success(pid, error)) {
        g_prefix_error(error, "`%s` failed: ", command);
        return NULL;
    }
    return g_steal_pointer(&text);
}

GStrv text_split_list(const char *list)
{
    static const char separators[] = ", \t\n";
    GPtrArray *words = g_ptr_array_new();

    while (*(list += strspn(list, separators))) {
        size_t length = strcspn(list, separators);
        g_ptr_array_add(words, g_strndup(list, length));
        list += length;
    }
    g_ptr_array_add(words, NULL);
    return (GStrv)g_ptr_array_free(words, FALSE);
}
