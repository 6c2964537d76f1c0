/* Writes each of the extreme recordings to NAME.data in the current folder, and prints every command. */
#include <stdio.h>

#include "tests/gen/extremes.h"
#include "tests/support/every_command.h"

int main(void)
{
	for (const struct extreme *extreme = extremes; extreme->name; extreme++) {
		char path[64];

		snprintf(path, sizeof path, "%s.data", extreme->name);
		write_extreme(path, extreme);
	}
	for (size_t i = 0; i < COMMAND_COUNT; i++)
		puts(command_number(i));
	return 0;
}
