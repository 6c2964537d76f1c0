/*
 * type-keys WORD KEYS COMMAND...
 * Runs COMMAND in a pseudo-terminal, and prints the microseconds until it has drawn WORD. Then it does the
 * same for each of the comma-separated KEYS, until the screen begins to change. Each must change it.
 */
#include <poll.h>
#include <pty.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define PATIENCE_MS 600000
#define KEY_PATIENCE_MS 10000
#define QUIET_MS 30

static long long now_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000LL + now.tv_nsec / 1000;
}

/* Returns how many bytes came, or 0 if none did in time. */
static size_t take(int terminal, char *text, size_t size, int ms)
{
	ssize_t len = poll(&(struct pollfd){ terminal, .events = POLLIN }, 1, ms) > 0
	                      ? read(terminal, text, size)
	                      : 0;

	return len > 0 ? len : 0;
}

static bool await_word(int terminal, const char *word)
{
	char text[4096];

	for (size_t kept = 0, len; (len = take(terminal, text + kept, sizeof text - kept, PATIENCE_MS));) {
		len += kept;
		if (memmem(text, len, word, strlen(word)))
			return true;
		kept = len < strlen(word) ? len : strlen(word);
		memmove(text, text + len - kept, kept);
	}
	return false;
}

static bool type(int terminal, const char *key)
{
	char text[4096];
	long long start;

	while (take(terminal, text, sizeof text, QUIET_MS))
		continue;
	start = now_us();
	if (write(terminal, key, strlen(key)) < 0 || !take(terminal, text, sizeof text, KEY_PATIENCE_MS))
		return false;
	printf("%lld\n", now_us() - start);
	return true;
}

int main(int argc, char **argv)
{
	long long start = now_us();
	int terminal;
	pid_t child =
		argc > 3 ? forkpty(&terminal, NULL, NULL, &(struct winsize){ .ws_row = 50, .ws_col = 160 })
			 : -1;
	bool ok;

	if (child < 0) {
		fputs("usage: type-keys WORD KEYS COMMAND...\n", stderr);
		return 2;
	}
	if (!child) {
		setenv("TERM", "xterm", 1);
		execvp(argv[3], argv + 3);
		_exit(127);
	}
	if ((ok = await_word(terminal, argv[1])))
		printf("%lld\n", now_us() - start);
	for (const char *key = strtok(argv[2], ","); ok && key; key = strtok(NULL, ","))
		ok = type(terminal, key);
	kill(child, SIGKILL);
	waitpid(child, NULL, 0);
	if (!ok)
		fprintf(stderr, "%s drew nothing\n", argv[3]);
	return !ok;
}
