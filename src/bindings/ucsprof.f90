! The Fortran 2008 interface of libucsprof. A compiled module suits one compiler only, so this file
! is installed as source: compile it with the program.
!
! Trailing blanks of a name are ignored. Every procedure may be called from any thread.
module ucsprof
  use, intrinsic :: iso_c_binding
  implicit none
  private

  public :: ucsprof_site, ucsprof_span
  public :: ucsprof_begin, ucsprof_end, ucsprof_phase, ucsprof_sample
  public :: ucsprof_counter, ucsprof_arg, ucsprof_volume
  public :: ucsprof_span_start, ucsprof_span_stop
  public :: ucsprof_thread_name, ucsprof_pause, ucsprof_resume, ucsprof_reset, ucsprof_dump

  ! Caches the lookup of one scope's name. Declare it with the SAVE attribute.
  type :: ucsprof_site
    private
    type(c_ptr) :: handle = c_null_ptr
  end type

  ! A region that may overlap others, and stop on another thread.
  type, bind(c) :: ucsprof_span
    private
    integer(c_int64_t) :: opaque(4) = 0
  end type

  ! ucsprof_kind_t and ucsprof_type_t, from <ucsprof/api.h>.
  integer(c_int), parameter :: kind_sample = 0, kind_scope = 2, kind_phase = 6, kind_span = 7
  integer(c_int), parameter :: kind_arg = 8, kind_counter = 9, type_string = 11

  ! ucsprof_begin(name) or ucsprof_begin(site, name)
  interface ucsprof_begin
    module procedure begin_by_name, begin_by_site
  end interface

  ! ucsprof_end(name) or ucsprof_end(site)
  interface ucsprof_end
    module procedure end_by_name, end_by_site
  end interface

  interface ucsprof_counter
    module procedure record_counter_int32, record_counter_int64
    module procedure record_counter_float, record_counter_double
  end interface

  interface ucsprof_arg
    module procedure record_arg_int32, record_arg_int64, record_arg_float, record_arg_double
    module procedure record_arg_string
  end interface

  interface ucsprof_volume
    module procedure add_volume_32, add_volume_64
  end interface

  ! A generic name may equal the name of a C function; the name of a procedure may not.
  interface ucsprof_span_start
    module procedure start_span
  end interface

  interface ucsprof_span_stop
    module procedure stop_span
  end interface

  interface ucsprof_thread_name
    module procedure set_thread_name
  end interface

  interface ucsprof_reset
    module procedure reset_profile
  end interface

  interface ucsprof_dump
    module procedure dump_profile
  end interface

  interface
    subroutine ucsprof_pause() bind(c)
    end subroutine

    subroutine ucsprof_resume() bind(c)
    end subroutine

    type(c_ptr) function c_site(kind, name, file, line, procedure, domain) &
        bind(c, name="ucsprof_site")
      import
      integer(c_int), value :: kind
      character(kind=c_char), intent(in) :: name(*)
      type(c_ptr), value :: file, procedure, domain
      integer(c_int32_t), value :: line
    end function

    subroutine c_enter(site) bind(c, name="ucsprof_enter")
      import
      type(c_ptr), value :: site
    end subroutine

    subroutine c_leave(site) bind(c, name="ucsprof_leave")
      import
      type(c_ptr), value :: site
    end subroutine

    subroutine c_record(site, param32, param64) bind(c, name="ucsprof_record")
      import
      type(c_ptr), value :: site
      integer(c_int32_t), value :: param32
      integer(c_int64_t), value :: param64
    end subroutine

    subroutine c_record_int(site, number) bind(c, name="ucsprof_int")
      import
      type(c_ptr), value :: site
      integer(c_int64_t), value :: number
    end subroutine

    subroutine c_record_double(site, number) bind(c, name="ucsprof_double")
      import
      type(c_ptr), value :: site
      real(c_double), value :: number
    end subroutine

    subroutine c_record_array(site, element_type, elements, element_count) &
        bind(c, name="ucsprof_array")
      import
      type(c_ptr), value :: site
      integer(c_int), value :: element_type
      character(kind=c_char), intent(in) :: elements(*)
      integer(c_size_t), value :: element_count
    end subroutine

    subroutine c_add_volume(byte_count) bind(c, name="ucsprof_volume")
      import
      integer(c_int64_t), value :: byte_count
    end subroutine

    subroutine c_start_span(site, span, position) bind(c, name="ucsprof_span_start")
      import
      type(c_ptr), value :: site
      type(ucsprof_span), intent(out) :: span
      integer(c_int64_t), value :: position
    end subroutine

    subroutine c_stop_span(span, position) bind(c, name="ucsprof_span_stop")
      import
      type(ucsprof_span), intent(inout) :: span
      integer(c_int64_t), value :: position
    end subroutine

    subroutine c_set_thread_name(name) bind(c, name="ucsprof_thread_name")
      import
      character(kind=c_char), intent(in) :: name(*)
    end subroutine

    integer(c_int) function c_reset() bind(c, name="ucsprof_reset")
      import
    end function

    integer(c_int) function c_dump(path) bind(c, name="ucsprof_dump")
      import
      character(kind=c_char), intent(in) :: path(*)
    end function
  end interface

