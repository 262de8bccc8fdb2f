#include "classad/cell.h"

#include <glib.h>

enum { PIECES = 500, LARGEST = 200, ROUNDS = 50000 };

static void test_pieces_keep_their_bytes(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    unsigned char *pieces[PIECES] = {0};
    size_t sizes[PIECES] = {0};

    for (int round = 0; round < ROUNDS; round++) {
        int i = g_rand_int_range(random, 0, PIECES);
        size_t size = g_rand_int_range(random, 0, LARGEST);
        pieces[i] = cell_resize(pieces[i], sizes[i], size);
        g_assert_cmpuint((guintptr)pieces[i] % sizeof(void *), ==, 0);
        for (size_t at = 0; at < size; at++) {
            if (at < sizes[i])
                g_assert_cmpuint(pieces[i][at], ==, (i + at) % 256);
            pieces[i][at] = (i + at) % 256;
        }
        sizes[i] = size;
    }
    for (int i = 0; i < PIECES; i++)
        cell_free(pieces[i], sizes[i]);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/cell/pieces-keep-their-bytes", test_pieces_keep_their_bytes);
    return g_test_run();
}
