#include "classad/pack.h"
#include "support.h"

static void test_round_trip(void)
{
    g_autoptr(Ad) parent = must_parse_ad("[inherited = 1]");
    g_autoptr(Ad) ad = must_parse_ad("[a = undefined; b = error; c = true; d = -9223372036854775808; e = \"\";"
                                     "f = 0.30000000000000004; g = \"\\377\\n\"; h = (1);"
                                     "i = {f * 0.30000000000000004, [j = g]}]");

    ad_set_parent(ad, parent);

    g_autoptr(GString) bytes = ad_pack_onto(g_string_new(NULL), ad);
    g_autoptr(Ad) again = ad_from_bytes(bytes->str, bytes->len, parent, NULL);
    g_assert_true(ad_parent(again) == parent);
    g_assert_cmpuint(ad_size(again), ==, ad_size(ad));
    for (size_t i = 0; i < ad_size(ad); i++)
        g_assert_true(expr_equal(ad_attribute(ad, i)->expr, ad_lookup(again, ad_attribute(ad, i)->name)));
}

/* Stores hold these bytes, so they must not change. */
static void test_stored_form(void)
{
    static const char expected[] = "\x81\xA1x\xC7\x05\x00y + 1";
    g_autoptr(Ad) ad = must_parse_ad("[x = y+1]");
    g_autoptr(GString) bytes = ad_pack_onto(g_string_new(NULL), ad);

    g_assert_cmpmem(bytes->str, bytes->len, expected, sizeof expected - 1);
}

#define BYTES(text) text, sizeof(text) - 1

static void test_bad_bytes_are_refused(void)
{
    static const struct {
        const char *bytes;
        size_t length;
        const char *message;
    } cases[] = {
        {BYTES(""), "not a map"},
        {BYTES("\x81\xA1x"), "not a name and a plain value"},
        {BYTES("\xDF\xFF\xFF"), "not a map"},
        {BYTES("\xDF\xFF\xFF\xFF\xFF"), "attribute 1 "},
        {BYTES("\x81\xA1x\xDD\xFF\xFF\xFF\xFF"), "not a name and a plain value"},
        {BYTES("\x81\xA1x\xDB\xFF\xFF\xFF\xFF"), "not a name and a plain value"},
        {BYTES("\x80\x80"), "not one whole"},
        {BYTES("\x90"), "not a map"},
        {BYTES("\x81\x01\x01"), "its name is not a string"},
        {BYTES("\x81\xA2x\x00\x01"), "holds a NUL"},
        {BYTES("\x81\xA1x\xA2y\x00"), "holds a NUL"},
        {BYTES("\x82\xA1x\x01\xA1y\x90"), "attribute 2 of a packed ad is damaged: it is not a name and a plain"},
        {BYTES("\x81\xA1x\xCF\x80\x00\x00\x00\x00\x00\x00\x00"), "no type"},
        {BYTES("\x81\xA1x\xD4\x01y"), "no type"},
        {BYTES("\x81\xA1x\xD4\x00("), "expected a value"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        GError *error = NULL;
        g_assert_null(ad_from_bytes(cases[i].bytes, cases[i].length, NULL, &error));
        check_error(&error, cases[i].message);
    }
}

static void test_damage_gives_an_ad_or_an_error(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    g_autoptr(Ad) ad = must_parse_ad("[a = 1.5; b = \"text\"; c = {a ?: -1, [d = f(\"\\n\")]}['x y'] ? .e : MY.g]");
    g_autoptr(GString) bytes = ad_pack_onto(g_string_new(NULL), ad);
    int size = (int)bytes->len;

    for (int i = 0; i < 10000; i++) {
        g_autofree char *copy = g_memdup2(bytes->str, size);
        g_autoptr(GError) error = NULL;
        unsigned char byte = g_rand_int(random);
        copy[g_rand_int_range(random, 0, size)] = (char)byte;

        g_autoptr(Ad) damaged = ad_from_bytes(copy, size, NULL, &error);
        g_assert_true((damaged == NULL) == (error != NULL));
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/pack/round-trip", test_round_trip);
    g_test_add_func("/pack/stored-form", test_stored_form);
    g_test_add_func("/pack/bad-bytes-are-refused", test_bad_bytes_are_refused);
    g_test_add_func("/pack/damage-gives-an-ad-or-an-error", test_damage_gives_an_ad_or_an_error);
    return g_test_run();
}