contains

  ! The procedures are RECURSIVE so that their local variables are per call, not static.
  recursive type(c_ptr) function get_site(kind, name)
    integer(c_int), intent(in) :: kind
    character(*), intent(in) :: name
    ! TRIM(name) // C_NULL_CHAR would allocate on the heap.
    character(len_trim(name) + 1, c_char) :: terminated

    terminated = name
    terminated(len(terminated):) = c_null_char
    get_site = c_site(kind, terminated, c_null_ptr, 0_c_int32_t, c_null_ptr, c_null_ptr)
  end function

  recursive subroutine begin_by_name(name)
    character(*), intent(in) :: name

    call c_enter(get_site(kind_scope, name))
  end subroutine

  ! `name` is read at the first call only. Threads that race here store the same address.
  recursive subroutine begin_by_site(site, name)
    type(ucsprof_site), intent(inout) :: site
    character(*), intent(in) :: name

    if (.not. c_associated(site%handle)) site%handle = get_site(kind_scope, name)
    call c_enter(site%handle)
  end subroutine

  recursive subroutine end_by_name(name)
    character(*), intent(in) :: name

    call c_leave(get_site(kind_scope, name))
  end subroutine

  ! A null handle would end whichever scope is innermost.
  recursive subroutine end_by_site(site)
    type(ucsprof_site), intent(in) :: site

    if (c_associated(site%handle)) call c_leave(site%handle)
  end subroutine

  recursive subroutine ucsprof_phase(name)
    character(*), intent(in) :: name

    call c_record(get_site(kind_phase, name), 0_c_int32_t, 0_c_int64_t)
  end subroutine

  recursive subroutine ucsprof_sample(name)
    character(*), intent(in) :: name

    call c_record(get_site(kind_sample, name), 0_c_int32_t, 0_c_int64_t)
  end subroutine

  recursive subroutine record_counter_int32(name, number)
    character(*), intent(in) :: name
    integer(c_int32_t), intent(in) :: number

    call c_record_int(get_site(kind_counter, name), int(number, c_int64_t))
  end subroutine

  recursive subroutine record_counter_int64(name, number)
    character(*), intent(in) :: name
    integer(c_int64_t), intent(in) :: number

    call c_record_int(get_site(kind_counter, name), number)
  end subroutine

  recursive subroutine record_counter_float(name, number)
    character(*), intent(in) :: name
    real(c_float), intent(in) :: number

    call c_record_double(get_site(kind_counter, name), real(number, c_double))
  end subroutine

  recursive subroutine record_counter_double(name, number)
    character(*), intent(in) :: name
    real(c_double), intent(in) :: number

    call c_record_double(get_site(kind_counter, name), number)
  end subroutine

  recursive subroutine record_arg_int32(name, number)
    character(*), intent(in) :: name
    integer(c_int32_t), intent(in) :: number

    call c_record_int(get_site(kind_arg, name), int(number, c_int64_t))
  end subroutine

  recursive subroutine record_arg_int64(name, number)
    character(*), intent(in) :: name
    integer(c_int64_t), intent(in) :: number

    call c_record_int(get_site(kind_arg, name), number)
  end subroutine

  recursive subroutine record_arg_float(name, number)
    character(*), intent(in) :: name
    real(c_float), intent(in) :: number

    call c_record_double(get_site(kind_arg, name), real(number, c_double))
  end subroutine

  recursive subroutine record_arg_double(name, number)
    character(*), intent(in) :: name
    real(c_double), intent(in) :: number

    call c_record_double(get_site(kind_arg, name), number)
  end subroutine

  recursive subroutine record_arg_string(name, text)
    character(*), intent(in) :: name, text

    call c_record_array(get_site(kind_arg, name), type_string, text, len_trim(text, c_size_t))
  end subroutine

  recursive subroutine add_volume_32(byte_count)
    integer(c_int32_t), intent(in) :: byte_count

    call add_volume_64(int(byte_count, c_int64_t))
  end subroutine

  ! The library's counts are unsigned, so a negative one, as after an overflow, is ignored.
  recursive subroutine add_volume_64(byte_count)
    integer(c_int64_t), intent(in) :: byte_count

    if (byte_count >= 0) call c_add_volume(byte_count)
  end subroutine

  recursive subroutine start_span(span, name)
    type(ucsprof_span), intent(out) :: span
    character(*), intent(in) :: name

    call c_start_span(get_site(kind_span, name), span, 0_c_int64_t)
  end subroutine

  recursive subroutine stop_span(span, byte_count)
    type(ucsprof_span), intent(inout) :: span
    integer(c_int64_t), intent(in), optional :: byte_count
    integer(c_int64_t) :: position

    position = 0
    if (present(byte_count)) position = max(byte_count, position)
    call c_stop_span(span, position)
  end subroutine

  recursive subroutine set_thread_name(name)
    character(*), intent(in) :: name

    call c_set_thread_name(trim(name) // c_null_char)
  end subroutine

  ! `status` is 0 or a negative errno.
  recursive subroutine reset_profile(status)
    integer, intent(out), optional :: status
    integer :: error

    error = c_reset()
    if (present(status)) status = error
  end subroutine

  recursive subroutine dump_profile(path, status)
    character(*), intent(in) :: path
    integer, intent(out), optional :: status
    integer :: error

    error = c_dump(trim(path) // c_null_char)
    if (present(status)) status = error
  end subroutine
end module
