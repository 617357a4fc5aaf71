/* The methods' coefficients. tests/ode/methods.c measures the order of each.
 *
 * Rosenbrock and explicit methods have stages k_s at the points u_s = y + sum_j a_sj k_j:
 *
 *     Rosenbrock:  (M / (gamma h) - J) k_s = f(t + c_s h, u_s) + M sum_j g_sj k_j / h + d_s h df/dt
 *     explicit:    k_s = h f(t + c_s h, u_s)
 *
 * A step ends at y1 = y + sum_j b_j k_j, with the error sum_j e_j k_j. Part of the way along it,
 *
 *     y(t + x h) = (1 - x) y + x y1 + x (1 - x) sum_j (dense_0j + dense_1j x + dense_2j x^2) k_j.
 *
 * A Newton method solves M (z - y) = gamma h f(t + c_0 h, z) + b_0 h M f(t, y) for z, which is the
 * fraction c_0 of the way to y1. */
#ifndef STRIA_STEPPER_SHARED_TABLEAU_H
#define STRIA_STEPPER_SHARED_TABLEAU_H

#ifdef __CUDACC__
#define TABLE static __device__ constexpr
#else
#define TABLE static const
#endif

enum { MOST_STAGES = 8 };

typedef enum method_family { FAMILY_ROSENBROCK, FAMILY_EXPLICIT, FAMILY_NEWTON } method_family;

typedef struct tableau {
    method_family family;
    int stages;
    int error_order;   /* the power of h in the error estimate, or 0 if there is none */
    int ends_on_stage; /* the last stage's point is y1, so its rate starts the next step */
    double gamma;
    double c[MOST_STAGES], a[MOST_STAGES][MOST_STAGES];
    double b[MOST_STAGES], e[MOST_STAGES];
    double d[MOST_STAGES], g[MOST_STAGES][MOST_STAGES];
    double dense[3][MOST_STAGES];
} tableau;

/* clang-format off */

/* Steinebach's Rodas5P, as OrdinaryDiffEq.jl has it. Its dense output has order 4. */
TABLE tableau rodas5p = {
    .family = FAMILY_ROSENBROCK, .stages = 8, .error_order = 5, .gamma = 0.21193756319429014,
    .c = {0, 0.6358126895828704, 0.4095798393397535, 0.9769306725060716, 0.4288403609558664,
          1, 1, 1},
    .a = {{0},
          {3},
          {2.849394379747939, 0.45842242204463923},
          {-6.954028509809101, 2.489845061869568, -10.358996098473584},
          {2.8029986275628964, 0.5072464736228206, -0.3988312541770524, -0.04721187230404641},
          {-7.502846399306121, 2.561846144803919, -11.627539656261098, -0.18268767659942256,
           0.030198172008377946},
          {-7.502846399306121, 2.561846144803919, -11.627539656261098, -0.18268767659942256,
           0.030198172008377946, 1},
          {-7.502846399306121, 2.561846144803919, -11.627539656261098, -0.18268767659942256,
           0.030198172008377946, 1, 1}},
    .b = {-7.502846399306121, 2.561846144803919, -11.627539656261098, -0.18268767659942256,
          0.030198172008377946, 1, 1, 1},
    .e = {0, 0, 0, 0, 0, 0, 0, 1},
    .d = {0.21193756319429014, -0.42387512638858027, -0.3384627126235924, 1.8046452872882734,
          2.325825639765069},
    .g = {{0},
          {-14.155112264123755},
          {-17.97296035885952, -2.859693295451294},
          {147.12150275711716, -1.41221402718213, 71.68940251302358},
          {165.43517024871676, -0.4592823456491126, 42.90938336958603, -5.961986721573306},
          {24.854864614690072, -3.0009227002832186, 47.4931110020768, 5.5814197821558125,
           -0.6610691825249471},
          {30.91273214028599, -3.1208243349937974, 77.79954646070892, 34.28646028294783,
           -19.097331116725623, -28.087943162872662},
          {37.80277123390563, -3.2571969029072276, 112.26918849496327, 66.9347231244047,
           -40.06618937091002, -54.66780262877968, -9.48861652309627}},
    .dense = {{25.948786856663858, -2.5579724845846235, 10.433815404888879, -2.3679251022685204,
               0.524948541321073, 1.1241088310450404, 0.4272876194431874, -0.17202221070155493},
              {-9.91568850695171, -0.9689944594115154, 3.0438037242978453, -24.495224566215796,
               20.176138334709044, 15.98066361424651, -6.789040303419874, -6.710236069923372},
              {11.419903575922262, 2.8879645146136994, 72.92137995996029, 80.12511834622643,
               -52.072871366152654, -59.78993625266729, -0.15582684282751913, 4.883087185713722}},
};

