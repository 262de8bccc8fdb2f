/* Sentences on standard output, indented and wrapped to fit 80 columns. No control character reaches the terminal. */
#pragma once

void paragraph_print(const char *text);
