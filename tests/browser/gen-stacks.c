/* gen-stacks FILE: makes a recording of the stacks on standard input, which tests/gen/stacks.h describes. */
#include <stdio.h>
#include <stdlib.h>

#include "tests/gen/stacks.h"

int main(int argc, char **argv)
{
	char *text = NULL;
	size_t size = 0;

	if (argc != 2 || getdelim(&text, &size, '\0', stdin) < 0) {
		fputs("usage: gen-stacks FILE <STACKS\n", stderr);
		return 2;
	}
	record_stacks(argv[1], text);
	free(text);
	return 0;
}
