#include <err.h>
#include <stdlib.h>

#include "tests/gen/pt/pt.h"

enum type {
	FLAG,
	NUMBER,
	TEXT
};

#define OPTION(field)                                                 \
	{                                                             \
#field, offsetof(struct pt_options, field),           \
			_Generic((struct pt_options){ 0 }.field, bool \
		                 : FLAG, uint64_t                     \
		                 : NUMBER, default                    \
		                 : TEXT)                              \
	}

static const struct {
	const char *name;
	size_t offset;
	enum type type;
} known[] = {
	OPTION(program),
	OPTION(other_program),
	OPTION(passes),
	OPTION(min_bytes),
	OPTION(seed),
	OPTION(threads),
	OPTION(cpus),
	OPTION(slice),
	OPTION(cpu_wide),
	OPTION(switch_samples),
	OPTION(no_switches),
	OPTION(kernel),
	OPTION(kcore),
	OPTION(psb_bytes),
	OPTION(no_return_compression),
	OPTION(long_tnt),
	OPTION(deferred_tips),
	OPTION(no_tsc),
	OPTION(mtc),
	OPTION(mtc_period),
	OPTION(cyc),
	OPTION(no_branches),
	OPTION(no_tnt),
	OPTION(ptwrite),
	OPTION(power),
	OPTION(events),
	OPTION(interrupt_every),
	OPTION(overflow_every),
	OPTION(loss_every),
	OPTION(sample_every),
	OPTION(snapshot_every),
	OPTION(aux_samples),
	OPTION(aux_output),
	OPTION(window),
	OPTION(filter),
	OPTION(guest),
	OPTION(leading_packets),
	OPTION(bdm64),
	OPTION(bdm70),
	OPTION(skd007),
	OPTION(skd010),
	OPTION(skd022),
	OPTION(skl014),
	OPTION(skl168),
	OPTION(skz84),
	OPTION(apl11),
	OPTION(apl12),
	OPTION(pipe),

	OPTION(count_only),
};

static void set_option(struct pt_options *options, const char *name, const char *value)
{
	for (size_t i = 0; i < COUNT(known); i++) {
		void *field = (char *)options + known[i].offset;
		char *end = NULL;

		if (strcmp(known[i].name, name) != 0 || (known[i].type == FLAG) != !value)
			continue;
		if (!value)
			*(bool *)field = true;
		else if (known[i].type == TEXT)
			*(const char **)field = value;
		else
			*(uint64_t *)field = strtoull(value, &end, 10);
		if (!end || !*end)
			return;
	}
	errx(2, "bad option '%s': see tests/gen/pt/pt.h", name);
}

void pt_parse_options(struct pt_options *options, char *words)
{
	for (char *value; (value = strsep(&words, " "));) {
		const char *name = strsep(&value, "=");

		if (*name)
			set_option(options, name, value);
	}
}

const char *true_kind_name(enum true_kind kind)
{
	static const char *const names[] = { "jcc", "jmp",  "call",    "return",  "syscall", "sysret",
		                             "int", "iret", "vmentry", "tx abrt", "hw int",  "tr strt" };

	return names[kind];
}
