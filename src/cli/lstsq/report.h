/* The report of a least-squares fit, for people and for programs. */
#ifndef STRIA_CLI_LSTSQ_REPORT_H
#define STRIA_CLI_LSTSQ_REPORT_H

#include "cli/command.h"

/* The report of a fit that has not begun. */
stria_lstsq_report empty_fit_report(void);

void print_fit_summary(run *self, FILE *to, double seconds);
void add_fit_fields(json_t *to, const stria_lstsq_report *report);

#endif
