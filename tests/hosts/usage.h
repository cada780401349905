/* What this process uses. */
#pragma once

/* Bytes in RAM. A page that several processes map counts for a share in each. */
long memory_in_use(void);
double cpu_seconds(void);
