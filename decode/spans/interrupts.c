#include "decode/spans/interrupts.h"

#include <inttypes.h>

#include "decode/pass/loop.h"
#include "decode/spans/tables.h"
#include "reader/header/symbolic.h"

#define RECORDER "irq record"
/* Linux has ten. */
#define MOST_SOFTIRQS 16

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
	SIFT_VEC(uint64_t) raised_ns;        /* of pending softirqs, by CPU and then by number; else 0 */
	struct sift_pairing queued;          /* work items, until they start */
	SIFT_VEC(uint8_t) roles;             /* by event; 0 for one that is of no use */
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

static SIFT_COLD const char *make_name(struct sift_spans *spans, const struct sift_bound *bound,
                                       uint64_t number)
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

/* An event of a known role, and what it says. */
struct sighting {
	enum role role;
	uint64_t number;
	const struct sift_bound *bound;
	const struct sift_event *event;
};

static bool is_called(const char *name, struct sift_bytes bytes)
{
	return name && bytes.len && !bytes.at[bytes.len - 1] && !strcmp(name, (const char *)bytes.at);
}

/* Devices can share an irq, so a handler goes by its own name. An end that does not say has the last one. */
static int name_span(struct interrupts *interrupts, struct sighting seen, struct sift_span *span)
{
	static const char *const kinds[] = { sift_irq_kind, sift_softirq_kind, sift_vector_kind,
		                             sift_work_kind };
	struct sift_payload payload = sift_payload_of(seen.event);
	struct sift_map *names = &interrupts->names[kind_of(seen.role)];
	uint64_t key = seen.role >= WORK_START ? (uint64_t)sift_bound_number(seen.bound, FUNCTION, payload, 0)
	                                       : seen.number;

	span->labels[SIFT_INTERRUPT_KIND] = kinds[kind_of(seen.role)];
	span->name = sift_map_get(names, key);
	if (seen.role < WORK_START && key <= INT32_MAX)
		sift_span_set(span, SIFT_INTERRUPT_NUMBER, key);
	if (seen.role == HANDLER_ENTRY) {
		struct sift_bytes name = sift_bound_bytes(seen.bound, NAME, payload);

		if (is_called(span->name, name))
			return 0;
		span->name = sift_intern_text(&interrupts->spans.texts, sift_text_in(name));
	} else if (span->name || seen.role == HANDLER_EXIT || (seen.role == WORK_END && !key)) {
		return 0;
	} else {
		span->name = make_name(&interrupts->spans, seen.bound, key);
	}
	return span->name && sift_map_put(names, key, (void *)span->name)
	               ? 0
	               : sift_no_memory(interrupts->spans.pairing.pass->err);
}

/* A softirq is raised on the CPU that runs it, and the first raise counts. */
static int take_raise(struct interrupts *interrupts, const struct sift_event *event, uint64_t number)
{
	size_t place = (size_t)event->cpu * MOST_SOFTIRQS + number;

	if (number >= MOST_SOFTIRQS)
		return 0;
	if (!sift_vec_extend(&interrupts->raised_ns, place + 1))
		return sift_no_memory(interrupts->queued.pass->err);
	if (!interrupts->raised_ns.at[place])
		interrupts->raised_ns.at[place] = event->time;
	return 0;
}

static void find_softirq_wait(struct interrupts *interrupts, uint64_t number, struct sift_span *span)
{
	const struct sift_pairing *pairing = &interrupts->spans.pairing;
	size_t place = (size_t)span->cpu * MOST_SOFTIRQS + number;
	uint64_t raised_ns;

	if (number >= MOST_SOFTIRQS || place >= interrupts->raised_ns.len)
		return;
	raised_ns = interrupts->raised_ns.at[place];
	interrupts->raised_ns.at[place] = 0;
	if (raised_ns && raised_ns <= span->start_ns && !pairing->is_cut &&
	    !sift_pairing_has_gap(pairing, (struct sift_lane){ SIFT_LANE_CPU, span->cpu }, raised_ns))
		sift_span_set(span, SIFT_INTERRUPT_WAIT_NS, span->start_ns - raised_ns);
}

/* Work that is queued again was cancelled meanwhile. */
static int take_queueing(struct interrupts *interrupts, uint64_t work)
{
	struct sift_lane lane = { SIFT_LANE_KEY, work };

	return sift_pairing_abandon(&interrupts->queued, lane, NULL) < 0 ||
	                       !sift_pairing_begin(&interrupts->queued, lane, 0, NULL)
	               ? -1
	               : 0;
}

