/* `inject`: the recording again, as a clean and sorted file that perf reads. */
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "decode/pt/config.h"
#include "export/inject/build_ids.h"
#include "export/inject/rewriter.h"
#include "tools/itrace.h"

/* As for a profile, less the interrupt events. */
#define ITRACE_BARE "iybxwpe"

struct options {
	bool build_ids;
	bool buildid_all;
	bool strip;
};

struct injection {
	struct sift_session *session;
	const struct options *options;
	struct sift_pass pass;
	struct sift_new_ids build_ids;
	struct sift_rewriter rewriter;
};

static int check_usage(struct sift_session *session, struct sift_origin *origin)
{
	const struct options *options = session->args.own;
	const struct sift_itrace *itrace = &origin->itrace;

	if (session->out_is_terminal)
		return sift_fail(&session->err, SIFT_USAGE,
		                 "a recording is no use on a terminal; give -o FILE");
	if (sift_itrace_choose(session, origin, ITRACE_BARE, "") < 0)
		return -1;
	origin->decodes_trace &= origin->demands_itrace;
	if (options->strip && !origin->decodes_trace)
		return sift_fail(&session->err, SIFT_USAGE,
		                 "--strip keeps only the samples that --itrace makes; add that, as in "
		                 "--itrace=i100usl");

	if (options->strip && (itrace->adds_stacks || itrace->adds_branch_stacks))
		return sift_fail(
			&session->err, SIFT_USAGE,
			"G and L are for the recording's own samples, which --strip leaves out; use g and l");
	return itrace->interrupts ? sift_fail(&session->err, SIFT_USAGE,
	                                      "inject writes no interrupt events; take the I out of --itrace")
	                          : 0;
}

static int find_build_ids(struct injection *injection, bool of_all)
{
	struct sift_origin *origin = injection->pass.origin;
	struct sift_error *err = injection->pass.err;
	struct sift_recording *recording = sift_origin_take(origin, false, err);
	struct sift_inventory *inventory;
	int rc;

	if (!recording)
		return -1;
	inventory = sift_inventory_take(recording, &origin->symbols, err);
	rc = inventory ? sift_new_ids_find(&injection->build_ids, inventory, of_all, err) : -1;
	sift_inventory_free(inventory);
	sift_origin_give_back(origin, recording);
	return rc;
}

/* Finds all that must be known before the first record is written. */
static int prescan(struct injection *injection)
{
	const struct options *options = injection->options;
	struct sift_origin *origin = injection->pass.origin;
	struct sift_error *err = injection->pass.err;
	const struct sift_header *header;

	if (sift_origin_open(origin, err) < 0)
		return -1;
	header = &origin->recording->header;
	if (!header->attrs.len)
		return sift_fail(err, SIFT_WRONG_INPUT,
		                 "%s describes no events, so there is nothing that perf could read",
		                 header->name);
	if (options->strip && sift_require_trace(header, err) < 0)
		return -1;
	return options->build_ids || options->buildid_all ? find_build_ids(injection, options->buildid_all)
	                                                  : 0;
}

static bool has_kcore(const struct sift_recording *recording)
{
	char path[PATH_MAX];

	return recording->input.folder &&
	       snprintf(path, sizeof path, "%s/kcore_dir", recording->input.folder) < PATH_MAX &&
	       !access(path, F_OK);
}

static void review(struct injection *injection)
{
	const struct sift_rewriter *rewriter = &injection->rewriter;
	const struct sift_new_ids *ids = &injection->build_ids;
	const struct sift_recording *recording = injection->pass.recording;
	struct sift_console *console = &injection->session->console;
	const char *name = recording->header.name;
	bool is_filtered = sift_filter_is_set(&injection->session->filter);

	if (is_filtered && recording->header.aux.present && !injection->pass.trace)
		sift_warn(console, "the filters do not cut a hardware trace, so all of it is kept; "
		                   "they do cut the samples that --itrace makes of Intel PT");
	else if (is_filtered && !rewriter->samples)
		sift_pass_warn_of_no_samples(&injection->pass);
	if (ids->missing)
		sift_warn(console,
		          "found no build id for %zu of the binaries in %s, such as %s; supply their files "
		          "with --symbol-path, --symfs or --vmlinux",
		          ids->missing, name, ids->first_missing);
	if (rewriter->foreign_records)
		sift_warn(console, "left out %" PRIu64 " record%s of %s that perf 6.12 does not know",
		          rewriter->foreign_records, sift_plural(rewriter->foreign_records), name);
	if (rewriter->oversized_records)
		sift_warn(console, "left out %" PRIu64 " record%s of %s that would have grown past 64 KiB",
		          rewriter->oversized_records, sift_plural(rewriter->oversized_records), name);
	if (rewriter->marked_partial)
		sift_warn(console,
		          "for a part of %s some CPUs' records are missing; the output has gaps there, so "
		          "that no delay is measured across them",
		          name);
	if (has_kcore(recording) && !injection->pass.trace)
		sift_warn(console, "the output lacks the kernel's code, which stays in %s/kcore_dir", name);
	if (injection->pass.trace && !rewriter->made_samples &&
	    injection->pass.trace->recorded_events < recording->header.attrs.len)
		sift_warn(
			console,
			"no samples were made of the trace in %s; try a shorter period, as in --itrace=i100i",
			name);
}

static int rewrite(struct injection *injection)
{
	struct sift_session *session = injection->session;

	injection->rewriter = (struct sift_rewriter){
		.file = { .out = sift_writer_to(session->out.fd, session->out.name),
		          .is_pipe = !sift_output_is_stored(&session->file) },
		.strips = injection->options->strip,
		.build_ids = sift_packer_take(&injection->build_ids.records),
	};
	sift_pass_add(&injection->pass, &sift_rewriter_analysis, &injection->rewriter);
	return sift_pass_run(&injection->pass);
}

static int run(struct sift_session *session)
{
	struct injection injection = { session, session->args.own, .pass.err = &session->err };
	int rc = -1;

	/* It is as private as any recording, which can hold copies of stacks and the kernel's addresses. */
	if (sift_session_open_output(session, sift_output_open_private) == 0 &&
	    (injection.pass.origin = sift_session_origin(session, NULL)) &&
	    check_usage(session, injection.pass.origin) == 0 && prescan(&injection) == 0)
		rc = rewrite(&injection);
	if (!rc)
		review(&injection);
	sift_pass_close(&injection.pass, rc);
	sift_packer_free(&injection.build_ids.records);
	return rc;
}

static bool suits(const struct sift_header *header)
{
	return header->health->truncated;
}

const struct sift_command sift_inject_command = {
	.name = "inject",
	.summary = "repair, convert or cut a recording, so that perf reads it",
	.example = "-i killed.data -o perf.data",
	.options = { SIFT_OPTIONS(
			     { "output", 'o', "FILE",
	                       "the new recording (default: pipe format, to standard output)",
	                       SIFT_COMMON(output) },
			     { "build-ids", 'b', NULL,
	                       "add the build ids of the binaries that samples fall in",
	                       SIFT_OWN(build_ids) },
			     { "buildid-all", 0, NULL, "add those of all binaries", SIFT_OWN(buildid_all) },
			     { "strip", 0, NULL,
	                       "with --itrace, leave out the recording's own samples and switches",
	                       SIFT_OWN(strip) }),
	             sift_itrace_options, sift_symbol_options, sift_input_options, sift_filter_options },
	.owns_output = true,
	.run = run,
	.suits = suits,
};
