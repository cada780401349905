/* Debian's ompi/op/op.h includes this header, which its packages lack. Only code that corale never calls
 * uses the macro. */
#pragma once

#define OMPI_INT_2_FINT(value) (value)
