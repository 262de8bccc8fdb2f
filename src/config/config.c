#include "config/config.h"
#include "config/audit.h"
#include "config/predefined.h"
#include "config/sources.h"
#include "config/text.h"
#include "config/typed.h"

struct Config {
    Reader reader;
    Sources *sources;
    GHashTable *values; /* lower-case name -> Typed, for the reader's settings; a family's own is its default */
    GPtrArray *members; /* the names of the families' members that are set, in order; interned */
    bool references_marked;
};

static void value_free(void *value)
{
    typed_clear(value);
    g_free(value);
}

static Config *config_new(Reader reader)
{
    Config *config = g_new(Config, 1);

    *config = (Config){reader, sources_new(reader_subsystems(reader)),
                       g_hash_table_new_full(g_str_hash, g_str_equal, g_free, value_free), g_ptr_array_new(), false};
    return config;
}

void config_free(Config *config)
{
    sources_free(config->sources);
    g_hash_table_unref(config->values);
    g_ptr_array_unref(config->members);
    g_free(config);
}

static const Typed *lookup(const Config *config, const char *name)
{
    g_autofree char *key = g_ascii_strdown(name, -1);

    return g_hash_table_lookup(config->values, key);
}

static Typed *add_value(Config *config, const char *name)
{
    Typed *value = g_new0(Typed, 1);

    g_hash_table_insert(config->values, g_ascii_strdown(name, -1), value);
    return value;
}

/* After a mistake, the value is the default. */
static bool read_value(Config *config, const Setting *setting, const char *name, GError **error)
{
    Typed *value = add_value(config, name);

    if (typed_read(config->sources->macros, setting, name, value, error))
        return true;
    typed_clear(value);
    typed_read_default(config->sources->macros, setting, value, NULL);
    return false;
}

static bool read_setting(Config *config, const Setting *setting, GError **error)
{
    if (!setting_is_for(setting, config->reader))
        return true;
    if (!setting_is_family(setting))
        return read_value(config, setting, setting->name, error);
    typed_read_default(config->sources->macros, setting, add_value(config, setting->name), NULL);
    return true;
}

static bool is_referred_to(Config *config, const Macro *macro)
{
    if (!config->references_marked)
        audit_mark_references(config->sources->macros, config->reader);
    config->references_marked = true;
    return macro->used;
}

/* A site's own macro may look like a member, as RUNTIME_LIMIT = 2 * RequestTime does. It is taken for one unless its
 * value does not suit the family and a setting refers to it. */
static bool read_member(Config *config, const Macro *macro, GError **error)
{
    if (is_predefined(macro))
        return true;

    Scoped scoped = setting_scope(name_text(macro->name));
    const Setting *setting = setting_find(scoped.bare);
    if ((scoped.has_prefix && scoped.reader != config->reader) || !setting_is_for(setting, config->reader) ||
        lookup(config, scoped.bare))
        return true;
    if (!read_value(config, setting, scoped.bare, error) && !is_referred_to(config, macro))
        return false;
    g_clear_error(error);
    if (config_is_set(config, scoped.bare))
        g_ptr_array_add(config->members, (char *)scoped.bare);
    return true;
}

/* Past the limit on work not even a default expands, so there is no reading on. */
static bool forgive(Sources *sources, GError **error)
{
    return macro_table_charge(sources->macros, 0, NULL) && sources_forgive(sources, error);
}

static bool read_values(Config *config, GError **error)
{
    Sources *sources = config->sources;

    macro_table_meter(sources->macros, true);
    for (const Setting *setting = settings; setting->name; setting++) {
        if (!read_setting(config, setting, error) && !forgive(sources, error))
            return false;
    }
    for (size_t index = 0; index < macro_table_size(sources->macros); index++) {
        if (!read_member(config, macro_table_peek(sources->macros, index), error) && !forgive(sources, error))
            return false;
    }

    bool is_whole = macro_table_charge(sources->macros, 0, error);
    macro_table_meter(sources->macros, false);
    return is_whole;
}

Config *config_load(Reader reader, GError **error)
{
    g_autoptr(Config) config = config_new(reader);

    if (!sources_read(config->sources, NULL, error) || !read_values(config, error))
        return NULL;
    return g_steal_pointer(&config);
}

