#include "classad/pack.h"
#include "classad/node.h"
#include "classad/print.h"

enum { EXTENSION_EXPR = 0 };

static void pack_string(msgpack_packer *packer, const char *text)
{
    msgpack_pack_str_with_body(packer, text, strlen(text));
}

static void pack_source(msgpack_packer *packer, const Expr *expr)
{
    g_autoptr(GString) text = g_string_new(NULL);

    expr_print(text, expr, SYNTAX_NEW);
    msgpack_pack_ext_with_body(packer, text->str, text->len, EXTENSION_EXPR);
}

static void pack_expr(msgpack_packer *packer, const Expr *expr)
{
    Value value = expr->kind == EXPR_LITERAL ? literal_value(expr) : ERROR_VALUE;

    if (value.type == VALUE_UNDEFINED)
        msgpack_pack_nil(packer);
    else if (value.type == VALUE_BOOL)
        (value.boolean ? msgpack_pack_true : msgpack_pack_false)(packer);
    else if (value.type == VALUE_INT)
        msgpack_pack_int64(packer, value.integer);
    else if (value.type == VALUE_REAL)
        msgpack_pack_double(packer, value.real);
    else if (value.type == VALUE_STRING)
        pack_string(packer, value.string);
    else
        pack_source(packer, expr);
}

void ad_pack(msgpack_packer *packer, const Ad *ad)
{
    msgpack_pack_map(packer, ad_size(ad));
    for (size_t i = 0; i < ad_size(ad); i++) {
        pack_string(packer, name_text(ad_attribute(ad, i)->name));
        pack_expr(packer, ad_attribute(ad, i)->expr);
    }
}

/* As a string literal. */
static Expr *unpack_text(const char *bytes, size_t length, GError **error)
{
    if (length && memchr(bytes, '\0', length)) {
        fail(error, "its text holds a NUL");
        return NULL;
    }
    return literal_new_text(length ? bytes : "", length);
}

static Expr *unpack_expr(const msgpack_object *object, GError **error)
{
    const msgpack_object_union *via = &object->via;

    if (object->type == MSGPACK_OBJECT_NIL)
        return expr_new_value(&UNDEFINED_VALUE);
    if (object->type == MSGPACK_OBJECT_BOOLEAN)
        return expr_new_bool(via->boolean);
    if (object->type == MSGPACK_OBJECT_NEGATIVE_INTEGER ||
        (object->type == MSGPACK_OBJECT_POSITIVE_INTEGER && via->u64 <= INT64_MAX))
        return expr_new_int(via->i64);
    if (object->type == MSGPACK_OBJECT_FLOAT32 || object->type == MSGPACK_OBJECT_FLOAT64)
        return expr_new_real(via->f64);
    if (object->type == MSGPACK_OBJECT_STR)
        return unpack_text(via->str.ptr, via->str.size, error);
    if (object->type == MSGPACK_OBJECT_EXT && via->ext.type == EXTENSION_EXPR) {
        g_autoptr(Expr) text = unpack_text(via->ext.ptr, via->ext.size, error);
        return text ? expr_parse(literal_value(text).string, SYNTAX_NEW, error) : NULL;
    }
    fail(error, "its value is of no type that an ad holds");
    return NULL;
}

static bool unpack_attribute(const msgpack_object_kv *pair, GArray *attributes, GError **error)
{
    if (pair->key.type != MSGPACK_OBJECT_STR)
        return fail(error, "its name is not a string");

    g_autoptr(Expr) name = unpack_text(pair->key.via.str.ptr, pair->key.via.str.size, error);
    Expr *expr = name ? unpack_expr(&pair->val, error) : NULL;
    if (expr)
        g_array_append_vals(attributes, &(Attribute){name_borrow(literal_value(name).string), expr}, 1);
    return expr != NULL;
}

