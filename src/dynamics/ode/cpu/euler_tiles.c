#include "dynamics/ode/cpu/euler_tiles.h"

#include "dynamics/cells/cpu/machine.h"

/* One tile takes all its steps before the next, and so stays in the nearest cache. */
void run_euler_tiles(const cpu_code *code, real **first, real **second, int count)
{
    machine m = {.code = code, .table = first, .other_table = second};

    for (int lane = 0; lane < WIDEST_TILE; lane += LANES) {
        run_program(&m, 0, count);
        move_on(first, code->moving, LANES);
        move_on(second, code->moving, LANES);
    }
    move_on(first, code->moving, -WIDEST_TILE);
    move_on(second, code->moving, -WIDEST_TILE);
}
