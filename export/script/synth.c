/* The part of a line that shows a PTWRITE, a power event or the like. */
#include <inttypes.h>

#include "export/script/line.h"

#define WIDTH 34
#define NUMBER(name) ((unsigned)sift_member(details, name).u)

/* A payload that is text is shown as such too. */
static void draft_ptwrite(struct sift_writer *w, struct sift_value details)
{
	uint64_t payload = sift_member(details, "payload").u, rest = payload;
	char text[sizeof payload + 1] = "";

	for (char *at = text; (uint8_t)rest >= ' ' && (uint8_t)rest <= '~'; rest >>= 8)
		*at++ = (char)rest;
	sift_putf(w, " IP: %u payload: %#" PRIx64 " %s ", NUMBER("exact_ip"), payload, rest ? "" : text);
}

static void draft_cbr(struct sift_writer *w, struct sift_value details)
{
	sift_putf(w, " cbr: %2u freq: %4u MHz ", NUMBER("cbr"), NUMBER("mhz"));
	if (sift_member(details, "percent").kind != SIFT_NULL)
		sift_putf(w, "(%3u%%) ", NUMBER("percent"));
}

/* Its data are the members that are addresses or masks. */
static void draft_evt(struct sift_writer *w, struct sift_value details)
{
	struct sift_value cfe = sift_member(details, "cfe");

	sift_put_string(w, " cfe: ");
	if (cfe.kind == SIFT_TEXT)
		sift_put_text(w, sift_value_text(cfe));
	else
		sift_put_uint(w, cfe.u);
	sift_putf(w, " IP: %u vector: %u", NUMBER("exact_ip"), NUMBER("vector"));
	for (const struct sift_member *m = details.members; m < details.members + details.len; m++)
		if (m->value.kind == SIFT_HEX)
			sift_putf(w, " %s: %#" PRIx64, m->name, m->value.u);
}

static void draft_details(struct sift_writer *w, uint64_t config, struct sift_value details)
{
	switch (config) {
	case SIFT_SYNTH_PTWRITE:
		draft_ptwrite(w, details);
		break;
	case SIFT_SYNTH_MWAIT:
		sift_putf(w, " hints: %#x extensions: %#x ", NUMBER("hints"), NUMBER("extensions"));
		break;
	case SIFT_SYNTH_PWRE:
		sift_putf(w, " hw: %u cstate: %u sub-cstate: %u ", NUMBER("hw"), NUMBER("cstate"),
		          NUMBER("subcstate"));
		break;
	case SIFT_SYNTH_EXSTOP:
		sift_putf(w, " IP: %u ", NUMBER("exact_ip"));
		break;
	case SIFT_SYNTH_PWRX:
		sift_putf(w, " deepest cstate: %u last cstate: %u wake reason: %#x ",
		          NUMBER("deepest_cstate"), NUMBER("last_cstate"), NUMBER("wake_reason"));
		break;
	case SIFT_SYNTH_CBR:
		draft_cbr(w, details);
		break;
	case SIFT_SYNTH_PSB:
		sift_putf(w, " psb offs: %#" PRIx64, sift_member(details, "offset").u);
		break;
	case SIFT_SYNTH_EVT:
		draft_evt(w, details);
		break;
	default:
		sift_putf(w, " IFLAG: %d->%u %s branch", !NUMBER("iflag"), NUMBER("iflag"),
		          NUMBER("via_branch") ? "via" : "non");
	}
}

SIFT_PART(sift_part_synth)
{
	struct sift_page *page = &script->page;

	if (hit->traced.details.kind == SIFT_NULL)
		return 0;
	draft_details(&page->draft, hit->attr->config, hit->traced.details);
	sift_put_text(page->out, sift_writer_text(&page->draft));
	sift_put_repeat(page->out, ' ', WIDTH - sift_min(page->draft.len, WIDTH));
	page->draft.len = 0;
	return sift_writer_check(&page->draft, err);
}
