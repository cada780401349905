/* Hosts keep the pages of buffers registered with the network card, and must learn when an address gets new ones. */
#pragma once

/* Call it before MPI can see any shared memory of this process. */
void registration_protect(void);
