#include "tests/gen/pt/sideband.h"

#include <elf.h>
#include <err.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/gen/pt/unit.h"
#include "tests/gen/sched_events.h"

enum {
	AUXTRACE_INTEL_PT = 1,
	PMU_TYPE = 8,
	TIME_SHIFT = 31,
	TIME_MULT = (1U << TIME_SHIFT) / TICKS_PER_NS,
	TIME_ZERO = 1000000000,
};

/* The bits of the event's config. */
enum {
	CONFIG_PT = 1 << 0,
	CONFIG_CYC = 1 << 1,
	CONFIG_POWER = 1 << 4,
	CONFIG_FUP_ON_PTW = 1 << 5,
	CONFIG_MTC = 1 << 9,
	CONFIG_TSC = 1 << 10,
	CONFIG_NORETCOMP = 1 << 11,
	CONFIG_PTW = 1 << 12,
	CONFIG_BRANCH = 1 << 13,
	CONFIG_MTC_PERIOD_SHIFT = 14,
};
#define CONFIG_EVENT (UINT64_C(1) << 31)
#define CONFIG_NOTNT (UINT64_C(1) << 55)

enum {
	EVENT_PT,
	EVENT_DUMMY,
	EVENT_CYCLES
};

/* As AUXTRACE_INFO numbers them. */
enum switch_source {
	NO_SWITCHES,
	SWITCH_SAMPLES,
	TASK_SWITCH_RECORDS,
	CPU_SWITCH_RECORDS,
};

#define JITDUMP_NAME "jit-101.dump"

uint64_t tsc_to_ns(uint64_t tsc)
{
	return TIME_ZERO + tsc / TICKS_PER_NS;
}

static uint64_t ns_to_tsc(uint64_t ns)
{
	return (ns - TIME_ZERO) * TICKS_PER_NS;
}

static uint64_t config(const struct pt_options *o)
{
	return CONFIG_PT | (o->cyc ? CONFIG_CYC : 0) | (o->power ? CONFIG_POWER : 0) |
	       (o->mtc ? CONFIG_MTC | o->mtc_period << CONFIG_MTC_PERIOD_SHIFT : 0) |
	       (o->no_tsc ? 0 : CONFIG_TSC) | (o->no_return_compression ? CONFIG_NORETCOMP : 0) |
	       (o->ptwrite ? CONFIG_PTW | CONFIG_FUP_ON_PTW : 0) | (o->no_branches ? 0 : CONFIG_BRANCH) |
	       (o->events ? CONFIG_EVENT : 0) | (o->no_tnt ? CONFIG_NOTNT : 0);
}

static enum switch_source switch_source(const struct pt_options *o)
{
	if (!o->cpus || o->no_switches)
		return NO_SWITCHES;
	if (o->switch_samples)
		return SWITCH_SAMPLES;
	return o->cpu_wide ? CPU_SWITCH_RECORDS : TASK_SWITCH_RECORDS;
}

static void add_events(struct writer *w, const struct pt_options *o)
{
	struct perf_event_attr common = {
		.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
		               (o->no_tsc ? 0 : PERF_SAMPLE_TIME) | (o->cpus ? PERF_SAMPLE_CPU : 0),
		.sample_period = 1,
		.sample_id_all = 1,
		.exclude_kernel = !o->kernel,
		.exclude_hv = 1,
	};
	struct event pt = { .name = o->kernel ? "intel_pt//" : "intel_pt//u", .attr = common };
	struct event dummy = { .name = "dummy:u", .attr = common };
	struct event cycles = { .name = o->kernel ? "cycles" : "cycles:u", .attr = common };

	pt.attr.type = PMU_TYPE;
	pt.attr.config = config(o);
	writer_add_event(w, &pt);

	dummy.attr.type = PERF_TYPE_SOFTWARE;
	dummy.attr.config = PERF_COUNT_SW_DUMMY;
	dummy.attr.mmap = dummy.attr.mmap2 = dummy.attr.comm = dummy.attr.task = 1;
	dummy.attr.context_switch = switch_source(o) > SWITCH_SAMPLES;
	dummy.attr.text_poke = o->kernel;
	writer_add_event(w, &dummy);

	cycles.attr.sample_period = o->sample_every * TICKS_PER_NS;
	cycles.attr.sample_type |= o->aux_samples ? PERF_SAMPLE_AUX : 0;
	cycles.attr.aux_sample_size = o->aux_samples ? o->window : 0;
	cycles.attr.aux_output = o->aux_output;
	if (o->sample_every)
		writer_add_event(w, &cycles);
	if (o->switch_samples)
		writer_add_sched_events(w, SCHED_SWITCH);
}

