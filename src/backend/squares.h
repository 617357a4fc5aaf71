/* Keeping sums of squares in range, alike on every back end. C and CUDA share this. */
#ifndef STRIA_BACKEND_SQUARES_H
#define STRIA_BACKEND_SQUARES_H

/* A smaller sum, in this real type, may have lost digits to underflow. Beside an entry near 1, all
 * that it sums is far below a rounding error. */
#define NEGLIGIBLE_SQUARES(type) ((type)(sizeof(type) == 4 ? 0x1p-100 : 0x1p-900))

/* Doubles whose sum is that small are multiplied by this, and divided if their sum overflows. */
#define SQUARES_RESCALE 0x1p600

#endif
