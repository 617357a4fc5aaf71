/* The stria command: its subcommands. */
#include "cli/command.h"

static const subcommand *const commands[] = {
    &solve_command,   &lstsq_command, &factor_command,
    &inverse_command, &ode_command,   &cells_command,
    &convert_command, &info_command,  NULL,
};

static const char files_help[] =
    "Stria reads Matrix Market, .npy, .npz, MATLAB, HDF5, delimited text and raw binary.\n"
    "FILE:NAME picks a variable, and - is standard input or output.\n";

int main(int count, char **words)
{
    return run_executable(&(executable){"stria", commands, files_help}, words + (count > 0));
}
