/* A solver's report, for people and for programs. */
#ifndef STRIA_CLI_SOLVE_REPORT_H
#define STRIA_CLI_SOLVE_REPORT_H

#include "cli/json.h"
#include "stria/solve.h"

#include <stdio.h>

/* The report of a solve that has not begun. */
stria_report empty_report(void);

/* "cpu" or "gpu", or NULL before a solve has chosen. */
const char *device_name(stria_device device);

/* "in_core", "host_memory" or "disk". */
const char *tier_name(stria_tier tier);

/* The start of a line of a summary, for printf. */
#define LABEL "  %-18s"

void print_report(FILE *to, const stria_report *report);
void print_diagnostics(FILE *to, const stria_report *report); /* without the tier and the traffic */
void print_method(FILE *to, stria_status status, const char *method, const char *fallback,
                  int64_t refinement_steps);
void print_diagnostic(FILE *to, const char *label, double value); /* nothing for NaN */
void print_tier(FILE *to, stria_tier tier);
void print_traffic(FILE *to, stria_traffic traffic);

/* Every field but the status and the device, which all outcomes have. */
void add_report_fields(json_t *to, const stria_report *report);
void add_factor_fields(json_t *to, const stria_report *report); /* those that a factor file keeps */
void add_traffic_fields(json_t *to, stria_traffic traffic);

#endif
