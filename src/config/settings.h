/* The one table of settings: every name in the configuration that Kuntur acts on. */
#pragma once
#include "config/config.h"

typedef enum {
    SETTING_STRING,
    SETTING_BOOL,
    SETTING_INT,
    SETTING_REAL,
    SETTING_EXPR,
    SETTING_LIST,
    SETTING_RAW, /* a text whose macros its reader expands */
} SettingType;

/* Who reads a setting. */
enum {
    FOR_TOOL = 1 << READER_TOOL,
    FOR_SUBMIT = 1 << READER_SUBMIT,
    FOR_SERVER = 1 << READER_SERVER,
    FOR_WORKER = 1 << READER_WORKER,
    FOR_ALL = FOR_TOOL | FOR_SUBMIT | FOR_SERVER | FOR_WORKER,
};

typedef struct {
    const char *name; /* with a star, a family: GROUP_QUOTA_* stands for GROUP_QUOTA_physics and its like */
    SettingType type;
    unsigned readers;
    const char *preset; /* the default, unexpanded; it also applies when the setting is set to nothing */
    const char *help;   /* with Markdown's `code`, and its links to the pages of docs/ */
    const char *section, *section_note; /* of the manual, if one begins with this row */
    double least, most;                 /* of a number */
    const char *choices;                /* of a string that is one of a few words, in any case */
    const char *listed_in;              /* the list that must name a member of this family for it to have an effect */
    bool list_is_optional;              /* an empty list stands for all members */
    bool names_macros;                  /* a list whose items are the names of further macros to read */
    bool finds_files;                   /* it is read while the files are */
} Setting;

/* Ends with a zeroed setting. */
extern const Setting settings[];

/* In any case. The row of that name, else the family with the longest name that covers it, else NULL. */
const Setting *setting_find(const char *name);

/* False for NULL. */
bool setting_is_for(const Setting *setting, Reader reader);

bool setting_is_family(const Setting *setting);

/* What stands for the star in the name of a member, for the caller to free. */
char *setting_member(const Setting *family, const char *name);

/* The prefixes that apply to a reader, such as SCHEDD. Ends with NULL. */
const char *const *reader_subsystems(Reader reader);

/* The reader that answers to the prefix. */
bool reader_of_subsystem(const char *subsystem, Reader *reader);

/* A macro's name, taken apart. */
typedef struct {
    const char *bare; /* without a reader's prefix; a part of the name */
    bool has_prefix;
    Reader reader; /* the prefix's */
} Scoped;

Scoped setting_scope(const char *name);
