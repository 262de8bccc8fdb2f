/* Ctrl-C, SIGTERM, SIGHUP and a reader that goes away, for a command that must tidy up before it dies of them.
 * A system call that blocks returns early at each. If the tidying up takes INTERRUPT_PATIENCE seconds, that counts as a
 * further interruption, and after as long again the process ends wherever it is. */
#pragma once

enum { INTERRUPT_PATIENCE = 15 };

/* Under nohup, SIGHUP stays ignored. */
void interrupt_catch(void);

/* How many there have been. */
int interrupt_count(void);

/* If there has been any, dies of the first, which is how a shell knows to leave its loop. */
void interrupt_obey(void);
