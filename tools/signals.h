/* What signals do to both programs: none leaves a partial output behind, and SIGBUS gives a message. */
#pragma once

/* For main(). Returns the `unfinished` of struct sift_io. */
const char *volatile *sift_signals_install(void);
