! Usage: bindings name|site. Prints the nanoseconds per empty scope of the Fortran module.
program bindings
  use, intrinsic :: iso_fortran_env, only: int64, real64
  use ucsprof
  implicit none
  integer, parameter :: scope_count = 1000000
  character(4) :: load
  integer(int64) :: start, finish, rate

  call get_command_argument(1, load)
  call record_scopes()
  call system_clock(start, rate)
  call record_scopes()
  call system_clock(finish)
  print "(a, f12.3)", "ns", real(finish - start, real64) * 1e9_real64 / real(rate * scope_count, real64)

contains

  subroutine record_scopes()
    type(ucsprof_site), save :: site
    integer :: iteration

    if (load == "site") then
      do iteration = 1, scope_count
        call ucsprof_begin(site, "relax")
        call ucsprof_end(site)
      end do
    else
      do iteration = 1, scope_count
        call ucsprof_begin("relax")
        call ucsprof_end("relax")
      end do
    end if
  end subroutine
end program
