/* Open MPI's internal interface, and everything in it that differs between versions. */
#pragma once

#include <ompi_config.h>

#include <ompi/communicator/communicator.h>
#include <ompi/datatype/ompi_datatype.h>
#include <ompi/mca/coll/base/coll_base_functions.h>
#include <ompi/mca/coll/base/coll_base_util.h>
#include <ompi/mca/coll/coll.h>
#include <ompi/mca/hook/base/base.h>
#include <ompi/op/op.h>
#include <ompi/request/request.h>
#include <opal/datatype/opal_datatype_internal.h>
#include <opal/runtime/opal_progress.h>

#if OMPI_MAJOR_VERSION == 4
#define COLL_INTERFACE MCA_COLL_BASE_VERSION_2_0_0
#elif OMPI_MAJOR_VERSION == 5
#define COLL_INTERFACE MCA_COLL_BASE_VERSION_2_4_0
#else
#error "the component supports Open MPI 4 and 5"
#endif
