/* `timeline`: what was each CPU and thread doing, and when? */
#include "decode/analyses/summary.h"
#include "export/formats/plain.h"
#include "export/formats/timeline/chart.h"
#include "export/formats/timeline/page.h"
#include "export/formats/timeline/trace_events.h"
#include "tools/caveats.h"

#define DEFAULT_SLICES 2000000

struct options {
	const char *title;
	const char *max_slices;
};

/* Returns 1 for a page, 0 for Trace Events, or -1. */
static int choose_form(struct sift_session *session)
{
	const char *path = session->file.name;

	if (sift_has_extension(path, ".html"))
		return 1;
	if (sift_output_is_stored(&session->file) && !sift_has_extension(path, ".json"))
		return sift_fail(&session->err, SIFT_USAGE,
		                 "cannot tell what to write to %s; end its name in .html or .json", path);
	if (session->out_is_terminal && !session->args.common.output)
		return sift_fail(&session->err, SIFT_USAGE,
		                 "a timeline is no use on a terminal; give -o FILE.html, or -o FILE.json for "
		                 "Perfetto");
	return 0;
}

static void warn_of_merging(struct sift_session *session, const struct sift_timeline *timeline)
{
	if (timeline->kept + timeline->crowded != timeline->added)
		sift_warn(
			&session->console,
			"%s slices are more than the limit of %s, so neighbours shorter than %s were merged, "
			"which leaves %s; to see them all, choose a part with --time, or raise --max-slices",
			sift_with_commas(timeline->added).text, sift_with_commas(timeline->most).text,
			sift_duration(timeline->grain_ns).text, sift_with_commas(timeline->kept).text);
}

static int show(struct sift_session *session, const struct sift_recording *recording,
                const struct sift_chart *chart, struct sift_explainer *explainer, bool as_page)
{
	const struct options *options = session->args.own;
	struct sift_timeline_page page = {
		.title = options->title ? options->title : recording->header.name,
		.timeline = &chart->timeline,
		.header = &recording->header,
		.explainer = explainer,
		.flames = chart->flames.at,
		.flame_count = chart->flames.len,
	};

	if (sift_caveats_complete(session) < 0)
		return -1;
	page.caveats = sift_writer_text(&session->caveats);
	if (!as_page)
		return sift_timeline_put_trace_events(sift_session_text(session), page.timeline, page.header,
		                                      page.caveats, &session->err);
	page.summary = sift_summary_describe(recording, &session->tree);
	return session->tree.failed
	               ? sift_no_memory(&session->err)
	               : sift_timeline_put_page(sift_session_text(session), &page, &session->err);
}

static int draw(struct sift_session *session, struct sift_chart *chart, bool as_page)
{
	const struct options *options = session->args.own;
	struct sift_explainer *explainer;
	struct sift_origin *origin;
	struct sift_pass pass;
	int rc;

	if (sift_option_number("max-slices", options->max_slices, 1, UINT32_MAX, &chart->timeline.most,
	                       &session->err) < 0 ||
	    !(origin = sift_session_origin(session, NULL)))
		return -1;
	origin->decodes_trace = !session->args.common.itrace.is_denied;
	if (sift_chart_read(chart, origin, as_page, &session->err) < 0)
		return -1;
	warn_of_merging(session, &chart->timeline);
	if (!as_page || !chart->timeline.switches)
		return show(session, origin->recording, chart, NULL, as_page);
	explainer = sift_explainer_open(&pass, origin, &session->err);
	rc = explainer ? show(session, origin->recording, chart, explainer, as_page) : -1;
	sift_pass_free(&pass);
	return rc;
}

static int run(struct sift_session *session)
{
	struct sift_chart chart = { .timeline.most = DEFAULT_SLICES };
	int rc = choose_form(session);

	if (rc < 0)
		return -1;
	sift_caveats_begin(session, rc);
	rc = draw(session, &chart, rc);
	sift_chart_free(&chart);
	return rc;
}

static bool suits(const struct sift_header *header)
{
	return sift_health_last_ns(header->health) > header->health->start_ns;
}

const struct sift_command sift_timeline_command = {
	.name = "timeline",
	.summary = "CPUs and threads through time: a web page, or a trace for Perfetto",
	.example = "-i perf.data -o report.html",
	.options = { SIFT_OPTIONS(
			     { "output", 'o', "FILE",
	                       "a .html or .json file (default: JSON, to standard output)",
	                       SIFT_COMMON(output) },
			     { "title", 0, "TEXT", "the page's heading (default: the recording's name)",
	                       SIFT_OWN(title) },
			     { "max-slices", 0, "N",
	                       "beyond this many, merge short ones (default " SIFT_STRING(DEFAULT_SLICES) ")",
	                       SIFT_OWN(max_slices) },
			     { "no-itrace", 0, NULL, "leave an Intel PT trace undecoded",
	                       SIFT_COMMON(itrace) }),
	             sift_stack_options, sift_symbol_options, sift_input_options, sift_filter_options },
	.run = run,
	.suits = suits,
};
