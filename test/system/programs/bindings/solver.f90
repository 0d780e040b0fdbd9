! Uses every procedure of the Fortran module, and prints the duration of "solve" in nanoseconds.
program solver
  use, intrinsic :: iso_fortran_env, only: int64, real64
  use ucsprof
  implicit none
  type(ucsprof_site), save :: relax_site
  type(ucsprof_span) :: first, second
  character(20) :: padded = "solve"
  integer(int64) :: start, finish, rate
  integer :: step, status

  call ucsprof_sample("discarded")
  call ucsprof_reset()
  call ucsprof_thread_name("leader  ")

  call system_clock(start, rate)
  call ucsprof_begin(padded)
  call ucsprof_arg("cells", huge(1_int64))
  call ucsprof_arg("rank", -3)
  call ucsprof_arg("tolerance", 0.25)
  call ucsprof_arg("omega", 1.5_real64)
  call ucsprof_arg("method", "jacobi  ")
  call ucsprof_phase("setup")
  call ucsprof_volume(100)
  call ucsprof_phase("iterate")
  call ucsprof_volume(2_int64**40)
  call spin_milliseconds(5)
  call ucsprof_end("solve")
  call system_clock(finish)
  print "(a, i0)", "solve ", int(real(finish - start, real64) * 1e9_real64 / real(rate, real64), int64)

  !$omp parallel do num_threads(4)
  do step = 1, 1000
    call ucsprof_begin(relax_site, "relax")
    call ucsprof_end(relax_site)
  end do

  do step = 1, 3
    call ucsprof_counter("step", step)
    call ucsprof_counter("wide", step + 2_int64**60)
    call ucsprof_counter("single", real(step) / 2)
    call ucsprof_counter("residual", 1.0_real64 / 2**step)
  end do

  call ucsprof_span_start(first, "send")
  call ucsprof_span_start(second, "receive")
  call ucsprof_span_stop(first, 4096_int64)
  call ucsprof_span_stop(second)

  call ucsprof_pause()
  call ucsprof_sample("paused")
  call ucsprof_resume()
  call ucsprof_sample("resumed")
  call ucsprof_dump("snapshot.prof ", status)
  print "(a, i0)", "status ", status

contains

  subroutine spin_milliseconds(duration)
    integer, intent(in) :: duration
    integer(int64) :: first_tick, tick

    call system_clock(first_tick)
    tick = first_tick
    do while ((tick - first_tick) * 1000 < duration * rate)
      call system_clock(tick)
    end do
  end subroutine
end program