static bool count_parts(size_t *parts, size_t more, GError **error)
{
    *parts += more;
    return *parts <= PACK_PART_LIMIT ||
           fail(error, "the ads have more parts than the limit of %d; pass large data in files", PACK_PART_LIMIT);
}

static bool is_map(unsigned char tag)
{
    return (tag & 0xf0) == 0x80 || tag == 0xde || tag == 0xdf;
}

static bool is_array(unsigned char tag)
{
    return (tag & 0xf0) == 0x90 || tag == 0xdc || tag == 0xdd;
}

static bool read_map_size(PackedAds *packed, size_t *size)
{
    const unsigned char *at = (const unsigned char *)packed->bytes + packed->offset;

    if (packed->offset == packed->length || !is_map(*at))
        return false;

    size_t digits = *at == 0xdf ? 4 : *at == 0xde ? 2 : 0;
    if (digits >= packed->length - packed->offset)
        return false;
    *size = digits ? 0 : *at & 0x0f;
    for (size_t i = 1; i <= digits; i++)
        *size = *size << 8 | at[i];
    packed->offset += 1 + digits;
    return true;
}

/* msgpack-c reserves room for as many items as a map or an array claims, so it is shown neither. The value points
 * into the bytes. */
static bool read_scalar(PackedAds *packed, msgpack_zone *zone, msgpack_object *value)
{
    if (packed->offset == packed->length || is_map(packed->bytes[packed->offset]) ||
        is_array(packed->bytes[packed->offset]))
        return false;
    return msgpack_unpack(packed->bytes, packed->length, &packed->offset, zone, value) > MSGPACK_UNPACK_CONTINUE;
}

static bool read_attribute(PackedAds *packed, GArray *attributes, GError **error)
{
    msgpack_zone zone = {0}; /* a scalar takes nothing from it */
    msgpack_object_kv pair;

    if (!read_scalar(packed, &zone, &pair.key) || !read_scalar(packed, &zone, &pair.val))
        return fail(error, "it is not a name and a plain value in MessagePack");
    return unpack_attribute(&pair, attributes, error);
}

/* `is_limited` is false for a store, which must open whatever it holds. */
static Ad *read_ad(PackedAds *packed, bool is_limited, const Ad *parent, GError **error)
{
    g_autoptr(GArray) attributes = attributes_new();
    size_t size;

    if (!read_map_size(packed, &size)) {
        fail(error, "a packed ad is damaged: it is not a map in MessagePack");
        return NULL;
    }
    for (size_t i = 0; i < size; i++) {
        if (!read_attribute(packed, attributes, error)) {
            g_prefix_error(error, "attribute %zu of a packed ad is damaged: ", i + 1);
            return NULL;
        }
        const Expr *value = g_array_index(attributes, Attribute, i).expr;
        if (is_limited && !count_parts(&packed->parts, value->depth ? expr_size(value).parts : 1, error))
            return NULL;
    }
    Ad *ad = ad_new(parent);
    ad_set_all(ad, attributes);
    return ad;
}

Ad *ad_unpack_next(PackedAds *packed, GError **error)
{
    return count_parts(&packed->parts, 1, error) ? read_ad(packed, true, NULL, error) : NULL;
}

static int append_bytes(void *string, const char *bytes, size_t length)
{
    g_string_append_len(string, bytes, (gssize)length);
    return 0;
}

GString *ad_pack_onto(GString *bytes, const Ad *ad)
{
    ad_pack(&(msgpack_packer){bytes, append_bytes}, ad);
    return bytes;
}

Ad *ad_from_bytes(const void *bytes, size_t length, const Ad *parent, GError **error)
{
    PackedAds packed = {bytes, .length = length};
    g_autoptr(Ad) ad = read_ad(&packed, false, parent, error);

    if (ad && packed.offset != length) {
        fail(error, "a packed ad is damaged: it is not one whole MessagePack value");
        return NULL;
    }
    return g_steal_pointer(&ad);
}
