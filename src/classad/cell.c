#include "classad/cell.h"

#include <glib.h>

enum { GRAIN = 8, BLOCK_SIZE = 1 << 16, LARGEST_EXACT = 4096 };

/* AddressSanitizer can watch only what comes from malloc. */
#if defined(__SANITIZE_ADDRESS__) || g_macro__has_feature(address_sanitizer)
enum { LARGEST_CELL = 0 };
#else
enum { LARGEST_CELL = 96 };
#endif

typedef struct Vacancy {
    struct Vacancy *next;
} Vacancy;

static Vacancy *vacancies[LARGEST_CELL / GRAIN + 1]; /* by grains */
static char *fresh;                                  /* what is left of the newest block */
static size_t fresh_size;

static gboolean fits_a_cell(size_t size)
{
    return size && size <= LARGEST_CELL;
}

static size_t grains_in(size_t size)
{
    return (size + GRAIN - 1) / GRAIN;
}

/* Large blocks come in steps of at most an eighth, so that one which grows a little at a time is seldom copied. */
static size_t room_for(size_t size)
{
    size_t step = size > LARGEST_EXACT ? (size_t)1 << (g_bit_storage(size) - 4) : 1;

    return (size + step - 1) & ~(step - 1);
}

static void *carve(size_t size)
{
    if (fresh_size < size) {
        fresh = g_malloc(BLOCK_SIZE);
        fresh_size = BLOCK_SIZE;
    }
    fresh += size;
    fresh_size -= size;
    return fresh - size;
}

void *cell_new(size_t size)
{
    if (!fits_a_cell(size))
        return g_malloc(room_for(size));

    Vacancy *cell = vacancies[grains_in(size)];
    if (!cell)
        return carve(grains_in(size) * GRAIN);
    vacancies[grains_in(size)] = cell->next;
    return cell;
}

void cell_free(void *cell, size_t size)
{
    if (!fits_a_cell(size)) {
        g_free(cell);
        return;
    }
    ((Vacancy *)cell)->next = vacancies[grains_in(size)];
    vacancies[grains_in(size)] = cell;
}

void *cell_resize(void *cell, size_t size, size_t new_size)
{
    if (size == new_size)
        return cell;
    if (!fits_a_cell(size) && !fits_a_cell(new_size))
        return room_for(size) == room_for(new_size) ? cell : g_realloc(cell, room_for(new_size));

    void *resized = cell_new(new_size);
    if (size && new_size)
        memcpy(resized, cell, MIN(size, new_size));
    cell_free(cell, size);
    return resized;
}
