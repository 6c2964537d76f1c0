/* The events that samples are made of, and the samples of those that are single packets. */
#include <stdio.h>

#include "decode/pt/synth/state.h"

#define EXCLUSIONS                                                                                           \
	(SIFT_ATTR_EXCLUDE_USER | SIFT_ATTR_EXCLUDE_KERNEL | SIFT_ATTR_EXCLUDE_HV | SIFT_ATTR_EXCLUDE_HOST | \
	 SIFT_ATTR_EXCLUDE_GUEST)

static uint64_t stack_types(bool stacks, bool branch_stacks)
{
	return (stacks ? SIFT_SAMPLE_CALLCHAIN : 0) | (branch_stacks ? SIFT_SAMPLE_BRANCH_STACK : 0);
}

/* What all the events have. */
static struct sift_attr model(const struct sift_synth *synth)
{
	const struct sift_pt_config *config = synth->config;

	return (struct sift_attr){
		.sample_type = SIFT_SAMPLE_IP | SIFT_SAMPLE_TID | SIFT_SAMPLE_PERIOD |
		               (config->timed ? SIFT_SAMPLE_TIME : 0) |
		               (config->per_cpu ? SIFT_SAMPLE_CPU : 0),
		.plain_type = UINT64_MAX,
		.flags = config->attr ? config->attr->flags & EXCLUSIONS : 0,
		.sample_period = 1,
		.sample_max_stack = synth->itrace.stack_size,
		.named = true,
	};
}

struct made_event {
	bool wanted;
	unsigned kind;
	const char *name; /* NULL for the usual one of its config */
	uint32_t type;
	uint64_t config;
};

static bool add_event(struct sift_synth *synth, const struct made_event *event)
{
	struct sift_header *header = &synth->recording->header;
	struct sift_attr *attr = sift_arena_new(&header->tree.arena, *attr);

	if (!attr)
		return false;
	*attr = model(synth);
	attr->index = header->attrs.len;
	attr->type = event->type;
	attr->config = event->config;
	attr->sample_type |= event->kind == SIFT_MADE_BRANCHES
	                             ? SIFT_SAMPLE_ADDR
	                             : stack_types(synth->itrace.stacks, synth->itrace.branch_stacks);
	attr->name = event->name ? event->name
	                         : sift_attr_generic_name(attr, sift_text_of(""), &header->tree.arena);
	synth->attrs[event->kind] = attr;
	return attr->name && sift_vec_push(&header->attrs, attr);
}

int sift_synth_add_events(struct sift_synth *synth, struct sift_error *err)
{
	const struct sift_itrace *itrace = &synth->itrace;
	bool sleeps = itrace->power && synth->config->has_power_events;
	bool interrupts = itrace->interrupts && synth->config->has_event_trace;
	const struct made_event events[] = {
		{ itrace->branches, SIFT_MADE_BRANCHES, NULL, SIFT_TYPE_HARDWARE, SIFT_HARDWARE_BRANCHES },
		{ itrace->instructions, SIFT_MADE_INSTRUCTIONS, NULL, SIFT_TYPE_HARDWARE,
		  SIFT_HARDWARE_INSTRUCTIONS },
		{ itrace->cycles, SIFT_MADE_CYCLES, NULL, SIFT_TYPE_HARDWARE, SIFT_HARDWARE_CYCLES },
		{ itrace->transactions, SIFT_PT_TRANSACTION, "transactions", SIFT_TYPE_HARDWARE,
		  SIFT_HARDWARE_INSTRUCTIONS },
		{ itrace->ptwrites, SIFT_PT_PTWRITE, "ptwrite", SIFT_TYPE_SYNTH, SIFT_SYNTH_PTWRITE },
		{ itrace->power, SIFT_PT_CBR, "cbr", SIFT_TYPE_SYNTH, SIFT_SYNTH_CBR },
		{ itrace->power, SIFT_PT_PSB, "psb", SIFT_TYPE_SYNTH, SIFT_SYNTH_PSB },
		{ sleeps, SIFT_PT_MWAIT, "mwait", SIFT_TYPE_SYNTH, SIFT_SYNTH_MWAIT },
		{ sleeps, SIFT_PT_PWRE, "pwre", SIFT_TYPE_SYNTH, SIFT_SYNTH_PWRE },
		{ sleeps, SIFT_PT_EXSTOP, "exstop", SIFT_TYPE_SYNTH, SIFT_SYNTH_EXSTOP },
		{ sleeps, SIFT_PT_PWRX, "pwrx", SIFT_TYPE_SYNTH, SIFT_SYNTH_PWRX },
		{ interrupts, SIFT_PT_EVENT, "evt", SIFT_TYPE_SYNTH, SIFT_SYNTH_EVT },
		{ interrupts, SIFT_PT_IFLAG, "iflag", SIFT_TYPE_SYNTH, SIFT_SYNTH_IFLAG },
	};

	sift_vec_each(attr, &synth->recording->header.attrs)
		(*attr)->added_type =
			stack_types(itrace->adds_stacks, itrace->adds_branch_stacks) & ~(*attr)->sample_type;
	synth->error_attr = model(synth);
	synth->error_attr.name = "error";
	synth->blank = (struct sift_event){ .attr = &synth->error_attr, .timed = synth->config->timed };
	synth->error_attr.index = UINT32_MAX;
	for (size_t i = 0; i < SIFT_COUNT(events); i++)
		if (events[i].wanted && !add_event(synth, &events[i]))
			return sift_no_memory(err);
	return 0;
}

