/* A program made of subcommands: stria, or stria-mpi. */
#ifndef STRIA_CLI_DISPATCH_H
#define STRIA_CLI_DISPATCH_H

#include "cli/command.h"

typedef struct executable {
    const char *name;
    const subcommand *const *commands; /* ends with NULL */
    const char *files_help;
} executable;

/* `words` follow the program's name, and end with NULL. Returns the exit status. */
int run_executable(const executable *p, char **words);

#endif
