/* Debian's ompi/op/op.h includes this header, which its packages lack. It only assigns the macro's result,
 * which converts it to any size of Fortran integer. */
#pragma once

#define OMPI_INT_2_FINT(value) (value)
