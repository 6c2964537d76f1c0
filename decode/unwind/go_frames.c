#include "decode/unwind/sources.h"

bool sift_rule_by_go_table(const struct sift_pclntab *table, uint64_t address, const struct sift_arch *arch,
                           struct sift_rule *rule)
{
	struct sift_go_function function;
	bool is_injected;
	int32_t size;

	if (!table || !sift_pclntab_find(table, address, &function) || !function.frame_sizes)
		return false;
	if (function.is_outermost) {
		rule->kind = SIFT_RULE_OUTERMOST;
		return true;
	}
	size = sift_pclntab_frame_size(table, &function, address);
	/* A signal handler fakes the call of this one. With a link register, it puts a frame of its own
	 * between. */
	is_injected = !strcmp(function.name, "runtime.asyncPreempt");
	if (size < 0 || size > INT32_MAX - 8 || function.switches_stacks || (is_injected && arch->link))
		return true;
	sift_rule_begin(rule, arch, arch->sp, arch->link ? size : size + 8);
	if (is_injected)
		rule->kind = SIFT_RULE_SIGNAL;
	/* Go preserves no registers, and keeps a link register at the bottom of the frame. */
	if (arch->link && !size)
		rule->unchanged = arch->link;
	else
		sift_rule_save(rule, arch->return_address, arch->link ? -size : -8);
	return true;
}
