#include "integrators.h"

#include <arkode/arkode_arkstep.h>
#include <cvode/cvode.h>
#include <ida/ida.h>

/* ARKODE's functions lost the name of their stepper in 7.1. */
#if SUNDIALS_VERSION_MAJOR * 100 + SUNDIALS_VERSION_MINOR >= 701
#define ARK(name) ARKode##name
#else
#define ARK(name) ARKStep##name
#endif

enum { MOST_STEPS = 100000 };

static course by_cvode(const problem *p, N_Vector y, SUNMatrix a, SUNLinearSolver solver)
{
    void *cvode = CVodeCreate(CV_BDF, y->sunctx);
    course found = {.flag = -1};
    double t = 0;

    if (!CVodeInit(cvode, p->rates, 0, y) && !CVodeSStolerances(cvode, p->rtol, p->atol) &&
        !CVodeSetLinearSolver(cvode, solver, a) && !CVodeSetInitStep(cvode, p->first_step) &&
        !CVodeSetMaxNumSteps(cvode, MOST_STEPS))
        found.flag = CVode(cvode, p->to, y, &t, CV_NORMAL);
    CVodeGetNumSteps(cvode, &found.steps);
    CVodeGetNumStepSolveFails(cvode, &found.failed_solves);
    CVodeFree(&cvode);
    return found;
}

/* 0 = f(y) - y' */
static int residual(double t, N_Vector y, N_Vector slope, N_Vector r, void *data)
{
    const problem *p = data;
    const int flag = p->rates(t, y, r, NULL);

    N_VLinearSum(1, r, -1, slope, r);
    return flag;
}

static course by_ida(const problem *p, N_Vector y, SUNMatrix a, SUNLinearSolver solver)
{
    void *ida = IDACreate(y->sunctx);
    N_Vector slope = N_VClone(y);
    course found = {.flag = -1};
    double t = 0;

    if (!p->rates(0, y, slope, NULL) && !IDAInit(ida, residual, 0, y, slope) &&
        !IDASetUserData(ida, (void *)p) && !IDASStolerances(ida, p->rtol, p->atol) &&
        !IDASetLinearSolver(ida, solver, a) && !IDASetInitStep(ida, p->first_step) &&
        !IDASetMaxNumSteps(ida, MOST_STEPS))
        found.flag = IDASolve(ida, p->to, &t, y, slope, IDA_NORMAL);
    IDAGetNumSteps(ida, &found.steps);
    IDAGetNumStepSolveFails(ida, &found.failed_solves);
    IDAFree(&ida);
    N_VDestroy(slope);
    return found;
}

/* The diagonal of this method's tableau is 1/4, so a step's Newton matrix is I - h J / 4. */
static course by_arkode(const problem *p, N_Vector y, SUNMatrix a, SUNLinearSolver solver)
{
    void *arkode = ARKStepCreate(NULL, p->rates, 0, y, y->sunctx);
    course found = {.flag = -1};
    double t = 0;

    if (!ARKStepSetTableNum(arkode, ARKODE_SDIRK_5_3_4, ARKODE_ERK_NONE) &&
        !ARK(SStolerances)(arkode, p->rtol, p->atol) && !ARK(SetLinearSolver)(arkode, solver, a) &&
        !ARK(SetInitStep)(arkode, p->first_step) && !ARK(SetMaxNumSteps)(arkode, MOST_STEPS))
        found.flag = ARK(Evolve)(arkode, p->to, y, &t, ARK_NORMAL);
    ARK(GetNumSteps)(arkode, &found.steps);
    ARK(GetNumStepSolveFails)(arkode, &found.failed_solves);
    ARK(Free)(&arkode);
    return found;
}

course integrate(integrator which, const problem *p, N_Vector y, SUNMatrix a,
                 SUNLinearSolver solver)
{
    if (which == CVODE)
        return by_cvode(p, y, a, solver);
    return which == IDA ? by_ida(p, y, a, solver) : by_arkode(p, y, a, solver);
}
