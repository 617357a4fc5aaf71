! An ordinary LAPACK program, which runs on Stria when it is linked with it:
!
!     gfortran examples/heat_rod.f90 -Lbuild -lstria_lapack -Wl,-rpath,"$PWD/build"
!
! It finds the temperature of an evenly heated rod with cold ends: -u'' = 1, u(0) = u(1) = 0.
program heat_rod
    use, intrinsic :: iso_fortran_env, only: real64
    implicit none
    external :: dgesv

    integer, parameter :: n = 499
    real(real64), parameter :: h = 1.0_real64/(n + 1)
    real(real64), allocatable :: a(:, :)
    real(real64) :: x(n), u(n), error
    integer :: pivots(n), info, i

    allocate (a(n, n), source=0.0_real64)
    do i = 1, n
        a(i, i) = 2
        if (i > 1) a(i, i - 1) = -1
        if (i < n) a(i, i + 1) = -1
        x(i) = i*h
    end do
    u = h**2

    call dgesv(n, 1, a, n, pivots, u, n, info)
    if (info /= 0) error stop "dgesv failed"

    error = norm2(u - x*(1 - x)/2)
    print "(a, f8.6, a, es7.1)", "temperature at the middle: ", u((n + 1)/2), ", error: ", error
    if (.not. error < 1e-10_real64) error stop "the answer is wrong"
    deallocate (a)
end program heat_rod
