/* `annotate`: where in a function did the time go? */
#include "decode/pass/pass.h"
#include "decode/x86/x86.h"
#include "export/tables/annotation.h"
#include "tools/profile/listing.h"

struct options {
	const char *symbol;
	struct sift_values dsos;
	bool print_line, full_paths, show_nr_samples, show_total_period;
};

struct analysis {
	struct sift_pass pass;
	struct sift_annotation annotation;
	struct sift_listing listing;
	struct sift_listing_printer printer;
	struct sift_sink *sink;
};

static int parse(struct sift_session *session, struct analysis *analysis)
{
	const struct options *options = session->args.own;
	const struct sift_args *args = &session->args;
	struct sift_items dsos = { .values = &options->dsos };
	const char *flagged = options->symbol;

	if (sift_listing_configure(session, &analysis->listing, &analysis->printer) < 0)
		return -1;
	if (args->operands.len + !!flagged != 1)
		return sift_fail(
			&session->err, SIFT_USAGE,
			"annotate takes one symbol; `perfsift report` lists those that have samples");
	analysis->annotation.name = flagged ? flagged : args->operands.at[0];
	analysis->printer.color = session->style.color;
	analysis->printer.with_summary = options->print_line;
	analysis->printer.full_paths = options->full_paths;
	analysis->printer.shows_samples = options->show_nr_samples;
	analysis->printer.shows_period = options->show_total_period;
	for (struct sift_text dso; sift_items_next(&dsos, &dso);)
		if (!sift_vec_push(&analysis->annotation.dsos, dso))
			return sift_no_memory(&session->err);
	return 0;
}

static int show_listing(struct sift_session *session, struct analysis *analysis)
{
	if (sift_session_wants_prose(session)) {
		analysis->printer.out = sift_session_text(session);
		analysis->printer.built = sift_listing_built(session, &analysis->pass, &analysis->listing);
		return sift_listing_print(&analysis->printer, &analysis->listing, &session->err);
	}
	if (!analysis->sink)
		analysis->sink = sift_session_table(session, session->table);
	return analysis->sink ? sift_listing_put(analysis->sink, &analysis->listing, &session->err) : -1;
}

static int show(struct sift_session *session, struct analysis *analysis)
{
	const struct sift_symbol *missing = NULL;
	bool shown = false;

	if (!SIFT_HAS_ZYDIS)
		sift_warn(&session->console,
		          "this perfsift was built without Zydis, so it disassembles nothing");
	analysis->listing.resolver = analysis->pass.stack.resolver;
	sift_keyed_each(function, const struct sift_annotated, &analysis->annotation.functions) {
		int rc = sift_listing_make(&analysis->listing, function, &session->err);

		if (rc < 0 || (rc && show_listing(session, analysis) < 0))
			return -1;
		shown |= rc;
		missing = rc || missing ? missing : function->symbol;
	}
	if (analysis->printer.files.too_new)
		sift_warn(
			&session->console,
			"%s is newer than its binary, so its lines may have moved and its text is left out; "
			"--source shows it all the same",
			analysis->printer.files.too_new);
	if (!missing)
		return 0;
	sift_listing_lacks_code(missing, &session->err);
	if (!shown)
		return -1;
	sift_warn(&session->console, "%s", session->err.text);
	return 0;
}

static int run(struct sift_session *session)
{
	struct analysis analysis = { .pass.err = &session->err };
	int rc = -1;

	sift_pass_add(&analysis.pass, &sift_annotation_analysis, &analysis.annotation);
	if (parse(session, &analysis) == 0 && (analysis.pass.origin = sift_session_origin(session, NULL)) &&
	    sift_pass_run(&analysis.pass) == 0)
		rc = show(session, &analysis);
	sift_source_files_free(&analysis.printer.files);
	sift_listing_free(&analysis.listing);
	sift_annotation_free(&analysis.annotation);
	return sift_pass_close(&analysis.pass, rc);
}

const struct sift_command sift_annotate_command = {
	.name = "annotate",
	.summary = "the instructions and source lines of a function, with their samples",
	.operands = "SYMBOL",
	.example = "main -M intel -i perf.data",
	.options = { SIFT_OPTIONS({ "symbol", 's', "SYMBOL", "the function, if it is not given by itself",
	                            SIFT_OWN(symbol) },
	                          { "dsos", 'd', "LIST", "only in these binaries, by path or file name",
	                            SIFT_OWN(dsos) },
	                          { "print-line", 'l', NULL,
	                            "first list the source lines that have samples, hottest first",
	                            SIFT_OWN(print_line) },
	                          { "full-paths", 'P', NULL, "show the whole paths of source files",
	                            SIFT_OWN(full_paths) },
	                          { "show-nr-samples", 'n', NULL,
	                            "show numbers of samples in place of shares", SIFT_OWN(show_nr_samples) },
	                          { "show-total-period", 0, NULL, "show periods in place of shares",
	                            SIFT_OWN(show_total_period) },
	                          { "quiet", 'q', NULL, "leave out warnings", SIFT_COMMON(no_warnings) },
	                          { "stdio", 0, NULL, "accepted for perf's sake: annotate always prints text",
	                            SIFT_NOWHERE },
	                          { "stdio2", 0, NULL, "likewise", SIFT_NOWHERE }),
	             sift_listing_options, sift_symbol_options, sift_input_options, sift_filter_options,
	             sift_table_options },
	.tables = { &sift_instructions_table, &sift_source_lines_table },
	.is_raw = true,
	.run = run,
};
