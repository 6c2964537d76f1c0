/* All that one run of a command owns. What a command opens through its session, the session closes. */
#pragma once

#include "export/formats/output.h"
#include "export/formats/printer.h"

#include "decode/pass/origin.h"
#include "reader/base/tree.h"
#include "tools/cli/args.h"
#include "tools/cli/filters.h"
#include "tools/console.h"
#include "tools/program.h"
#include "tools/view.h"

struct sift_session {
	const struct sift_io *io;
	char **argv; /* ends with NULL */
	struct sift_args args;
	struct sift_error err;
	struct sift_error breach; /* has text if the result is past a limit that the user set */
	bool is_unsound;          /* an input other than its recordings is not complete */
	int workload_status;      /* the exit status if all goes well */
	struct sift_console console;
	struct sift_writer caveats; /* see caveats.h */

	SIFT_VEC(struct sift_origin *) origins;
	SIFT_VEC(int) copies;        /* of the files that can be read only once */
	struct sift_filter filter;   /* as it was given; each origin has a copy with its own times */
	struct sift_periods periods; /* likewise */
	uint64_t jobs;
	bool has_many; /* inputs, or a glob that could match many */
	enum sift_apart apart;
	struct sift_arena arena;
	struct sift_tree tree; /* scratch space for the cells of a row */

	struct sift_reads reads; /* noted only while there is a file to write */
	struct sift_output file; /* that -o names */
	struct sift_writer out;  /* to that file, or to standard output */
	bool out_is_terminal;
	struct sift_style style;
	const struct sift_table *table; /* the one that --table chose, or the command's first */
	struct sift_printer printer;
	struct sift_table_view view;
};

/* One of those in output.h. */
typedef int sift_output_opener(struct sift_output *output, const char *path, struct sift_error *err);

/* Unless it says otherwise, each call returns 0, or -1 with the session's error set. */

/* Acts on the options that commands share. */
int sift_session_start(struct sift_session *session);
/* Whether @path is "-", or another name of standard output. */
bool sift_session_is_stdout(const struct sift_session *session, const char *path);
/*
 * The recording at @path, or with NULL the one that -i names, to be read as the common options say. It is not
 * opened yet, and lasts as long as the session, which tells of its health in the end. NULL on failure.
 */
struct sift_origin *sift_session_origin(struct sift_session *session, const char *path);
/* Has @origin follow a pipe as it arrives, unless the results go to a file, which would gain nothing by that.
 */
void sift_session_go_live(const struct sift_session *session, struct sift_origin *origin,
                          enum sift_streaming streaming);
/* Closes the last origin without a word about it. */
void sift_session_forget(struct sift_session *session);
/* What -i names, or its default. */
const char *sift_session_input(const struct sift_session *session);
/* Whether @path is a pattern, rather than the name of a file. */
bool sift_input_is_glob(const char *path);
/* Where to note each file that is read; NULL if no output depends on that. */
struct sift_reads *sift_session_reads(struct sift_session *session);
/* Notes the file @input, which may be "-". */
void sift_session_note_input(struct sift_session *session, const char *input);
/* The same, and fails at once if the output would take its place. */
int sift_session_protect(struct sift_session *session, const char *input);
/* For a command that owns its output: opens what -o names, and makes `out` write there. */
int sift_session_open_output(struct sift_session *session, sift_output_opener *opener);
/* Opens `file` alone, at a path that need not be that of -o. */
int sift_session_open_file(struct sift_session *session, const char *path, sift_output_opener *opener);
/* Starts a table in the chosen format, and ends the one before. NULL on failure. */
struct sift_sink *sift_session_table(struct sift_session *session, const struct sift_table *table);
/* The same, but text leaves out the columns that have a bit in @hidden. */
struct sift_sink *sift_session_table_without(struct sift_session *session, const struct sift_table *table,
                                             uint64_t hidden);
/* The writer for text of the command's own, after any table so far. */
struct sift_writer *sift_session_text(struct sift_session *session);
/* Puts a trace time: in seconds, or with --utc as a time of day. Among many recordings, @tag says whose. */
void sift_session_put_time(struct sift_session *session, uint64_t ns, const struct sift_tag *tag);
/* Begins a line with whose it is, if @tag is not NULL; and with when its period begins, if there are periods.
 */
void sift_session_put_group(struct sift_session *session, const struct sift_tag *tag, uint64_t period_ns);
/* Whether the command should show its own text form, rather than one table. */
bool sift_session_wants_prose(const struct sift_session *session);
/* Makes the output final. */
int sift_session_finish(struct sift_session *session);
void sift_session_free(struct sift_session *session);
