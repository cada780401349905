/* A preload for MPICH over TCP. In MPI_Finalize, MPICH 4.0 waits for each peer to acknowledge a flush, but a peer that
 * has finished its own no longer answers: jobs then hang, with or without corale. This leaves the closing to UCX's
 * shutdown, which follows the launcher's barrier. */
#include <stddef.h>

void *ucp_disconnect_nb(void *endpoint);

void *ucp_disconnect_nb(void *endpoint)
{
    (void)endpoint;
    return NULL;
}
