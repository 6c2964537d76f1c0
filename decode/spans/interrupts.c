#include "decode/spans/interrupts.h"

#include <inttypes.h>

#include "decode/spans/tables.h"
#include "reader/header/symbolic.h"

#define RECORDER "irq record"

const char sift_irq_kind[] = "irq", sift_softirq_kind[] = "softirq", sift_vector_kind[] = "vector",
	   sift_work_kind[] = "work";

/* Each end follows its begin. */
enum role {
	HANDLER_ENTRY = 1,
	HANDLER_EXIT,
	SOFTIRQ_ENTRY,
	SOFTIRQ_EXIT,
	VECTOR_ENTRY,
	VECTOR_EXIT,
	WORK_START,
	WORK_END,
	SOFTIRQ_RAISE,
	WORK_QUEUED,
	WORK_ACTIVATED,
};

enum field {
	NUMBER, /* of the irq, the softirq or the vector; or the address of the work item */
	NAME,
	FUNCTION,
};

/* Of an open span. */
enum note {
	NESTED_NS,
};

/* clang-format off */
#define BINDING(system, name, role, ...) { system, name, role, { __VA_ARGS__ }, SIFT_SAMPLE_TIME | SIFT_SAMPLE_CPU | SIFT_SAMPLE_TID }
#define NEEDS(field) { field, SIFT_AS_NUMBER, false }

static const struct sift_binding bindings[] = {
	BINDING("irq", "irq_handler_entry", HANDLER_ENTRY, NEEDS("irq"), { "name", SIFT_AS_TEXT, false }),
	BINDING("irq", "irq_handler_exit", HANDLER_EXIT, NEEDS("irq")),
	BINDING("irq", "softirq_entry", SOFTIRQ_ENTRY, NEEDS("vec")),
	BINDING("irq", "softirq_exit", SOFTIRQ_EXIT, NEEDS("vec")),
	BINDING("irq", "softirq_raise", SOFTIRQ_RAISE, NEEDS("vec")),
	BINDING("irq_vectors", "*_entry", VECTOR_ENTRY, NEEDS("vector")),
	BINDING("irq_vectors", "*_exit", VECTOR_EXIT, NEEDS("vector")),
	BINDING("ipi", "ipi_entry", VECTOR_ENTRY, NEEDS("reason")),
	BINDING("ipi", "ipi_exit", VECTOR_EXIT, NEEDS("reason")),
	BINDING("workqueue", "workqueue_execute_start", WORK_START, NEEDS("work"), [FUNCTION] = NEEDS("function")),
	BINDING("workqueue", "workqueue_execute_end", WORK_END, NEEDS("work"), [FUNCTION] = { "function", SIFT_AS_NUMBER, true }),
	BINDING("workqueue", "workqueue_queue_work", WORK_QUEUED, NEEDS("work")),
	BINDING("workqueue", "workqueue_activate_work", WORK_ACTIVATED, NEEDS("work")),
	{ 0 },
};

#define FIGURES() \
	SIFT_COLUMN("self_ns", UINT, "that time, without the interrupts within it", SIFT_SHOWN("Self", DURATION)), \
	SIFT_COLUMN("wait_ns", UINT, "from the raise of a softirq, or the queueing of work, to its start", SIFT_SHOWN("Waited", DELAY)), \
	SIFT_COLUMN("number", INT, "of the irq, the softirq or the vector", SIFT_HIDDEN),
#define TOTALS() \
	SIFT_COLUMN("self_ns", UINT, "total_ns, without the interrupts within them", SIFT_SHOWN("Self", DURATION)), \
	SIFT_COLUMN("wait_ns", UINT, "the sum of the known waits from raise or queueing to start", SIFT_HIDDEN), \
	SIFT_COLUMN("avg_wait_ns", UINT, "their mean", SIFT_SHOWN("Avg wait", DELAY)), \
	SIFT_COLUMN("max_wait_ns", UINT, "the longest", SIFT_SHOWN("Max wait", DELAY)),

const struct sift_table sift_interrupt_tables[] = SIFT_SPAN_TABLES_OF(
	"interrupts", "interrupt_sums", "a run of an interrupt's handler, a softirq or a work item",
	SIFT_COLUMN("name", TEXT, "the handler, the softirq, the vector or the work function", .title = "Name"),
	SIFT_COLUMN("kind", TEXT, "irq, softirq, vector or work", .title = "Kind"),
	FIGURES, TOTALS);
/* clang-format on */

struct interrupts {
	struct sift_spans spans;
	struct sift_pairing raises;          /* from a raise or a queueing to the start */
	enum role queueing;                  /* which event tells of that for work */
	SIFT_VEC(bool) is_paired;            /* by event: its counterpart was recorded too */
	struct sift_map names[WORK_END / 2]; /* by kind, and then by number or address */
};

