/* Arguments as a call sees them: in any layout, on the host or the device, amid guard bytes. */
#ifndef STRIA_TESTS_ARRAYS_H
#define STRIA_TESTS_ARRAYS_H

#include "base/view.h"

typedef struct layout {
    bool row_major;
    bool on_device;  /* in the back end's own memory; on the CPU that is the host's */
    int64_t padding; /* of the leading dimension; if it is odd, so is the first element's offset */
} layout;

typedef struct array {
    const char *name;
    view given; /* what the code under test is handed */
    view host;  /* the same layout in host memory */
    view host_block, device_block;
    unsigned char guard;
} array;

/* A random padding, with the order and the place given or random too. */
layout host_layout(bool row_major);
layout device_layout(bool row_major);
layout random_layout(void);

/* An array that holds `values` until the next case. Its layout joins the case's description. */
array make_array(const char *name, view values, layout how);

/* A column of `count` integers that are all -7. */
array make_integers(const char *name, int64_t count, bool on_device);

/* The array's present values. It expects the guard bytes to be intact. */
view read_back(const array *a);

/* Expects the same values in two matrices; any NaN equals any other. */
bool expect_equal(const char *what, view got, view wanted);

/* Expects each element within `limit` of the wanted one. */
bool expect_near(const char *what, view got, view wanted, double limit);

bool expect_holds(const array *a, view wanted);

#endif
