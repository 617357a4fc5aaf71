/* <stria/small.h> in a plain loop over cells. There is nothing to link. */
#include "reactions.h"

#include <stdio.h>

int main(void)
{
    for (int i = 1; i <= 3; i++)
        printf("rate %.2f leaves %.3f\n", 0.02 * i, react(0.02 * i));
    return 0;
}