static unsigned buffer_count(const struct pt_options *o)
{
	return o->cpus ?: o->threads;
}

/* Says which buffer each id belongs to, which is all that ties an AUX sample to a trace. */
static void write_id_index(struct writer *w, const struct pt_options *o)
{
	int events = o->sample_every ? EVENT_CYCLES + 1 : EVENT_CYCLES;
	struct bytes *b = writer_scratch(w);

	put_u64(b, (uint64_t)events * buffer_count(o));
	for (int event = 0; event < events; event++)
		for (unsigned i = 0; i < buffer_count(o); i++)
			PUT_WORDS(b, writer_id(w, event, i), i, o->cpus ? i : UINT64_MAX,
			          o->cpus ? UINT64_MAX : PT_FIRST_TID + i);
	write_record(w, RECORD_ID_INDEX, 0, b);
}

static void write_trace_info(struct writer *w, const struct pt_options *o)
{
	struct bytes *b = writer_scratch(w);

	PUT_WORDS(b, TIME_SHIFT, TIME_MULT, TIME_ZERO);
	write_record(w, RECORD_TIME_CONV, 0, b);

	b = writer_scratch(w);
	PUT_WORDS(b, AUXTRACE_INTEL_PT, PMU_TYPE, TIME_SHIFT, TIME_MULT, TIME_ZERO, true);
	PUT_WORDS(b, CONFIG_TSC, CONFIG_NORETCOMP, switch_source(o), o->snapshot_every != 0, o->cpus != 0);
	PUT_WORDS(b, CONFIG_MTC, 0xf << CONFIG_MTC_PERIOD_SHIFT, TICKS_PER_CTC, 1, CONFIG_CYC, BUS_RATIO);
	put_u64(b, o->filters ? strlen(o->filters) : 0);
	if (o->filters) {
		put_string(b, o->filters);
		put_padding(b, 8);
	}
	put_u64(b, o->events);
	write_record(w, RECORD_AUXTRACE_INFO, 0, b);
}

void sideband_open(struct sideband *s, const char *path, const struct pt_options *options)
{
	struct writer_options file = { .form = options->pipe    ? FORM_PIPE
		                               : options->kcore ? FORM_DIRECTORY
		                                                : FORM_FILE,
		                       .cpus = buffer_count(options),
		                       .at_home = options->at_home || options->pipe };

	*s = (struct sideband){ .options = options, .path = path, .writer = writer_open(path, &file) };
	add_events(s->writer, options);
	if (options->bdm64 || options->skl168)
		put_feature_text(writer_add_feature(s->writer, FEATURE_CPUID),
		                 options->bdm64 ? "GenuineIntel,6,61,4" : "GenuineIntel,6,78,3");
	if (!options->pipe) {
		put_u64(writer_add_feature(s->writer, FEATURE_AUXTRACE), 0); /* an empty index */
		s->build_ids = writer_add_feature(s->writer, FEATURE_BUILD_ID);
	}
	write_id_index(s->writer, options);
	write_trace_info(s->writer, options);
}

static void save(const char *folder, const char *name, const struct bytes *contents)
{
	char path[PATH_MAX];
	FILE *file;

	snprintf(path, sizeof path, "%s/%s", folder, name);
	file = fopen(path, "w");
	if (!file || (contents->len && !fwrite(contents->at, contents->len, 1, file)) || fclose(file))
		err(1, "%s", path);
}

void sideband_close(struct sideband *s)
{
	writer_close(s->writer);
	if (s->jit_count)
		save(".", JITDUMP_NAME, &s->jitdump);
	bytes_free(&s->jitdump);
}

static void note_build_id(struct sideband *s, const struct run *run, const char *name, uint16_t mode)
{
	size_t name_size = (strlen(name) / 64 + 1) * 64;

	if (!s->build_ids)
		return;
	put_u32(s->build_ids, 0);
	put_u16(s->build_ids, mode);
	put_u16(s->build_ids, 36 + name_size);
	put_u32(s->build_ids, -1); /* the host */
	put_data(s->build_ids, run->build_id, sizeof run->build_id);
	put_u32(s->build_ids, 0);
	put_chars(s->build_ids, name, name_size);
}

