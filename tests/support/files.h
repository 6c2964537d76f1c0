/* Whole files, and the scratch folder in which each test runs. Any failure here fails the test. */
#pragma once

#include <stddef.h>

struct contents {
	char *at; /* with a NUL after the end */
	size_t len;
};

struct contents read_fd(int fd);
struct contents read_file(const char *path);
void write_file(const char *path, const void *data, size_t len);
void write_text(const char *path, const char *text);
void remove_tree(const char *path);
/* The names in a folder, sorted and separated by spaces. */
const char *list_folder(const char *path);

/* For test.c. */
void scratch_enter(void);
void scratch_leave(void);
