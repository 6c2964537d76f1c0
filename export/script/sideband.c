/* The lines of the records that are not samples. */
#include <inttypes.h>
#include <sys/mman.h>

#include "decode/pt/stream.h"
#include "export/script/line.h"
#include "reader/record/describe.h"

static void put_mmap(struct sift_page *page, const struct sift_event *event)
{
	const struct sift_mmap *map = &event->mmap;
	struct sift_writer *w = page->out;

	sift_putf(w, " %d/%d: [%#" PRIx64 "(%#" PRIx64 ") @ %#" PRIx64, map->pid, map->tid, map->start,
	          map->len, map->pgoff);
	if (event->frame.type == SIFT_RECORD_MMAP) {
		sift_put_string(w, event->frame.misc & SIFT_MISC_MMAP_DATA ? "]: r " : "]: x ");
	} else {
		if (event->frame.misc & SIFT_MISC_MMAP_BUILD_ID) {
			sift_put_string(w, " <");
			sift_put_hex_bytes(w, map->build_id);
			sift_put_char(w, '>');
		} else {
			sift_putf(w, " %02x:%02x %" PRIu64 " %" PRIu64, map->major, map->minor, map->inode,
			          map->inode_generation);
		}
		sift_putf(w, "]: %c%c%c%c ", map->prot & PROT_READ ? 'r' : '-',
		          map->prot & PROT_WRITE ? 'w' : '-', map->prot & PROT_EXEC ? 'x' : '-',
		          map->flags & MAP_SHARED ? 's' : 'p');
	}
	sift_page_name(page, w, map->path);
}

static void put_switch(struct sift_writer *w, const struct sift_event *event)
{
	const struct sift_switch *change = &event->context_switch;

	sift_put_string(w, !change->out        ? " IN         "
	                   : change->preempted ? " OUT preempt"
	                                       : " OUT        ");
	if (event->frame.type == SIFT_RECORD_SWITCH_CPU_WIDE)
		sift_putf(w, "  %s pid/tid: %5d/%-5d", change->out ? "next" : "prev", change->other_pid,
		          change->other_tid);
}

static void put_body(struct sift_page *page, const struct sift_event *event)
{
	struct sift_cursor body = event->body;

	switch (event->frame.type) {
	case SIFT_RECORD_MMAP:
	case SIFT_RECORD_MMAP2:
		put_mmap(page, event);
		break;
	case SIFT_RECORD_COMM:
		sift_put_string(page->out, event->frame.misc & SIFT_MISC_COMM_EXEC ? " exec: " : ": ");
		sift_page_name(page, page->out, event->comm.name);
		sift_putf(page->out, ":%d/%d", event->comm.pid, event->comm.tid);
		break;
	case SIFT_RECORD_FORK:
	case SIFT_RECORD_EXIT:
		sift_putf(page->out, "(%d:%d):(%d:%d)", event->lineage.pid, event->lineage.tid,
		          event->lineage.parent_pid, event->lineage.parent_tid);
		break;
	case SIFT_RECORD_LOST:
		sift_take_u64(&body);
		sift_putf(page->out, " lost %" PRIu64, sift_take_u64(&body));
		break;
	default:
		put_switch(page->out, event);
	}
}

/* The task that a record is about, which need not be the one that was running. */
static struct sift_lead subject_of(const struct sift_event *event)
{
	switch (event->frame.type) {
	case SIFT_RECORD_MMAP:
	case SIFT_RECORD_MMAP2:
		return (struct sift_lead){ .pid = event->mmap.pid, .tid = event->mmap.tid };
	case SIFT_RECORD_COMM:
		return (struct sift_lead){ .pid = event->comm.pid, .tid = event->comm.tid };
	case SIFT_RECORD_FORK:
	case SIFT_RECORD_EXIT:
		return (struct sift_lead){ .pid = event->lineage.pid, .tid = event->lineage.tid };
	default:
		return (struct sift_lead){ .pid = event->pid, .tid = event->tid };
	}
}

/* perf knows the idle task from the start. */
static const struct sift_name *name_of(const struct sift_script *script, const struct sift_event *event,
                                       int32_t tid)
{
	static const struct sift_name idle = { .text = "swapper" };
	static const struct sift_name doubtful = { .text = SIFT_IDLE_OR_OUTSIDER_NAME };
	const struct sift_task *task = tid == -1 ? NULL : sift_tasks_find(script->tasks, tid);

	if (!tid && event->timed && script->tasks->has_outsiders)
		return &doubtful;
	if (task && task->name)
		return !sift_script_forgets(script, task) || event->frame.type == SIFT_RECORD_EXIT
		               ? task->name
		               : NULL;
	return !tid || (event->frame.type == SIFT_RECORD_FORK && !event->lineage.parent_tid) ? &idle : NULL;
}

/* The event has no ids if the recorder made the record up, but perf shows whatever stands there. */
static int32_t in_trailer(const struct sift_event *event, uint8_t back, size_t skip)
{
	return back ? (int32_t)sift_load_u32(event->frame.at + event->frame.size - back + skip, event->swap)
	            : -1;
}

static struct sift_lead lead_of(const struct sift_script *script, const struct sift_event *event,
                                const struct sift_attr *attr)
{
	struct sift_lead lead = subject_of(event);

	lead.name = name_of(script, event, lead.tid);
	lead.named_tid = lead.tid;
	if (event->attr && attr->in_trailer.size) {
		lead.pid = in_trailer(event, attr->in_trailer.tid, 0);
		lead.tid = in_trailer(event, attr->in_trailer.tid, 4);
		lead.cpu = in_trailer(event, attr->in_trailer.cpu, 0);
		lead.time = event->timed ? event->time : 0;
	}
	return lead;
}

int sift_script_put_record(struct sift_script *script, const struct sift_event *event, struct sift_error *err)
{
	struct sift_writer *w = script->page.out;

	if (script->header->attrs.len) {
		const struct sift_attr *attr = event->attr ? event->attr : script->header->attrs.at[0];
		const struct sift_line *line = sift_script_line(script, attr);
		struct sift_lead lead = lead_of(script, event, attr);

		if (!line)
			return sift_no_memory(err);
		sift_put_lead(script, line, &lead);
	}
	sift_put_string(w, "PERF_RECORD_");
	sift_put_string(w, sift_record_name(event->frame.type));
	put_body(&script->page, event);
	sift_put_char(w, '\n');
	return sift_writer_check(w, err);
}

int sift_script_put_error(struct sift_script *script, const struct sift_hit *hit, struct sift_error *err)
{
	struct sift_writer *w = script->page.out;

	sift_put_string(w, " instruction trace error type 1 time ");
	sift_put_uint(w, hit->time / SIFT_SECOND);
	if (hit->time)
		sift_putf(w, ".%09" PRIu64, hit->time % SIFT_SECOND);
	sift_putf(w, " cpu %d pid %d tid %d ip %#" PRIx64 " code %u: %s\n", hit->cpu, hit->pid, hit->tid,
	          hit->ip, hit->traced.error, sift_fault_words(hit->traced.error).message);
	return sift_writer_check(w, err);
}