/* What `perf record --kcore` copies from /proc. */
static void save_kcore(const char *recording, const struct run *kernel)
{
	enum {
		CODE_OFFSET = 4096
	};
	Elf64_Ehdr header = { .e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB,
		                           EV_CURRENT },
		              .e_type = ET_CORE,
		              .e_machine = EM_X86_64,
		              .e_version = EV_CURRENT,
		              .e_phoff = sizeof header,
		              .e_ehsize = sizeof header,
		              .e_phentsize = sizeof(Elf64_Phdr),
		              .e_phnum = 1 };
	Elf64_Phdr code = { .p_type = PT_LOAD,
		            .p_flags = PF_R | PF_W | PF_X,
		            .p_offset = CODE_OFFSET,
		            .p_vaddr = kernel->text_start,
		            .p_filesz = kernel->text_length,
		            .p_memsz = kernel->text_length };
	FILE *vmlinux = fopen(kernel->path, "r");
	struct bytes b = { 0 };
	char folder[PATH_MAX / 2];

	snprintf(folder, sizeof folder, "%s/kcore_dir", recording);
	if (mkdir(folder, 0777) && errno != EEXIST)
		err(1, "%s", folder);
	save(folder, "modules", &b);

	put_data(&b, &header, sizeof header);
	put_data(&b, &code, sizeof code);
	put_padding(&b, CODE_OFFSET);
	if (!vmlinux || fseek(vmlinux, kernel->text_offset, SEEK_SET) ||
	    !fread(bytes_extend(&b, code.p_filesz), code.p_filesz, 1, vmlinux) || fclose(vmlinux))
		err(1, "%s", kernel->path);
	save(folder, "kcore", &b);

	b.len = 0;
	put_text(&b, "%" PRIx64 " T _text\n%" PRIx64 " T _stext\n", code.p_vaddr, code.p_vaddr);
	put_text(&b, "%" PRIx64 " T entry_SYSCALL_64\n", kernel->steps->ip);
	put_text(&b, "%" PRIx64 " T _etext\n", code.p_vaddr + code.p_filesz);
	save(folder, "kallsyms", &b);
	bytes_free(&b);
}

void sideband_kernel(struct sideband *s, const struct run *kernel)
{
	struct bytes *b = writer_scratch(s->writer);

	put_u32(b, -1);
	put_u32(b, 0);
	PUT_WORDS(b, kernel->text_start, kernel->text_length, kernel->text_start);
	put_string(b, "[kernel.kallsyms]_text");
	write_kernel_record(s->writer, PERF_RECORD_MMAP, PERF_RECORD_MISC_KERNEL, (struct origin){ 0 }, b);
	if (s->options->kcore)
		save_kcore(s->path, kernel);
	else
		note_build_id(s, kernel, "[kernel.kallsyms]", PERF_RECORD_MISC_KERNEL);
}

void sideband_process(struct sideband *s, struct origin at, const struct run *run)
{
	note_build_id(s, run, run->path, PERF_RECORD_MISC_USER);
	write_exec(s->writer, at, strrchr(run->path, '/') + 1);
	write_mmap2(s->writer, at,
	            &(struct mapping){ run->text_start, run->text_length, run->text_offset, run->path });
}

/* A runtime announces its jitdump by mapping it. Beside Intel PT, the times in it are those of the TSC. */
static void start_jitdump(struct sideband *s, struct origin at, uint64_t code)
{
	char folder[PATH_MAX], path[PATH_MAX + sizeof JITDUMP_NAME];
	const uint32_t header[] = { 0x4a695444, 1 /* version */, 40 /* size */, EM_X86_64, 0, at.pid };

	if (!getcwd(folder, sizeof folder))
		err(1, "getcwd");
	snprintf(path, sizeof path, "%s/" JITDUMP_NAME, folder);
	at.time -= 2;
	write_mmap2(s->writer, at, &(struct mapping){ code, 4096, 0, "//anon" });
	at.time++;
	write_mmap2(s->writer, at, &(struct mapping){ 0x7f0000000000, 4096, 0, path });
	for (size_t i = 0; i < COUNT(header); i++)
		put_u32(&s->jitdump, header[i]);
	PUT_WORDS(&s->jitdump, ns_to_tsc(at.time), 1 /* JITDUMP_FLAGS_ARCH_TIMESTAMP */);
}

