#include "dynamics/ode/cpu/euler_tiles.h"

#include "dynamics/cells/cpu/machine.h"

/* One tile takes all its steps before the next, and so stays in the nearest cache. */
void run_euler_tiles(const cpu_code *code, real **first, real **second, int count)
{
    machine machines[] = {{.code = code, .table = first}, {.code = code, .table = second}};

    for (int lane = 0; lane < WIDEST_TILE; lane += LANES) {
        for (int step = 0; step < count; step++)
            run_program(&machines[step % 2], 0, 1);
        move_on(first, code->moving, LANES);
        move_on(second, code->moving, LANES);
    }
    move_on(first, code->moving, -WIDEST_TILE);
    move_on(second, code->moving, -WIDEST_TILE);
}
