#include "decode/profile/keys.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

static struct sift_key_text named(const char *name, const char *otherwise)
{
	return (struct sift_key_text){ .name = name ? name : otherwise };
}

static SIFT_PRINTF(2) struct sift_key_text prefixed(const char *name, const char *format, ...)
{
	struct sift_key_text text = { .name = name };
	va_list args;

	va_start(args, format);
	vsnprintf(text.before, sizeof text.before, format, args);
	va_end(args);
	return text;
}

static struct sift_key_text numbered(int32_t number, int digits)
{
	return number >= 0 ? prefixed(NULL, "%0*d", digits, number) : prefixed(NULL, "-");
}

static struct sift_key_text task_text(int32_t id, const char *name)
{
	return name ? prefixed(name, "%7d:", id) : prefixed(NULL, "%7d::%d", id, id);
}

static struct sift_key_text function_text(const struct sift_site_label *site)
{
	switch (site->foreign_mode) {
	case SIFT_MISC_HYPERVISOR:
		return (struct sift_key_text){ "[H] ", .function = site };
	case SIFT_MISC_GUEST_KERNEL:
		return (struct sift_key_text){ "[g] ", .function = site };
	case SIFT_MISC_GUEST_USER:
		return (struct sift_key_text){ "[u] ", .function = site };
	default:
		return (struct sift_key_text){ { '[', site->in_kernel ? 'k' : '.', ']', ' ' },
			                       .function = site };
	}
}

static struct sift_key_text address_text(uint64_t address)
{
	return address ? prefixed(NULL, "0x%016" PRIx64, address) : prefixed(NULL, "N/A");
}

static struct sift_key_text size_text(uint64_t size)
{
	const char *unit = "BKMG";

	for (; size >= SIFT_KIB && size % SIFT_KIB == 0 && unit[1]; unit++)
		size /= SIFT_KIB;
	return size ? prefixed(NULL, "%" PRIu64 "%c", size, *unit) : prefixed(NULL, "N/A");
}

/* clang-format off */
#define LABEL(function, text) static struct sift_key_text function(const struct sift_label *label) { return text; }

LABEL(comm, named(label->comm, ""))
LABEL(thread, task_text(label->tid, label->thread_name))
LABEL(process, task_text(label->pid, label->process_name))
LABEL(cpu, numbered(label->cpu, 3))
LABEL(cgroup, named(label->cgroup, "N/A"))
LABEL(dso, named(label->site.dso, "[unknown]"))
LABEL(sym, function_text(&label->site))
LABEL(srcline, named(label->site.srcline, ""))
LABEL(dso_to, named(label->target.dso, "[unknown]"))
LABEL(sym_to, function_text(&label->target))
LABEL(srcline_to, named(label->target.srcline, ""))
LABEL(mispredict, named(label->mispredicted < 0 ? NULL : label->mispredicted ? "Y" : "N", "N/A"))
LABEL(cycles, numbered(label->cycles, 1))
LABEL(parent, named(label->parent, "[other]"))
LABEL(parallelism, numbered(label->parallelism, 1))
LABEL(level, named(label->access->source[SIFT_ACCESS_LEVEL], "N/A"))
LABEL(snoop, named(label->access->source[SIFT_ACCESS_SNOOP], "N/A"))
LABEL(tlb, named(label->access->source[SIFT_ACCESS_TLB], "N/A"))
LABEL(locked, named(label->access->source[SIFT_ACCESS_LOCKED], "N/A"))
LABEL(blocked, named(label->access->source[SIFT_ACCESS_BLOCKED], "N/A"))
LABEL(data_symbol, label->access->symbol ? named(label->access->symbol, "") : address_text(label->access->address))
LABEL(data_dso, named(label->access->dso, "[unknown]"))
LABEL(cache_line, address_text(label->access->cache_line))
LABEL(physical_address, address_text(label->access->physical_address))
LABEL(page_size, size_text(label->access->page_size))
LABEL(weight, prefixed(NULL, "%" PRIu64, label->access->weight))
LABEL(instruction_latency, prefixed(NULL, "%" PRIu64, label->access->instruction_latency))
LABEL(retire_latency, prefixed(NULL, "%" PRIu64, label->access->retire_latency))

