#include "tools/record/memos/kernel_frames.h"

static int compare_addresses(const void *a, const void *b)
{
	return sift_compare(((const struct sift_kernel_function *)a)->address,
	                    ((const struct sift_kernel_function *)b)->address);
}

/* Static functions can share a name. Their sizes, which are the distances to the next, tell them apart. */
static bool index_functions(struct sift_kernel_frames *frames)
{
	static struct sift_kernel_function const ambiguous;
	uint64_t end = 0;

	sift_vec_sort(&frames->functions, compare_addresses);
	for (size_t i = frames->functions.len; i--;) {
		struct sift_kernel_function *function = &frames->functions.at[i];
		bool is_taken = sift_map_get(&frames->by_name, function->name_hash);

		if (i + 1 < frames->functions.len && function[1].address > function->address)
			end = function[1].address;
		if (!sift_map_put(&frames->by_name, function->name_hash,
		                  is_taken ? (void *)&ambiguous : function) ||
		    !sift_map_put(&frames->by_name_and_size,
		                  sift_hash_mix(function->name_hash, end - function->address), function))
			return false;
	}
	return true;
}

bool sift_kernel_frames_learn(struct sift_kernel_frames *frames, struct sift_text kallsyms)
{
	while (kallsyms.len) {
		struct sift_text line = sift_text_split(&kallsyms, '\n'), name;
		uint64_t address;

		if (!sift_text_number(&line, 16, &address) || !address || line.len < 4 ||
		    !strchr("tTwW", line.at[1]))
			continue;
		line = (struct sift_text){ line.at + 3, line.len - 3 };
		name = sift_text_split(&line, '\t');
		if (!sift_vec_push(&frames->functions, (struct sift_kernel_function){
							       address, sift_hash_bytes(name.at, name.len) }))
			return false;
	}
	return index_functions(frames);
}

uint64_t sift_kernel_frame_address(const struct sift_kernel_frames *frames, struct sift_text line)
{
	const struct sift_kernel_function *function;
	uint64_t hash, offset, size;
	struct sift_text name;

	sift_text_seek(&line, "] ");
	name = sift_text_split(&line, '+');
	if (!sift_text_number(&line, 16, &offset) || !sift_text_skip(&line, "/") ||
	    !sift_text_number(&line, 16, &size))
		return 0;
	hash = sift_hash_bytes(name.at, name.len);
	function = sift_map_get(&frames->by_name_and_size, sift_hash_mix(hash, size));
	if (!function)
		function = sift_map_get(&frames->by_name, hash);
	/* A call that never returns can be a function's last instruction. */
	return function && function->address ? function->address + sift_min(offset, size - 1) : 0;
}

void sift_kernel_frames_free(struct sift_kernel_frames *frames)
{
	sift_vec_free(&frames->functions);
	sift_map_free(&frames->by_name);
	sift_map_free(&frames->by_name_and_size);
}
