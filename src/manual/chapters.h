/* What the manual says, from the tables of commands, settings and submit commands. */
#pragma once
#include "cli/command.h"
#include "manual/page.h"

/* Every command, for docs/reference. */
void chapter_commands(Page *page);

/* What follows NAME in kuntur(1), and in the man page of one command. */
void chapter_program(Page *page);
void chapter_command(Page *page, const CommandRow *row);

void chapter_settings(Page *page);

/* A configuration file that has every setting in a comment. The caller frees it. */
char *chapter_example_config(void);

void chapter_submit_commands(Page *page);
