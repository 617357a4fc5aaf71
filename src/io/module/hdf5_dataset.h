/* What an HDF5 dataset holds, and whether its numbers can be read. */
#ifndef STRIA_IO_MODULE_HDF5_DATASET_H
#define STRIA_IO_MODULE_HDF5_DATASET_H

#include "io/module/hdf5_common.h"

typedef struct dataset {
    hid_t id;
    hid_t memory_type; /* negative if it is not numeric */
    encoding stored;
    int dimensions;
    int64_t shape[H5S_MAX_RANK];
} dataset;

/* Takes over `id`. */
dataset inspect_dataset(hid_t id);
void close_dataset(const dataset *set);

/* Fails if a filter is missing, or if the stored numbers are not the values. */
bool check_dataset(job *work, const dataset *set);

#endif
