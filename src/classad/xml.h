/* Ads in HTCondor's XML. */
#pragma once
#include "classad/ad.h"

/* What stands around a list of ads. */
#define AD_XML_BEGIN "<?xml version=\"1.0\"?>\n<!DOCTYPE classads SYSTEM \"classads.dtd\">\n<classads>\n"
#define AD_XML_END "</classads>\n"

/* Appends one <c> element of the visible attributes, with no last newline. Only its own two tags begin a line without
 * a blank before them. */
void ad_print_xml(GString *out, const Ad *ad);
