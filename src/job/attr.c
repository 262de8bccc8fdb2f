#include "job/attr.h"

#define DEFINE_ATTRIBUTE(name) Name attr_##name;
ALL_ATTRIBUTES(DEFINE_ATTRIBUTE)

__attribute__((constructor)) static void intern_attributes(void)
{
#define INTERN_ATTRIBUTE(name) attr_##name = name_intern(#name);
    ALL_ATTRIBUTES(INTERN_ATTRIBUTE)
}
