! A program, a module procedure, an internal procedure and an external one.
module solver
contains
  subroutine relax()
    call step()
  contains
    subroutine step()
    end subroutine
  end subroutine
end module

subroutine report()
end subroutine

program heat
  use solver
  call relax()
  call report()
end program
