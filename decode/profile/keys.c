#include "decode/profile/keys.h"

#include <stdio.h>

static struct sift_key_text named(const char *name, const char *otherwise)
{
	return (struct sift_key_text){ .name = name ? name : otherwise };
}

static struct sift_key_text numbered(int32_t number, int digits)
{
	struct sift_key_text text = { .before = "-" };

	if (number >= 0)
		snprintf(text.before, sizeof text.before, "%0*d", digits, number);
	return text;
}

static struct sift_key_text task_text(int32_t id, const char *name)
{
	struct sift_key_text text = { .name = name };

	if (name)
		snprintf(text.before, sizeof text.before, "%7d:", id);
	else
		snprintf(text.before, sizeof text.before, "%7d::%d", id, id);
	return text;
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
};
/* clang-format on */
