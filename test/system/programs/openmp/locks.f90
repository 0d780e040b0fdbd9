! A dynamic loop of 10 iterations on two threads, each of which takes a lock.
program locks
    use omp_lib
    implicit none
    integer(omp_lock_kind) :: lock
    integer :: i, total

    total = 0
    call omp_init_lock(lock)
    !$omp parallel do schedule(dynamic) num_threads(2)
    do i = 1, 10
        call omp_set_lock(lock)
        total = total + i
        call omp_unset_lock(lock)
    end do
    if (total /= 55) error stop
end program
