/* The whole program as a function, so that tests can run commands in process. */
#pragma once

struct sift_outlet;
struct sift_program;

/* File descriptors that stand for standard input, output and error. They are left open. */
struct sift_io {
	int in, out, err;
	/* If not NULL, it is kept at the path of any unfinished output, for a signal handler to remove. */
	const char *volatile *unfinished;
	struct sift_outlet *outlet; /* if not NULL, results and messages leave through it */
};

/* Runs the command line @argv and returns its exit status. Frees all that it allocates; never exits. */
int sift_program_run(const struct sift_program *program, int argc, char **argv, const struct sift_io *io);
/* That for perfsift, whose recording commands replace the process with perfsift-record. */
int sift_main(int argc, char **argv, const struct sift_io *io);
/* That for perfsift-record. */
int sift_recorder_main(int argc, char **argv, const struct sift_io *io);
