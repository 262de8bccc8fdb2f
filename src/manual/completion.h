/* The shells' completions: tables of the commands and their flags, and then a fixed script that reads them. */
#pragma once

/* The caller frees them. */
char *completion_for_bash(const char *script);
char *completion_for_zsh(const char *script);