static unsigned kind_of(enum role role)
{
	return (role - 1) / 2;
}

static const char *name_work(struct sift_spans *spans, uint64_t function)
{
	struct sift_pass *pass = spans->pairing.pass;
	const struct sift_location *location =
		sift_resolver_locate(pass->stack.resolver, NULL, true, function, 0);

	if (!location)
		return sift_no_memory_null(pass->err);
	return location->symbol ? sift_spans_text(spans, "%s", location->symbol->name)
	                        : sift_spans_text(spans, "%#" PRIx64, function);
}

static const char *make_name(struct sift_spans *spans, const struct sift_bound *bound, uint64_t number)
{
	const char *event = bound->tracepoint->name;
	struct sift_text name = sift_symbolic_name(bound->tracepoint, "vec", 0, number);

	if (bound->tag >= WORK_START)
		return name_work(spans, number);
	if (bound->tag >= VECTOR_ENTRY)
		return sift_spans_text(spans, "%.*s", (int)(strrchr(event, '_') - event), event);
	return name.len ? sift_spans_text(spans, "%.*s", SIFT_TEXT_ARGS(name))
	                : sift_spans_text(spans, "softirq %" PRIu64, number);
}

/* Devices can share an irq, so a handler goes by its own name. An end that does not say has the last one. */
static int name_span(struct interrupts *interrupts, const struct sift_bound *bound,
                     struct sift_payload payload, struct sift_span *span)
{
	static const char *const kinds[] = { sift_irq_kind, sift_softirq_kind, sift_vector_kind,
		                             sift_work_kind };
	struct sift_map *names = &interrupts->names[kind_of(bound->tag)];
	uint64_t number = sift_bound_number(bound, bound->tag >= WORK_START ? FUNCTION : NUMBER, payload, 0);
	const char *known = sift_map_get(names, number);

	span->labels[SIFT_INTERRUPT_KIND] = kinds[kind_of(bound->tag)];
	span->name = known;
	if (bound->tag < WORK_START && number <= INT32_MAX)
		sift_span_set(span, SIFT_INTERRUPT_NUMBER, number);
	if (bound->tag == HANDLER_ENTRY) {
		struct sift_text name = sift_text_in(sift_bound_bytes(bound, NAME, payload));

		if (known && sift_text_is(name, known))
			return 0;
		span->name = sift_spans_text(&interrupts->spans, "%.*s", SIFT_TEXT_ARGS(name));
	} else if (known || bound->tag == HANDLER_EXIT || (bound->tag == WORK_END && !number)) {
		return 0;
	} else {
		span->name = make_name(&interrupts->spans, bound, number);
	}
	return span->name && sift_map_put(names, number, (void *)span->name)
	               ? 0
	               : sift_no_memory(interrupts->spans.pairing.pass->err);
}

/* A softirq is raised on the CPU that runs it. No work item is at so low an address. */
static struct sift_lane raise_lane(bool is_work, uint64_t number, int32_t cpu)
{
	return (struct sift_lane){ SIFT_LANE_KEY, is_work ? number : (uint64_t)cpu << 8 | (number & 0xff) };
}

/* The first raise counts, but work that is queued again was cancelled meanwhile. */
static int take_raise(struct interrupts *interrupts, const struct sift_event *event, bool is_work,
                      uint64_t number)
{
	struct sift_lane lane = raise_lane(is_work, number, event->cpu);
	struct sift_open_span *open = sift_pairing_innermost(&interrupts->raises, lane);

	/* With only chosen tasks, a raise may have been served unseen in another. */
	if (event->attr->follows_tasks)
		return 0;
	if (open && is_work)
		open->span.start_ns = event->time;
	return open || sift_pairing_begin(&interrupts->raises, lane, 0, NULL) ? 0 : -1;
}

static int find_wait(struct interrupts *interrupts, struct sift_lane lane, struct sift_span *span)
{
	struct sift_open_span *raise = sift_pairing_end(&interrupts->raises, lane, 0, NULL);

	if (!raise)
		return -1;
	if (!raise->span.doubt)
		sift_span_set(span, SIFT_INTERRUPT_WAIT_NS, sift_span_length(&raise->span));
	sift_pairing_drop(&interrupts->raises, raise);
	return 0;
}

const struct sift_open_span *sift_interrupt_on(const struct sift_spans *interrupts, int32_t cpu)
{
	struct sift_lane lane = { SIFT_LANE_CPU, cpu };
	const struct sift_open_span *open = sift_pairing_innermost(&interrupts->pairing, lane);

	return open && !sift_pairing_has_gap(&interrupts->pairing, lane, open->span.start_ns) ? open : NULL;
}

