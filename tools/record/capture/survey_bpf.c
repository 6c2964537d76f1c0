/* BPF programs that are loaded already. /proc/kallsyms has them last, a tenth of a second in, and without
 * sizes. */
#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <linux/perf_event.h>
#include <unistd.h>

#include "tools/record/capture/survey.h"

/* The kernel's limits for one program, and for the name of a symbol. */
#define MOST_FUNCTIONS 256
#define MOST_IN_NAME 511

struct program {
	struct bpf_prog_info info;
	uint64_t addresses[MOST_FUNCTIONS];
	uint32_t sizes[MOST_FUNCTIONS];
	uint8_t tags[MOST_FUNCTIONS][BPF_TAG_SIZE];
	struct bpf_func_info functions[MOST_FUNCTIONS];
};

/* False if it has gone, is interpreted, or has its addresses hidden. */
static bool read_program(struct program *program, uint32_t id)
{
	int fd = bpf_prog_get_fd_by_id(id);
	uint32_t size = sizeof program->info;
	bool ok;

	if (fd < 0)
		return false;
	memset(program, 0, sizeof *program);
	program->info.jited_ksyms = (uintptr_t)program->addresses;
	program->info.jited_func_lens = (uintptr_t)program->sizes;
	program->info.prog_tags = (uintptr_t)program->tags;
	program->info.func_info = (uintptr_t)program->functions;
	program->info.func_info_rec_size = sizeof *program->functions;
	program->info.nr_jited_ksyms = program->info.nr_jited_func_lens = MOST_FUNCTIONS;
	program->info.nr_prog_tags = program->info.nr_func_info = MOST_FUNCTIONS;
	ok = !bpf_obj_get_info_by_fd(fd, &program->info, &size);
	close(fd);
	return ok && program->addresses[0] && program->sizes[0];
}

/* As the kernel names it. */
static void put_name(struct sift_writer *w, const struct program *program, const struct btf *btf,
                     size_t function)
{
	const struct btf_type *type = btf ? btf__type_by_id(btf, program->functions[function].type_id) : NULL;
	const char *name = program->info.nr_jited_ksyms > 1 ? "F" : program->info.name;

	if (type && type->name_off)
		name = btf__name_by_offset(btf, type->name_off);
	sift_put_string(w, "bpf_prog_");
	sift_put_hex_bytes(w, (struct sift_bytes){ program->tags[function], BPF_TAG_SIZE });
	if (*name)
		sift_putf(w, "_%s", name);
}

static void describe(struct sift_survey *survey, const struct program *program)
{
	struct btf *btf =
		program->info.nr_func_info ? btf__load_from_kernel_by_id(program->info.btf_id) : NULL;
	struct sift_packer *p = &survey->records;
	struct sift_writer name = { 0 };

	for (size_t i = 0; i < sift_min(program->info.nr_jited_ksyms, MOST_FUNCTIONS); i++) {
		name.len = 0;
		put_name(&name, program, btf, i);
		sift_pack_begin(p, SIFT_RECORD_KSYMBOL, 0);
		sift_pack_u64(p, program->addresses[i]);
		sift_pack_u32(p, program->sizes[i]);
		sift_pack_u16(p, PERF_RECORD_KSYMBOL_TYPE_BPF);
		sift_pack_u16(p, 0);
		sift_pack_text(p, (struct sift_text){ name.at, sift_min(name.len, MOST_IN_NAME) });
		sift_pack_trailer(p, survey->sample_type, (struct sift_trailer){ 0 });
	}
	survey->probe.no_memory |= name.error != 0;
	sift_writer_free(&name);
	btf__free(btf);
}

void sift_survey_bpf(struct sift_survey *survey)
{
	struct program program;

	libbpf_set_print(NULL);
	for (uint32_t id = 0; !bpf_prog_get_next_id(id, &id);)
		if (read_program(&program, id))
			describe(survey, &program);
}
