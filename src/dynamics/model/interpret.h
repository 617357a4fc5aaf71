/* A program's values at one point, in double precision. The steppers have faster machines. */
#ifndef STRIA_DYNAMICS_MODEL_INTERPRET_H
#define STRIA_DYNAMICS_MODEL_INTERPRET_H

#include "dynamics/model/program.h"

typedef struct frame {
    double *inputs[INPUT_EXTENT + 1];
    double *outputs[OUTPUT_KINDS]; /* one that is NULL is not wanted */
    int columns;                   /* of the matrix, which is row-major */
    double *slots;
    const double *tables;
} frame;

void interpret(const program *p, const frame *f);

#endif