/* A worker may sleep and move, but some work runs within a softirq. */
static struct sift_lane lane_for(const struct sift_spans *spans, enum role role, const struct sift_task *task,
                                 const struct sift_event *event)
{
	const struct sift_open_span *open = role >= WORK_START ? sift_interrupt_on(spans, event->cpu) : NULL;

	if (role >= WORK_START && !(open && open->span.task == task))
		return sift_lane_of(task, event);
	return (struct sift_lane){ SIFT_LANE_CPU, event->cpu };
}

/*
 * None nests in another of its kind, nor lasts past a switch, so such a one has lost its end. On Arm, though,
 * a chained handler runs within another.
 */
static int abandon_stale(struct sift_pairing *pairing, struct sift_lane lane, uint64_t tag,
                         const struct sift_task *task)
{
	const struct sift_open_span *stale = NULL;

	for (const struct sift_open_span *open = sift_pairing_innermost(pairing, lane); open;
	     open = open->outer)
		if (open->tag == tag || open->span.task != task ||
		    (open->tag % 4 == tag % 4 && tag % 4 != kind_of(HANDLER_ENTRY)))
			stale = open;
	return stale ? sift_pairing_abandon(pairing, lane, stale) : 0;
}

static int take_begin(struct interrupts *interrupts, const struct sift_bound *bound,
                      const struct sift_event *event, struct sift_lane lane, uint64_t tag,
                      const struct sift_task *task)
{
	struct sift_pairing *pairing = &interrupts->spans.pairing;
	uint64_t number = sift_bound_number(bound, NUMBER, sift_payload_of(event), 0);
	struct sift_open_span *open;

	if (abandon_stale(pairing, lane, tag, task) < 0 ||
	    !(open = sift_pairing_begin(pairing, lane, tag, task)))
		return -1;
	open->notes[NESTED_NS] = 0;
	if ((bound->tag == SOFTIRQ_ENTRY || bound->tag == WORK_START) &&
	    find_wait(interrupts, raise_lane(bound->tag == WORK_START, number, event->cpu), &open->span) < 0)
		return -1;
	return name_span(interrupts, bound, sift_payload_of(event), &open->span);
}

static int take_end(struct interrupts *interrupts, const struct sift_bound *bound,
                    const struct sift_event *event, struct sift_lane lane, uint64_t tag,
                    const struct sift_task *task)
{
	struct sift_pairing *pairing = &interrupts->spans.pairing;
	struct sift_open_span *open = sift_pairing_end(pairing, lane, tag, task), *outer;
	uint64_t length;

	if (!open)
		return -1;
	if (open->span.doubt == SIFT_SPAN_NO_START &&
	    name_span(interrupts, bound, sift_payload_of(event), &open->span) < 0)
		return -1;
	if (open->span.doubt)
		return sift_pairing_emit(pairing, open);
	length = sift_span_length(&open->span);
	sift_span_set(&open->span, SIFT_INTERRUPT_SELF_NS, length - sift_min(open->notes[NESTED_NS], length));
	/* One that overlaps a gap may have ended in it. */
	outer = open->outer && !sift_pairing_has_gap(pairing, lane, open->outer->span.start_ns) ? open->outer
	                                                                                        : NULL;
	if (!outer && lane.kind == SIFT_LANE_CPU && task->tid > 0)
		outer = sift_pairing_innermost(pairing, sift_lane_of(task, event));
	if (outer)
		outer->notes[NESTED_NS] += length;
	return sift_pairing_emit(pairing, open);
}

static int take_event(void *state, struct sift_pass *pass SIFT_UNUSED, const struct sift_event *event)
{
	struct interrupts *interrupts = state;
	const struct sift_bound *bound;
	const struct sift_task *task;
	uint64_t number;

	if (sift_spans_bind(&interrupts->spans, event, &bound) < 0 ||
	    (event->frame.type != SIFT_RECORD_SAMPLE &&
	     sift_pairing_take_record(&interrupts->raises, event) < 0))
		return -1;
	if (!bound || event->cpu < 0)
		return 0;
	number = sift_bound_number(bound, NUMBER, sift_payload_of(event), 0);
	if (bound->tag == SOFTIRQ_RAISE || bound->tag == (int)interrupts->queueing)
		return take_raise(interrupts, event, bound->tag != SOFTIRQ_RAISE, number);
	if (bound->tag > WORK_END || event->attr->index >= interrupts->is_paired.len ||
	    !interrupts->is_paired.at[event->attr->index])
		return 0;
	if (!(task = sift_pairing_task(&interrupts->spans.pairing)))
		return -1;
	return (bound->tag % 2 ? take_begin : take_end)(interrupts, bound, event,
	                                                lane_for(&interrupts->spans, bound->tag, task, event),
	                                                4 * number + kind_of(bound->tag), task);
}

