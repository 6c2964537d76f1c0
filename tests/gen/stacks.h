/* Recordings whose stacks are spelt out, and that need no other file for their symbols. */
#pragma once

/*
 * Writes a sample of `cycles` for each line of @text, which is "tid|comm|period|outermost|...|innermost".
 * A frame that starts with '/' is unnamed code in that file, or in JIT memory if it is "//anon". One that is
 * "?" is where nothing is mapped. Any other names a function that is loaded into the kernel.
 */
void record_stacks(const char *path, const char *text);