static int find_work_wait(struct interrupts *interrupts, uint64_t work, struct sift_span *span)
{
	struct sift_open_span *wait =
		sift_pairing_end(&interrupts->queued, (struct sift_lane){ SIFT_LANE_KEY, work }, 0, NULL);

	if (!wait)
		return -1;
	if (!wait->span.doubt)
		sift_span_set(span, SIFT_INTERRUPT_WAIT_NS, sift_span_length(&wait->span));
	sift_pairing_drop(&interrupts->queued, wait);
	return 0;
}

const struct sift_open_span *sift_interrupt_on(const struct sift_spans *interrupts, int32_t cpu)
{
	return sift_pairing_current(&interrupts->pairing, (struct sift_lane){ SIFT_LANE_CPU, cpu });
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

static uint64_t tag_of(struct sighting seen)
{
	return 4 * seen.number + kind_of(seen.role);
}

static int take_begin(struct interrupts *interrupts, struct sighting seen)
{
	struct sift_pairing *pairing = &interrupts->spans.pairing;
	const struct sift_task *task = sift_pairing_task(pairing);
	struct sift_open_span *open;
	struct sift_lane lane;

	if (!task)
		return -1;
	lane = lane_for(&interrupts->spans, seen.role, task, seen.event);
	if (abandon_stale(pairing, lane, tag_of(seen), task) < 0 ||
	    !(open = sift_pairing_begin(pairing, lane, tag_of(seen), task)))
		return -1;
	open->notes[NESTED_NS] = 0;
	if (seen.role == SOFTIRQ_ENTRY)
		find_softirq_wait(interrupts, seen.number, &open->span);
	if (seen.role == WORK_START && find_work_wait(interrupts, seen.number, &open->span) < 0)
		return -1;
	return name_span(interrupts, seen, &open->span);
}

/* An interrupt ends in the task that it began in, which saves looking that up. */
static const struct sift_task *task_at_end(const struct sift_pairing *pairing, const struct sift_event *event)
{
	const struct sift_open_span *open =
		sift_pairing_innermost(pairing, (struct sift_lane){ SIFT_LANE_CPU, event->cpu });
	const struct sift_task *task = open ? open->span.task : NULL;

	return task && task->tid == event->tid && task->tid > 0 && !task->exited ? task
	                                                                         : sift_pairing_task(pairing);
}

static int take_end(struct interrupts *interrupts, struct sighting seen)
{
	struct sift_pairing *pairing = &interrupts->spans.pairing;
	const struct sift_task *task = task_at_end(pairing, seen.event);
	struct sift_open_span *open, *outer;
	struct sift_lane lane;
	uint64_t length;

	if (!task)
		return -1;
	lane = lane_for(&interrupts->spans, seen.role, task, seen.event);
	if (!(open = sift_pairing_end(pairing, lane, tag_of(seen), task)))
		return -1;
	if (open->span.doubt == SIFT_SPAN_NO_START && name_span(interrupts, seen, &open->span) < 0)
		return -1;
	if (open->span.doubt)
		return sift_pairing_emit(pairing, open);
	length = sift_span_length(&open->span);
	sift_span_set(&open->span, SIFT_INTERRUPT_SELF_NS, length - sift_min(open->notes[NESTED_NS], length));
	/* One that overlaps a gap may have ended in it. */
	outer = open->outer && !sift_pairing_has_gap(pairing, lane, open->outer->span.start_ns) ? open->outer
	                                                                                        : NULL;
	if (!outer && lane.kind == SIFT_LANE_CPU && task->tid > 0)
		outer = sift_pairing_innermost(pairing, sift_lane_of(task, seen.event));
	if (outer)
		outer->notes[NESTED_NS] += length;
	return sift_pairing_emit(pairing, open);
}

static struct sighting as(enum role role, const struct sift_bound *bound, const struct sift_event *event)
{
	return (struct sighting){ role, sift_bound_number(bound, NUMBER, sift_payload_of(event), 0), bound,
		                  event };
}

static int take_event(void *state, struct sift_pass *pass SIFT_UNUSED, const struct sift_event *event)
{
	struct interrupts *interrupts = state;
	const struct sift_bound *bound;

	if (sift_spans_bind(&interrupts->spans, event, &bound) < 0)
		return -1;
	if (event->frame.type != SIFT_RECORD_SAMPLE)
		return sift_pairing_take_record(&interrupts->queued, event);
	if (!bound || event->cpu < 0 || event->attr->index >= interrupts->roles.len)
		return 0;
	/* With a constant role, the compiler gives each a path of its own, with few branches left. */
	switch (interrupts->roles.at[event->attr->index]) {
	case HANDLER_ENTRY:
		return take_begin(interrupts, as(HANDLER_ENTRY, bound, event));
	case HANDLER_EXIT:
		return take_end(interrupts, as(HANDLER_EXIT, bound, event));
	case SOFTIRQ_ENTRY:
		return take_begin(interrupts, as(SOFTIRQ_ENTRY, bound, event));
	case SOFTIRQ_EXIT:
		return take_end(interrupts, as(SOFTIRQ_EXIT, bound, event));
	case VECTOR_ENTRY:
		return take_begin(interrupts, as(VECTOR_ENTRY, bound, event));
	case VECTOR_EXIT:
		return take_end(interrupts, as(VECTOR_EXIT, bound, event));
	case WORK_START:
		return take_begin(interrupts, as(WORK_START, bound, event));
	case WORK_END:
		return take_end(interrupts, as(WORK_END, bound, event));
	case SOFTIRQ_RAISE:
		return take_raise(interrupts, event, as(SOFTIRQ_RAISE, bound, event).number);
	case WORK_QUEUED:
	case WORK_ACTIVATED:
		return take_queueing(interrupts, as(WORK_QUEUED, bound, event).number);
	default:
		return 0;
	}
}

SIFT_DEFINE_LOOP(loop, take_event)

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

/* 0 if the event is of no use. */
static enum role role_of(const struct sift_header *header, const struct sift_attr *attr)
{
	enum role role = sift_bind(bindings, attr).tag;

	if (role <= WORK_END)
		return is_paired(header, attr) ? role : 0;
	/* With only chosen tasks, it may be served unseen in another. */
	if (attr->follows_tasks || (role == WORK_ACTIVATED && sift_find_bound(bindings, WORK_QUEUED, header)))
		return 0;
	return role;
}

static int start(void *state, struct sift_pass *pass, const void *options)
{
	const struct sift_attr *first = first_paired(pass->header, pass->err);
	struct interrupts *interrupts = state;

	interrupts->queued.pass = pass;
	if (sift_spans_start(&interrupts->spans, pass, &sift_interrupt_family, bindings, first, options) <
	            0 ||
	    sift_pairing_start(&interrupts->queued, first) < 0)
		return -1;
	sift_vec_each(attr, &pass->header->attrs)
		if (!sift_vec_push(&interrupts->roles, role_of(pass->header, *attr)))
			return sift_no_memory(pass->err);
	return sift_find_bound(bindings, WORK_START, pass->header) ? sift_pass_use_symbols(pass) : 0;
}

static void free_state(void *state)
{
	struct interrupts *interrupts = state;

	sift_spans_free(&interrupts->spans);
	sift_pairing_free(&interrupts->queued);
	sift_vec_free(&interrupts->raised_ns);
	sift_vec_free(&interrupts->roles);
	for (size_t i = 0; i < SIFT_COUNT(interrupts->names); i++)
		sift_map_free(&interrupts->names[i]);
}

const struct sift_analysis sift_interrupts_analysis = {
	.size = sizeof(struct interrupts),
	SIFT_NEEDS(&sift_code_analysis),
	SIFT_SPAN_ANALYSIS(sift_interrupt_tables),
	.require = require,
	.start = start,
	.take_event = take_event,
	.loop = loop,
	.review = sift_spans_review,
	.free = free_state,
};

/* Softirqs are what ksoftirqd is for. */
static bool robs_task(const struct sift_span *span)
{
	const char *comm = span->task->comm ? span->task->comm : "";

	return !sift_span_is_work(span) && span->task->tid > 0 &&
	       (*comm != 'k' || !sift_starts_with(comm, "ksoftirqd/"));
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
	.unsummed = 1 << SIFT_INTERRUPT_NUMBER,
	.name_keys = SIFT_BY_LABEL(SIFT_INTERRUPT_KIND),
	.aside_title = "The tasks that lost the most time to interrupts",
	.aside_keys = SIFT_BY(TASK),
	.aside_order = SIFT_SPANS_BY_FIRST_FIGURE,
	.is_aside = robs_task,
};