static bool are_counterparts(const struct sift_attr *a, const struct sift_attr *b)
{
	int a_role = sift_bind(bindings, a).tag, b_role = sift_bind(bindings, b).tag;

	return a_role && b_role && a_role <= WORK_END && a_role != b_role &&
	       kind_of(a_role) == kind_of(b_role) &&
	       !strncmp(a->tracepoint->name, b->tracepoint->name,
	                strrchr(a->tracepoint->name, '_') + 1 - a->tracepoint->name);
}

/* The kernel does not let the exit of irq_work be sampled, so its entry is of no use. */
static bool is_paired(const struct sift_header *header, const struct sift_attr *attr)
{
	if (!sift_bind(bindings, attr).binding)
		return false;
	sift_vec_each(other, &header->attrs)
		if (are_counterparts(attr, *other))
			return true;
	return false;
}

static const struct sift_attr *first_paired(const struct sift_header *header, struct sift_error *err)
{
	sift_vec_each(attr, &header->attrs)
		if (is_paired(header, *attr))
			return sift_require_bound(bindings, sift_bind(bindings, *attr).tag, header, RECORDER,
			                          err);
	/* Of a pair that is half there, the other half is what is lacking. */
	sift_vec_each(attr, &header->attrs) {
		int role = sift_bind(bindings, *attr).tag;

		if (role && role <= WORK_END &&
		    !sift_require_bound(bindings, role % 2 ? role + 1 : role - 1, header, RECORDER, err))
			return NULL;
	}
	sift_require_bound(bindings, HANDLER_ENTRY, header, RECORDER, err);
	return NULL;
}

static int require(const struct sift_header *header, struct sift_error *err)
{
	return first_paired(header, err) ? 0 : -1;
}

static int start(void *state, struct sift_pass *pass, const void *options)
{
	const struct sift_attr *first = first_paired(pass->header, pass->err);
	struct interrupts *interrupts = state;

	interrupts->raises.pass = pass;
	interrupts->queueing = WORK_ACTIVATED;
	if (sift_spans_start(&interrupts->spans, pass, &sift_interrupt_family, bindings, first, options) <
	            0 ||
	    sift_pairing_start(&interrupts->raises, first) < 0)
		return -1;
	sift_vec_each(attr, &pass->header->attrs) {
		int role = sift_bind(bindings, *attr).tag;

		if (!sift_vec_push(&interrupts->is_paired, is_paired(pass->header, *attr)))
			return sift_no_memory(pass->err);
		if (role == WORK_QUEUED)
			interrupts->queueing = WORK_QUEUED;
		if (role == WORK_START && sift_pass_use_symbols(pass) < 0)
			return -1;
	}
	return 0;
}

static void free_state(void *state)
{
	struct interrupts *interrupts = state;

	sift_spans_free(&interrupts->spans);
	sift_pairing_free(&interrupts->raises);
	sift_vec_free(&interrupts->is_paired);
	for (size_t i = 0; i < SIFT_COUNT(interrupts->names); i++)
		sift_map_free(&interrupts->names[i]);
}

const struct sift_analysis sift_interrupts_analysis = {
	.size = sizeof(struct interrupts),
	SIFT_NEEDS(&sift_code_analysis),
	SIFT_TABLES(&sift_interrupt_tables[SIFT_SPAN_ROWS], &sift_interrupt_tables[SIFT_SPAN_SUMS]),
	.is_restartable = true,
	.require = require,
	.start = start,
	.take_event = take_event,
	.finish = sift_spans_finish,
	.put = sift_spans_put,
	.review = sift_spans_review,
	.free = free_state,
};

/* Softirqs are what ksoftirqd is for. */
static bool robs_task(const struct sift_span *span)
{
	const char *comm = span->task->comm ? span->task->comm : "";

	return !sift_span_is_work(span) && span->task->tid > 0 &&
	       strncmp(comm, "ksoftirqd/", strlen("ksoftirqd/")) != 0;
}

const struct sift_span_family sift_interrupt_family = {
	.analysis = &sift_interrupts_analysis,
	.noun = "interrupt",
	.tables = sift_interrupt_tables,
	.labels = 1,
	.figures = 3,
	.totals = (const struct sift_span_total[]){ { SIFT_INTERRUPT_SELF_NS, SIFT_TOTAL_SUM },
	                                            { SIFT_INTERRUPT_WAIT_NS, SIFT_TOTAL_SUM },
	                                            { SIFT_INTERRUPT_WAIT_NS, SIFT_TOTAL_MEAN },
	                                            { SIFT_INTERRUPT_WAIT_NS, SIFT_TOTAL_MOST } },
	.name_keys = SIFT_BY_LABEL(SIFT_INTERRUPT_KIND),
	.aside_title = "The tasks that lost the most time to interrupts",
	.aside_keys = SIFT_BY(TASK),
	.aside_order = SIFT_SPANS_BY_FIRST_FIGURE,
	.is_aside = robs_task,
};