const struct sift_key sift_keys[] = {
	{ "comm", .heading = "Command", .reads.context = SIFT_BY_COMM, .label = comm },
	{ "pid", "tid", .heading = "    Pid:Command", .reads.context = SIFT_BY_TID | SIFT_BY_PID, .label = thread },
	{ "tgid", .heading = "   Tgid:Command", .reads.context = SIFT_BY_PID, .label = process },
	{ "cpu", .heading = "CPU", .reads.context = SIFT_BY_CPU, .label = cpu },
	{ "cgroup", .heading = "Cgroup", .reads.context = SIFT_BY_CGROUP, .label = cgroup },
	{ "dso", NULL, "dso_from", "Shared Object", "Source Shared Object", .reads.site = SIFT_BY_DSO, .label = dso },
	{ "sym", "symbol", "symbol_from", "Symbol", "Source Symbol", .reads.site = SIFT_BY_FUNCTION, .label = sym },
	{ "srcline", NULL, "srcline_from", "Source:Line", "From Source:Line", .reads.site = SIFT_BY_SRCLINE, .label = srcline },
	{ "dso_to", .heading = "Target Shared Object", .reads.target = SIFT_BY_DSO, .label = dso_to, true },
	{ "symbol_to", .heading = "Target Symbol", .reads.target = SIFT_BY_FUNCTION, .label = sym_to, true },
	{ "srcline_to", .heading = "To Source:Line", .reads.target = SIFT_BY_SRCLINE, .label = srcline_to, true },
	{ "mispredict", .heading = "Branch Mispredicted", .reads.context = SIFT_BY_MISPREDICT, .label = mispredict, true },
	{ "cycles", .heading = "Basic Block Cycles", .reads.context = SIFT_BY_CYCLES, .label = cycles, true },
	{ "parent", .heading = "Parent symbol", .reads.context = SIFT_BY_PARENT, .label = parent },
	{ "parallelism", .heading = "Parallelism", .reads.context = SIFT_BY_PARALLELISM, .label = parallelism },
	{ "mem", .heading = "Memory access", .reads.access = 1 << SIFT_ACCESS_LEVEL, .label = level },
	{ "snoop", .heading = "Snoop", .reads.access = 1 << SIFT_ACCESS_SNOOP, .label = snoop },
	{ "tlb", .heading = "TLB access", .reads.access = 1 << SIFT_ACCESS_TLB, .label = tlb },
	{ "locked", .heading = "Locked", .reads.access = 1 << SIFT_ACCESS_LOCKED, .label = locked },
	{ "blocked", .heading = "Blocked", .reads.access = 1 << SIFT_ACCESS_BLOCKED, .label = blocked },
	{ "symbol_daddr", .heading = "Data Symbol", .reads.access = SIFT_BY_DATA_SYMBOL, .label = data_symbol },
	{ "dso_daddr", .heading = "Data Object", .reads.access = SIFT_BY_DATA_DSO, .label = data_dso },
	{ "dcacheline", .heading = "Data Cacheline", .reads.access = SIFT_BY_CACHE_LINE, .label = cache_line },
	{ "phys_daddr", .heading = "Data Physical Address", .reads.access = SIFT_BY_PHYSICAL_ADDRESS, .label = physical_address },
	{ "data_page_size", .heading = "Data Page Size", .reads.access = SIFT_BY_PAGE_SIZE, .label = page_size },
	{ "local_weight", .heading = "Local Weight", .reads.access = SIFT_BY_WEIGHT, .label = weight },
	{ "local_ins_lat", .heading = "Local INSTR Latency", .reads.access = SIFT_BY_INSTRUCTION_LATENCY, .label = instruction_latency },
	{ "local_retire_lat", "local_p_stage_cyc", .heading = "Local Retire Latency", .reads.access = SIFT_BY_RETIRE_LATENCY, .label = retire_latency },
};
/* clang-format on */
