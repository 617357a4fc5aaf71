/* The reports of solves and of least-squares fits, for people and for programs. */
#ifndef STRIA_CLI_REPORT_H
#define STRIA_CLI_REPORT_H

#include "cli/command.h"

/* Gives the run the reports of work that has not begun. */
void clear_reports(run *self);

/* "in_core", "host_memory" or "disk". */
const char *tier_name(stria_tier tier);

void say_report(const run *self);
void say_diagnostics(const run *self, const stria_report *report); /* a part of that */
void say_tier(const run *self, stria_tier tier);
void say_traffic(const run *self, stria_traffic traffic);
void say_fit_report(const run *self);

/* The first two are a subcommand's `add_report`. */
void add_report_fields(run *self);
void add_fit_fields(run *self);
void add_factor_fields(json_t *to, const stria_report *report); /* those that a factor file keeps */
void add_traffic_fields(json_t *to, stria_traffic traffic);

#endif
