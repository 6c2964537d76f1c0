/* What signals do to both programs: none leaves a partial output behind, and SIGBUS gives a message. */
#pragma once

#include <termios.h>

/* For main(). Returns the `unfinished` of struct sift_io. */
const char *volatile *sift_signals_install(void);

/* What puts a terminal back as it was. */
struct sift_terminal_rescue {
	int fd;
	struct termios modes;
	char reset[128];
};

/* Has any signal that ends the program restore @terminal first, until this is called with NULL. */
void sift_signals_guard_terminal(const struct sift_terminal_rescue *terminal);