Config *config_load_under(Reader reader, const char *last_file, GError **error)
{
    g_autoptr(Config) config = config_new(reader);
    g_autofree char *text = text_from_file(last_file, error);

    if (!text || !sources_read(config->sources, NULL, error) ||
        !sources_read_text(config->sources, text, last_file, error) || !read_values(config, error))
        return NULL;
    return g_steal_pointer(&config);
}

Config *config_from_text(Reader reader, const char *text, GError **error)
{
    g_autoptr(Config) config = config_new(reader);

    if (!sources_read_text(config->sources, text, "config", error) || !read_values(config, error))
        return NULL;
    return g_steal_pointer(&config);
}

static void report(const Config *config, GPtrArray *misspellings, GPtrArray *warnings)
{
    for (guint index = 0; index < config->sources->warnings->len; index++)
        g_ptr_array_add(warnings, g_strdup(config->sources->warnings->pdata[index]));
    macro_table_meter(config->sources->macros, true);
    audit_macros(config->sources->macros, config->reader, misspellings, warnings);

    g_autoptr(GError) error = NULL;
    if (!macro_table_charge(config->sources->macros, 0, &error))
        g_ptr_array_add(warnings, g_strdup_printf("the search for names without effect is unsure: %s", error->message));
    macro_table_meter(config->sources->macros, false);
}

Config *config_examine(Reader reader, const char *main_file, GPtrArray *errors, GPtrArray *warnings)
{
    g_autoptr(Config) config = config_new(reader);
    g_autoptr(GError) error = NULL;

    config->sources->errors = errors;
    if (!sources_read(config->sources, main_file, &error) || !read_values(config, &error)) {
        g_ptr_array_add(errors, g_strdup(error->message));
        return NULL;
    }
    config->sources->errors = NULL;
    report(config, errors, warnings);
    return g_steal_pointer(&config);
}

static const Typed *find_value(const Config *config, const char *name, SettingType type)
{
    const Typed *value = lookup(config, name);
    const Setting *setting = value ? value->setting : setting_find(name);

    if (!setting_is_for(setting, config->reader) ||
        (setting->type != type && !(setting->type == SETTING_INT && type == SETTING_REAL)))
        g_error("the table of settings does not give %s this type and reader", name);
    return value ? value : lookup(config, setting->name);
}

bool config_is_set(const Config *config, const char *name)
{
    const Typed *value = lookup(config, name);

    return value && value->is_set;
}

Origin config_origin(const Config *config, const char *name)
{
    const Typed *value = lookup(config, name);

    return value ? value->origin : default_origin;
}

GStrv config_members(const Config *config, const char *family)
{
    const Setting *row = setting_find(family);
    g_autoptr(GStrvBuilder) members = g_strv_builder_new();

    for (guint index = 0; index < config->members->len; index++) {
        const char *name = config->members->pdata[index];
        g_autofree char *member = setting_find(name) == row ? setting_member(row, name) : NULL;
        if (member)
            g_strv_builder_add(members, member);
    }
    return g_strv_builder_end(members);
}

const MacroTable *config_macros(const Config *config)
{
    return config->sources->macros;
}

const char *config_string(const Config *config, const char *name)
{
    return find_value(config, name, SETTING_STRING)->string;
}

bool config_bool(const Config *config, const char *name)
{
    return find_value(config, name, SETTING_BOOL)->boolean;
}

int64_t config_int(const Config *config, const char *name)
{
    return find_value(config, name, SETTING_INT)->integer;
}

double config_real(const Config *config, const char *name)
{
    return find_value(config, name, SETTING_REAL)->real;
}

const Expr *config_expr(const Config *config, const char *name)
{
    return find_value(config, name, SETTING_EXPR)->expr;
}

const char *const *config_list(const Config *config, const char *name)
{
    return (const char *const *)find_value(config, name, SETTING_LIST)->list;
}

char *config_expand(const Config *config, const char *name, Origin *origin, GError **error)
{
    const Macro *macro = macro_use(config->sources->macros, name_intern(name));
    g_autofree char *value = macro ? macro_value(config->sources->macros, macro, NULL, error) : NULL;

    if (macro && origin)
        *origin = macro->origin;
    return value && *value ? g_steal_pointer(&value) : NULL;
}

GStrv config_warnings(const Config *config)
{
    GPtrArray *warnings = g_ptr_array_new();

    report(config, warnings, warnings);
    g_ptr_array_add(warnings, NULL);
    return (GStrv)g_ptr_array_free(warnings, FALSE);
}
