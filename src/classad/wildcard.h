/* An ad that has this attribute stands for a thing that nobody has seen, such as a GPU on a node that has yet
 * to join. countMatches counts it whatever the constraint, since no choice of properties could meet them all. */
#pragma once

#define WILDCARD_ATTRIBUTE "KunturWildcard"