/* Rodas3d. The older Rodas3, with gamma = 1/2, is exact for y' = y^2 and so steps over its pole
 * without noticing. The dense output solves the conditions of order 2, algebraic states' too. */
TABLE tableau rodas3d = {
    .family = FAMILY_ROSENBROCK, .stages = 4, .error_order = 3, .gamma = 0.57281606,
    .c = {0, 1.2451051999132263, 1, 1},
    .a = {{0}, {2.173656234277416}, {1.745761108723104}, {1.745761108723104, 0, 1}},
    .b = {1.745761108723104, 0, 1, 1},
    .e = {0, 0, 0, 1},
    .d = {0.57281606, -3.819703409768521},
    .g = {{0},
          {-13.387001858207178},
          {0.3044231400659692, 0.307452788261533},
          {0.5728764641408152, 0.3477109860569935, -2.74253406964739}},
    .dense = {{2.2601746469083404, 0.33894368155468524, -1.5254599692991593}},
};

/* Dormand and Prince's pair, with Shampine's dense output of order 4. */
TABLE tableau dopri5 = {
    .family = FAMILY_EXPLICIT, .stages = 7, .error_order = 5, .ends_on_stage = 1,
    .c = {0, 0.2, 0.3, 0.8, 8.0 / 9, 1, 1},
    .a = {{0},
          {0.2},
          {3.0 / 40, 9.0 / 40},
          {44.0 / 45, -56.0 / 15, 32.0 / 9},
          {19372.0 / 6561, -25360.0 / 2187, 64448.0 / 6561, -212.0 / 729},
          {9017.0 / 3168, -355.0 / 33, 46732.0 / 5247, 49.0 / 176, -5103.0 / 18656},
          {35.0 / 384, 0, 500.0 / 1113, 125.0 / 192, -2187.0 / 6784, 11.0 / 84}},
    .b = {35.0 / 384, 0, 500.0 / 1113, 125.0 / 192, -2187.0 / 6784, 11.0 / 84},
    .e = {71.0 / 57600, 0, -71.0 / 16695, 71.0 / 1920, -17253.0 / 339200, 22.0 / 525, -1.0 / 40},
    .dense = {{0.9088541666666666, 0, -0.44923629829290207, -0.6510416666666666, 0.322376179245283,
               -0.13095238095238096, 0},
              {-1.9447258987196168, 0, 3.573897080937402, -4.38344362825517, 2.8771800094302256,
               -1.5053764951709836, 1.3824689317781436},
              {1.1270175653862835, 0, -2.675424484351598, 5.685526961588504, -3.5219323679207912,
               1.7672812570757455, -2.382468931778144}},
};

TABLE tableau euler = {.family = FAMILY_EXPLICIT, .stages = 1, .b = {1}};

TABLE tableau backward_euler = {.family = FAMILY_NEWTON, .gamma = 1, .c = {1}};
TABLE tableau trapezoidal = {.family = FAMILY_NEWTON, .gamma = 0.5, .c = {1}, .b = {0.5}};
TABLE tableau midpoint = {.family = FAMILY_NEWTON, .gamma = 0.5, .c = {0.5}};

/* clang-format on */

#endif
