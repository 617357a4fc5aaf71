/* A solver's report, for people and for programs. */
#ifndef STRIA_CLI_REPORT_H
#define STRIA_CLI_REPORT_H

#include "cli/json.h"
#include "stria/solve.h"

/* The report of a solve that has not begun. */
stria_report empty_report(void);

/* "cpu" or "gpu", or NULL before a solve has chosen. */
const char *device_name(stria_device device);

void print_report(FILE *to, const stria_report *report);

/* Every field but the status and the device, which all outcomes have. */
void add_report_fields(json *to, const stria_report *report);

#endif
