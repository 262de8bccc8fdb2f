#include "config/config.h"
#include "config/sources.h"
#include "config/typed.h"
#include "config/unheeded.h"

struct Config {
    Reader reader;
    Sources *sources;
    GArray *values; /* of Typed, one for each setting; zero for another reader's */
};

static Config *config_new(Reader reader)
{
    Config *config = g_new(Config, 1);

    *config = (Config){reader, sources_new(reader_subsystems(reader)), g_array_new(FALSE, TRUE, sizeof(Typed))};
    g_array_set_clear_func(config->values, (GDestroyNotify)typed_clear);
    return config;
}

void config_free(Config *config)
{
    sources_free(config->sources);
    g_array_unref(config->values);
    g_free(config);
}

static bool reads(const Config *config, const Setting *setting)
{
    return setting->readers & 1U << config->reader;
}

static bool read_values(Config *config, GError **error)
{
    for (guint index = 0; settings[index].name; index++) {
        Typed *value = &g_array_index(g_array_set_size(config->values, index + 1), Typed, index);
        if (reads(config, &settings[index]) && !typed_read(config->sources->macros, &settings[index], value, error))
            return false;
    }
    return true;
}

Config *config_load(Reader reader, GError **error)
{
    g_autoptr(Config) config = config_new(reader);

    if (!sources_read(config->sources, NULL, error) || !read_values(config, error))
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

static const Typed *find_value(const Config *config, const char *name, SettingType type)
{
    const Setting *setting = setting_find(name);

    if (!setting || setting->type != type || !reads(config, setting))
        g_error("the table of settings does not give %s this type and reader", name);
    return &g_array_index(config->values, Typed, setting - settings);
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

    for (guint index = 0; index < config->sources->warnings->len; index++)
        g_ptr_array_add(warnings, g_strdup(config->sources->warnings->pdata[index]));
    unheeded_report(config->sources->macros, config->reader, warnings);
    g_ptr_array_add(warnings, NULL);
    return (GStrv)g_ptr_array_free(warnings, FALSE);
}