static void load_jit_code(struct sideband *s, struct origin at, const struct change *c)
{
	struct bytes *b = &s->jitdump;

	if (!s->jit_count)
		start_jitdump(s, at, c->address);
	put_u32(b, 0); /* JIT_CODE_LOAD */
	put_u32(b, 56 + strlen(c->name) + 1 + c->length);
	put_u64(b, ns_to_tsc(at.time));
	put_u32(b, at.pid);
	put_u32(b, at.tid);
	PUT_WORDS(b, c->address, c->address, c->length, ++s->jit_count);
	put_string(b, c->name);
	put_data(b, c->after, c->length);
}

static void write_text_poke(struct writer *w, struct origin at, const struct change *c)
{
	struct bytes *b = writer_scratch(w);

	put_u64(b, c->address);
	put_u16(b, c->length);
	put_u16(b, c->length);
	put_data(b, c->before, c->length);
	put_data(b, c->after, c->length);
	write_kernel_record(w, PERF_RECORD_TEXT_POKE, PERF_RECORD_MISC_KERNEL, at, b);
}

void sideband_change(struct sideband *s, struct origin at, const struct run *run, const struct change *change)
{
	if (change->note == NOTE_MAP)
		write_mmap2(s->writer, at,
		            &(struct mapping){ change->address, change->length, change->offset, run->path });
	else if (change->note == NOTE_JIT)
		load_jit_code(s, at, change);
	else
		write_text_poke(s->writer, at, change);
}

void sideband_trace_start(struct sideband *s, struct origin at)
{
	struct bytes *b = writer_scratch(s->writer);

	put_u32(b, at.pid);
	put_u32(b, at.tid);
	write_kernel_record(s->writer, PERF_RECORD_ITRACE_START, 0, at, b);
}

/* A CPU is idle between any two threads. */
void sideband_switch(struct sideband *s, struct origin at, bool out)
{
	struct origin idle = { .time = out ? at.time + 1 : at.time - 1, .cpu = at.cpu };
	struct thread thread = { at.tid, "work", 120 };
	enum switch_source source = switch_source(s->options);

	if (source == SWITCH_SAMPLES) {
		write_sched_switch(s->writer, out ? at : idle, out ? thread : IDLE_THREAD, STATE_RUNNING,
		                   out ? IDLE_THREAD : thread);
	} else if (source == CPU_SWITCH_RECORDS) {
		write_switch_cpu_wide(s->writer, out ? at : idle, PERF_RECORD_MISC_SWITCH_OUT,
		                      out ? 0 : at.pid, out ? 0 : at.tid);
		write_switch_cpu_wide(s->writer, out ? idle : at, 0, out ? at.pid : 0, out ? at.tid : 0);
	} else if (source == TASK_SWITCH_RECORDS) {
		write_switch(s->writer, at, out ? PERF_RECORD_MISC_SWITCH_OUT : 0);
	}
}

void sideband_sample(struct sideband *s, struct origin at, uint64_t ip, const uint8_t *aux, size_t len)
{
	struct bytes *b = writer_scratch(s->writer);

	if (aux) {
		put_u64(b, len);
		put_data(b, aux, len);
	}
	write_sample(s->writer, EVENT_CYCLES, at, &(struct sample){ .ip = ip, .tail = aux ? b : NULL });
}

void sideband_aux(struct sideband *s, struct origin at, uint64_t offset, size_t len, bool truncated)
{
	struct bytes *b = writer_scratch(s->writer);

	PUT_WORDS(b, offset, len, truncated ? PERF_AUX_FLAG_TRUNCATED : 0);
	write_kernel_record(s->writer, PERF_RECORD_AUX, 0, at, b);
}

void sideband_trace(struct sideband *s, unsigned index, uint64_t tsc, uint64_t offset, const uint8_t *trace,
                    size_t len)
{
	struct bytes *b = writer_scratch(s->writer);

	PUT_WORDS(b, len, offset, tsc);
	put_u32(b, index);
	if (s->options->no_switches)
		put_u32(b, PT_FIRST_TID); /* the thread that perf started */
	else
		put_u32(b, s->options->cpus ? UINT32_MAX : PT_FIRST_TID + index);
	put_u32(b, s->options->cpus ? index : UINT32_MAX);
	put_u32(b, 0);
	write_record(s->writer, RECORD_AUXTRACE, 0, b);
	write_data(s->writer, trace, len);
}