static struct sift_value keep_details(struct sift_synth *synth, const struct sift_member *members,
                                      size_t count)
{
	return sift_object(memcpy(synth->details, members, count * sizeof *members), count);
}

#define DETAILS(synth, ...)                                              \
	keep_details(synth, (const struct sift_member[]){ __VA_ARGS__ }, \
	             sizeof((const struct sift_member[]){ __VA_ARGS__ }) / sizeof(struct sift_member))

/* The TSC ticks at the nominal ratio. */
static struct sift_value describe_cbr(struct sift_synth *synth, uint64_t ratio)
{
	uint64_t hertz = sift_synth_ticks_in(synth, SIFT_SECOND), nominal = synth->config->nominal_ratio;
	uint64_t kilohertz = nominal ? ratio * (hertz / nominal / 1000) : 0;

	return DETAILS(synth, { "cbr", sift_uint(ratio) },
	               { "mhz", sift_if(kilohertz, sift_uint((kilohertz + 500) / 1000)) },
	               { "percent", sift_if(nominal, sift_uint((1000 * ratio / nominal + 5) / 10)) });
}

static void keep_event_data(struct sift_synth *synth, const struct sift_pt_item *item)
{
	static const char *const names[] = { "PFA", "VMXQ", "VMXR" };
	unsigned type = item->detail % 64;
	char *number;

	if (synth->data_count == SIFT_MOST_EVENT_DATA)
		return;
	number = synth->data_names[synth->data_count];
	snprintf(number, sizeof *synth->data_names, "EVD_%u", type);
	synth->data[synth->data_count++] =
		(struct sift_member){ type < SIFT_COUNT(names) ? names[type] : number,
		                      sift_hex(item->payload) };
}

static struct sift_value describe_event(struct sift_synth *synth, const struct sift_pt_item *item)
{
	static const char *const names[32] = { NULL,       "INTR", "IRET",    "SMI",    "RSM",
		                               "SIPI",     "INIT", "VMENTRY", "VMEXIT", "VMEXIT_INTR",
		                               "SHUTDOWN", NULL,   "UINTR",   "UIRET" };
	unsigned type = item->detail % SIFT_COUNT(names);
	struct sift_value details =
		DETAILS(synth, { "cfe", names[type] ? sift_string(names[type]) : sift_uint(type) },
	                { "exact_ip", sift_uint(!!(item->detail & SIFT_PT_EVENT_HAS_IP)) },
	                { "vector", sift_uint(item->payload) });

	memcpy(synth->details + details.len, synth->data, synth->data_count * sizeof *synth->data);
	details.len += synth->data_count;
	synth->data_count = 0;
	return details;
}

/* They are named as, and in the order of, perf's columns. Null for an item that has none. */
static struct sift_value details_of(struct sift_synth *synth, const struct sift_pt_item *item)
{
	uint64_t bits = item->payload;

	switch (item->kind) {
	case SIFT_PT_PTWRITE:
		return DETAILS(synth, { "payload", sift_hex(bits) }, { "exact_ip", sift_uint(item->detail) });
	case SIFT_PT_CBR:
		return describe_cbr(synth, bits & 0xff);
	case SIFT_PT_MWAIT:
		return DETAILS(synth, { "hints", sift_hex(bits & 0xff) },
		               { "extensions", sift_hex(bits >> 32 & 3) });
	case SIFT_PT_PWRE:
		return DETAILS(synth, { "cstate", sift_uint(bits >> 12 & 15) },
		               { "subcstate", sift_uint(bits >> 8 & 15) },
		               { "hw", sift_uint(bits >> 7 & 1) });
	case SIFT_PT_EXSTOP:
		return DETAILS(synth, { "exact_ip", sift_uint(item->detail) });
	case SIFT_PT_PWRX:
		return DETAILS(synth, { "deepest_cstate", sift_uint(bits & 15) },
		               { "last_cstate", sift_uint(bits >> 4 & 15) },
		               { "wake_reason", sift_uint(bits >> 8 & 15) });
	case SIFT_PT_PSB:
		return DETAILS(synth, { "offset", sift_hex(bits) });
	case SIFT_PT_EVENT:
		return describe_event(synth, item);
	case SIFT_PT_IFLAG:
		return DETAILS(synth, { "iflag", sift_uint(bits) },
		               { "via_branch", sift_uint(item->detail) });
	default:
		return sift_null();
	}
}

int sift_synth_make_event(struct sift_synth *synth, struct sift_hit *hit, struct sift_error *err)
{
	const struct sift_pt_item *item = synth->item;
	struct sift_pt_branch place = { .from = item->ip };
	const struct sift_attr *attr = synth->attrs[item->kind];
	struct sift_value details;
	int rc;

	if (item->kind == SIFT_PT_EVENT_DATA) {
		keep_event_data(synth, item);
		return 0;
	}
	/* With branch=0 an address only places an event, so it is a sample of its own only if q asks. */
	if (item->kind == SIFT_PT_IP && synth->config->has_tnt && !synth->itrace.quick)
		return 0;
	details = details_of(synth, item);
	if (!attr || sift_synth_skips(synth))
		return 0;
	if (item->kind == SIFT_PT_TRANSACTION)
		place.flags = item->detail | (item->detail & SIFT_IP_TX_ABORT ? SIFT_IP_BRANCH : 0);
	rc = sift_synth_make_hit(synth, attr, &place, hit, err);
	hit->traced.details = details;
	return rc;
}
