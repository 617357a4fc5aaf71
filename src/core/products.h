/* When a call's products may be formed from int8 residues, and the memory that they may take. */
#ifndef STRIA_CORE_PRODUCTS_H
#define STRIA_CORE_PRODUCTS_H

#include "backend/backend.h"

/* The scratch memory that they would like, to factor `a` or solve with it. It is 0 where they do
 * not apply. */
int64_t int8_workspace(const backend *engine, view a, const stria_options *options);

/* Gives them this much for the rest of the call. Until then they are native. */
void allow_int8(backend *engine, int64_t bytes);

/* Whether any has run since, of the work that the host has waited for. */
bool has_used_int8(const backend *engine);

/* Adds that to a report's description of its method, if so. */
void name_products(const backend *engine, char *method, size_t size);

#endif
