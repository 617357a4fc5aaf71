/* A program made of subcommands: stria, or stria-mpi. */
#ifndef STRIA_CLI_PROGRAM_H
#define STRIA_CLI_PROGRAM_H

#include "cli/command.h"

typedef struct program {
    const char *name;
    const command *const *commands; /* ends with NULL */
    const char *files_help;
} program;

/* `words` follow the program's name, and end with NULL. Returns the exit status. */
int run_program(const program *p, char **words);

#endif
