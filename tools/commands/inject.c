/* `inject`: the recording again, as a clean and sorted file that perf reads. */
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "export/inject/build_ids.h"
#include "export/inject/rewriter.h"
#include "tools/itrace.h"
#include "tools/warnings.h"

/* As for a profile, less the interrupt events. */
#define ITRACE_BARE "iybxwpe"

struct injection {
	struct sift_session *session;
	struct sift_profiling profiling;
	struct sift_new_ids build_ids;
	struct sift_user_stacks user_stacks;
	struct sift_rewriter rewriter;
};

static int check_usage(struct sift_session *session, struct sift_itrace *itrace)
{
	if (session->out_is_terminal)
		return sift_fail(&session->err, SIFT_USAGE,
		                 "a recording is no use on a terminal; give -o FILE");
	if (sift_arg(&session->args, "strip") && !sift_arg_switch(&session->args, "itrace", false))
		return sift_fail(&session->err, SIFT_USAGE,
		                 "--strip keeps only the samples that --itrace makes; add that, as in "
		                 "--itrace=i100usl");
	if (sift_itrace_choose(session, ITRACE_BARE, "", itrace) < 0)
		return -1;
	if (sift_arg(&session->args, "strip") && (itrace->adds_stacks || itrace->adds_branch_stacks))
		return sift_fail(
			&session->err, SIFT_USAGE,
			"G and L are for the recording's own samples, which --strip leaves out; use g and l");
	return itrace->interrupts ? sift_fail(&session->err, SIFT_USAGE,
	                                      "inject writes no interrupt events; take the I out of --itrace")
	                          : 0;
}

/* After a pass that only looked: opens the input again. */
static int rewind_input(struct injection *injection)
{
	sift_profiling_close(&injection->profiling, injection->session, -1);
	injection->profiling = (struct sift_profiling){ 0 };
	sift_session_forget(injection->session);
	return sift_profiling_open(&injection->profiling, injection->session, NULL);
}

static int find_build_ids(struct injection *injection)
{
	struct sift_session *session = injection->session;
	struct sift_inventory *inventory = sift_inventory_take(
		session->recording, &injection->profiling.sampler.resolver->finder.options, &session->err);
	int rc = inventory ? sift_new_ids_find(&injection->build_ids, inventory,
	                                       sift_arg(&session->args, "buildid-all"), &session->err)
	                   : -1;

	sift_inventory_free(inventory);
	return rc < 0 ? -1 : rewind_input(injection);
}

/* Leaves the recording open at its start, with all that must be known before its first record is written. */
static int survey(struct injection *injection)
{
	struct sift_session *session = injection->session;

	if (sift_session_keep_input(session, sift_session_input(session)) < 0 ||
	    sift_profiling_open(&injection->profiling, session, NULL) < 0)
		return -1;
	if (!session->recording->header.attrs.len)
		return sift_fail(&session->err, SIFT_WRONG_INPUT,
		                 "%s describes no events, so there is nothing that perf could read",
		                 session->recording->header.name);
	if ((sift_arg(&session->args, "build-ids") || sift_arg(&session->args, "buildid-all")) &&
	    find_build_ids(injection) < 0)
		return -1;
	if (!session->recording->health.deferred_chains)
		return 0;
	return sift_user_stacks_gather(&injection->user_stacks, session->recording, &session->err) < 0
	               ? -1
	               : rewind_input(injection);
}

static bool has_kcore(const struct sift_recording *recording)
{
	char path[PATH_MAX];

	return recording->input.folder &&
	       snprintf(path, sizeof path, "%s/kcore_dir", recording->input.folder) < PATH_MAX &&
	       !access(path, F_OK);
}

