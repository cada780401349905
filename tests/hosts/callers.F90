! A Fortran caller, built once for each binding: mpif.h, mpi and mpi_f08. It makes 9 collective calls.
#ifdef BINDING_mpi_f08
#define HANDLE(kind) type(kind)
#else
#define HANDLE(kind) integer
#endif

module binding
#if defined BINDING_mpi_f08
  use mpi_f08
#elif defined BINDING_mpi
  use mpi
#else
  include 'mpif.h'
#endif
contains
  ! Keeps the left operand, which is associative but does not commute.
#ifdef BINDING_mpi_f08
  subroutine keep_left(left_address, right_address, count, datatype)
    use iso_c_binding
    type(c_ptr), value :: left_address, right_address
    integer :: count
    HANDLE(MPI_Datatype) :: datatype
    integer, pointer :: left(:), right(:)
    call c_f_pointer(left_address, left, [count])
    call c_f_pointer(right_address, right, [count])
#else
  subroutine keep_left(left, right, count, datatype)
    integer :: count, datatype, left(count), right(count)
#endif
    if (datatype /= MPI_INTEGER) error stop 'the op got another datatype'
    right = left
  end subroutine
end module

program callers
  use binding
  implicit none
  integer :: rank, ranks, i, error, first(1), matrix(3, 4), pair(2)
  integer, allocatable :: mine(:), theirs(:), ones(:), offsets(:)
  HANDLE(MPI_Datatype), allocatable :: types(:)
  HANDLE(MPI_Datatype) :: row
  HANDLE(MPI_Op) :: op
  double precision :: reals(1000)
  complex :: power(1)
  logical :: flags(2)

  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, error)
  call MPI_Barrier(MPI_COMM_WORLD, error)

  reals = [(i, i = 1, 1000)]
  call MPI_Allreduce(MPI_IN_PLACE, reals, 1000, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD, error)
  if (any(nint(reals) /= [(i * ranks, i = 1, 1000)])) error stop 'sum in place'

  power = (0, 1)
  call MPI_Scan(MPI_IN_PLACE, power, 1, MPI_COMPLEX, MPI_PROD, MPI_COMM_WORLD, error)
  if (abs(power(1) - (0, 1)**(rank + 1)) > 1e-6) error stop 'complex scan'

  flags = [.true., rank /= 1]
  call MPI_Allreduce(MPI_IN_PLACE, flags, 2, MPI_LOGICAL, MPI_LAND, MPI_COMM_WORLD, error)
  if (.not. flags(1) .or. flags(2)) error stop 'logical and'

  pair = [min(rank, 1), rank]
  call MPI_Allreduce(MPI_IN_PLACE, pair, 1, MPI_2INTEGER, MPI_MAXLOC, MPI_COMM_WORLD, error)
  if (any(pair /= 1)) error stop 'maxloc'

  first = rank + 7
  call MPI_Op_create(keep_left, .false., op, error)
  call MPI_Allreduce(MPI_IN_PLACE, first, 1, MPI_INTEGER, op, MPI_COMM_WORLD, error)
  call MPI_Op_free(op, error)
  if (first(1) /= 7) error stop 'user op'

  matrix = rank
  call MPI_Type_vector(4, 1, 3, MPI_INTEGER, row, error)
  call MPI_Type_commit(row, error)
  call MPI_Bcast(matrix, 1, row, 1, MPI_COMM_WORLD, error)
  call MPI_Type_free(row, error)
  if (any(matrix(1, :) /= 1) .or. any(matrix(2:, :) /= rank)) error stop 'bcast of a row'

  mine = [(100 * rank + i, i = 0, ranks - 1)]
  theirs = mine
  ones = [(1, i = 1, ranks)]
  offsets = [(4 * i, i = 0, ranks - 1)]
  types = [(MPI_INTEGER, i = 1, ranks)]
  call MPI_Alltoallw(mine, ones, offsets, types, theirs, ones, offsets, types, MPI_COMM_WORLD, error)
  if (any(theirs /= [(100 * i + rank, i = 0, ranks - 1)])) error stop 'alltoallw'

  offsets = offsets / 4
  call MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, mine, ones, offsets, MPI_INTEGER, MPI_COMM_WORLD, error)
  if (any(mine /= [(101 * i, i = 0, ranks - 1)])) error stop 'allgatherv in place'

  call MPI_Finalize(error)
end program
