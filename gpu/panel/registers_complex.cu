// The register kernel for complex types.
#include "panel/registers.cuh"

namespace gpu
{

void factor_complex_in_registers(queue q, const panel_job &job, panel_shape shape)
{
    if (is_single(job.a.type))
        factor_as<complex<float>>(q, job, shape);
    else
        factor_as<complex<double>>(q, job, shape);
}

} // namespace gpu