static void warn_of_cuts(const struct injection *injection)
{
	struct sift_session *session = injection->session;
	const struct sift_header *header = &session->recording->header;
	const struct sift_filter *filter = &session->filter;
	bool keeps_trace = header->aux.present && !injection->profiling.sampler.synth;

	if (!sift_filter_is_set(filter))
		return;
	if (keeps_trace)
		sift_warn(&session->console, "the filters do not cut a hardware trace, so all of it is kept; "
		                             "they do cut the samples "
		                             "that --itrace makes of Intel PT");
	else if (!injection->rewriter.samples)
		sift_warn_of_no_samples(&session->console, header);
}

static void review(const struct injection *injection)
{
	const struct sift_rewriter *rewriter = &injection->rewriter;
	const struct sift_new_ids *ids = &injection->build_ids;
	const struct sift_recording *recording = injection->session->recording;
	struct sift_console *console = &injection->session->console;
	const char *name = recording->header.name;

	warn_of_cuts(injection);
	if (ids->missing)
		sift_warn(console,
		          "found no build id for %zu of the binaries in %s, such as %s; supply their files "
		          "with "
		          "--symbol-path, --symfs or --vmlinux",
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
		          "that no "
		          "delay is measured across them",
		          name);
	if (has_kcore(recording) && !injection->profiling.sampler.synth)
		sift_warn(console, "the output lacks the kernel's code, which stays in %s/kcore_dir", name);
	if (injection->profiling.sampler.synth && !rewriter->made_samples &&
	    rewriter->own_events < recording->header.attrs.len)
		sift_warn(
			console,
			"no samples were made of the trace in %s; try a shorter period, as in --itrace=i100i",
			name);
}

static int rewrite(struct injection *injection, const struct sift_itrace *itrace)
{
	struct sift_session *session = injection->session;
	bool strips = sift_arg(&session->args, "strip");

	injection->rewriter = (struct sift_rewriter){
		.file = { .out = sift_writer_to(session->out.fd, session->out.name),
		          .is_pipe = !sift_output_is_stored(&session->file) },
		.sampler = &injection->profiling.sampler,
		.own_events = session->recording->header.attrs.len,
		.strips = strips,
		.user_stacks = &injection->user_stacks,
		.build_ids = sift_packer_take(&injection->build_ids.records),
	};
	if (sift_arg_switch(&session->args, "itrace", false) &&
	    ((strips && sift_require_trace(session) < 0) ||
	     sift_itrace_start(&injection->profiling, session, itrace) < 0))
		return -1;
	return sift_rewrite(&injection->rewriter, &session->err);
}

static int run(struct sift_session *session)
{
	struct injection injection = { .session = session };
	struct sift_itrace itrace = { 0 };
	int rc = -1;

	/* It is as private as any recording, which can hold copies of stacks and the kernel's addresses. */
	if (sift_session_open_output(session, sift_output_open_private) == 0 &&
	    check_usage(session, &itrace) == 0 && survey(&injection) == 0)
		rc = rewrite(&injection, &itrace);
	if (!rc)
		review(&injection);
	sift_rewriter_free(&injection.rewriter);
	sift_user_stacks_free(&injection.user_stacks);
	sift_packer_free(&injection.build_ids.records);
	return sift_profiling_close(&injection.profiling, session, rc);
}

static bool suits(const struct sift_header *header)
{
	return header->health->truncated;
}

const struct sift_command sift_inject_command = {
	.name = "inject",
	.summary = "repair, convert or cut a recording, so that perf reads it",
	.example = "-i killed.data -o perf.data",
	.options = { SIFT_OPTIONS({ "output", 'o', "FILE",
	                            "the new recording (default: pipe format, to standard output)" },
	                          { "build-ids", 'b', NULL,
	                            "add the build ids of the binaries that samples fall in" },
	                          { "buildid-all", 0, NULL, "add those of all binaries" },
	                          { "strip", 0, NULL,
	                            "with --itrace, leave out the recording's own samples and switches" }),
	             sift_itrace_options, sift_symbol_options, sift_input_options, sift_filter_options },
	.owns_output = true,
	.run = run,
	.suits = suits,
};
