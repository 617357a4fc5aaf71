/* The stria command: its subcommands. */
#include "cli/program.h"

static const command *const commands[] = {
    &solve_command, &factor_command,  &inverse_command, &ode_command,
    &cells_command, &convert_command, &info_command,    NULL,
};

static const char files_help[] =
    "Stria reads Matrix Market, .npy, .npz, MATLAB, HDF5, delimited text and raw binary.\n"
    "FILE:NAME picks a variable, and - is standard input or output.\n";

int main(int count, char **words)
{
    return run_program(&(program){"stria", commands, files_help}, words + (count > 0));
}
