! Two ranks exchange one message with each of the tags 1 to 7, on a communicator that reverses them.
! A message with the tag T has T integers. With -DF08 it uses mpi_f08, and omits ierror.
#ifdef F08
#define HANDLE(name) type(name)
#define IERROR
#else
#define HANDLE(name) integer
#define IERROR , ierror
#endif

program calls
#ifdef F08
    use mpi_f08
#else
    use mpi
#endif
    implicit none
    HANDLE(MPI_Comm) :: comm
    HANDLE(MPI_Request) :: requests(4)
    HANDLE(MPI_Message) :: message
    HANDLE(MPI_File) :: file
    HANDLE(MPI_Win) :: window
#ifdef F08
    type(MPI_Status) :: status
#else
    integer :: status(MPI_STATUS_SIZE)
#endif
    integer :: outbox(16) = 1, inbox(16), other_inbox(16), exposed(16), indexes(4)
    integer :: world_rank, peer, ierror, i, count
    logical :: flag

    call MPI_Init(ierror)
    call MPI_Comm_rank(MPI_COMM_WORLD, world_rank IERROR)
    call MPI_Comm_split(MPI_COMM_WORLD, 0, -world_rank, comm IERROR)
    peer = world_rank

    call MPI_Send(outbox, 1, MPI_INTEGER, peer, 1, comm IERROR)
    call MPI_Recv(inbox, 16, MPI_INTEGER, MPI_ANY_SOURCE, 1, comm, MPI_STATUS_IGNORE IERROR)

    call MPI_Irecv(inbox, 16, MPI_INTEGER, peer, MPI_ANY_TAG, comm, requests(1) IERROR)
    call MPI_Isend(outbox, 2, MPI_INTEGER, peer, 2, comm, requests(2) IERROR)
    call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE IERROR)

    ! The first index that MPI_Waitany returns is that of the second request.
    call MPI_Irecv(inbox, 16, MPI_INTEGER, peer, 4, comm, requests(1) IERROR)
    call MPI_Irecv(other_inbox, 16, MPI_INTEGER, peer, 3, comm, requests(2) IERROR)
    call MPI_Send(outbox, 3, MPI_INTEGER, peer, 3, comm IERROR)
    call MPI_Waitany(2, requests, i, status IERROR)
    call MPI_Barrier(comm IERROR)
    call MPI_Send(outbox, 4, MPI_INTEGER, peer, 4, comm IERROR)
    call MPI_Waitsome(2, requests, count, indexes, MPI_STATUSES_IGNORE IERROR)

    call MPI_Recv_init(inbox, 16, MPI_INTEGER, peer, 5, comm, requests(1) IERROR)
    call MPI_Start(requests(1) IERROR)
    call MPI_Send(outbox, 5, MPI_INTEGER, peer, 5, comm IERROR)
    flag = .false.
    do while (.not. flag)
        call MPI_Test(requests(1), flag, status IERROR)
    end do
    call MPI_Get_count(status, MPI_INTEGER, count IERROR)
    if (count /= 5) error stop 'the status has the wrong count'
    call MPI_Request_free(requests(1) IERROR)

    call MPI_Send(outbox, 6, MPI_INTEGER, peer, 6, comm IERROR)
    call MPI_Mprobe(peer, 6, comm, message, MPI_STATUS_IGNORE IERROR)
    call MPI_Mrecv(inbox, 16, MPI_INTEGER, message, MPI_STATUS_IGNORE IERROR)

    ierror = -1
    call MPI_Sendrecv(outbox, 7, MPI_INTEGER, peer, 7, inbox, 16, MPI_INTEGER, peer, 7, comm, &
                      MPI_STATUS_IGNORE, ierror)
    if (ierror /= MPI_SUCCESS) error stop 'ierror is not set'

    call MPI_Allreduce(outbox, inbox, 3, MPI_INTEGER, MPI_SUM, comm IERROR)
    if (inbox(3) /= 2) error stop 'the sum is wrong'
    call MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, inbox, 2, MPI_INTEGER, comm IERROR)
    call MPI_Pcontrol(0)
    call MPI_Barrier(comm IERROR)
    call MPI_Pcontrol(1)

    call MPI_Win_create(exposed, 64_MPI_ADDRESS_KIND, 4, MPI_INFO_NULL, comm, window IERROR)
    call MPI_Win_fence(0, window IERROR)
    call MPI_Put(outbox, 9, MPI_INTEGER, peer, 0_MPI_ADDRESS_KIND, 9, MPI_INTEGER, window IERROR)
    call MPI_Win_fence(0, window IERROR)
    call MPI_Win_free(window IERROR)

    call MPI_File_open(comm, 'data.bin', MPI_MODE_CREATE + MPI_MODE_WRONLY, MPI_INFO_NULL, &
                       file IERROR)
    call MPI_File_write_at(file, 40_MPI_OFFSET_KIND * world_rank, outbox, 10, MPI_INTEGER, &
                           MPI_STATUS_IGNORE IERROR)
    call MPI_File_close(file IERROR)
    call MPI_Finalize(ierror)
end program
