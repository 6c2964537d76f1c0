#include "decode/unwind/sources.h"

/* mov x8, #__NR_rt_sigreturn; svc #0. Instructions are little-endian on every aarch64. */
static const uint8_t aarch64_sigreturn[] = { 0x68, 0x11, 0x80, 0xd2, 0x01, 0x00, 0x00, 0xd4 };
/* Where struct rt_sigframe has x0, which the others, sp and pc follow. */
#define AARCH64_SIGFRAME_X0 312

void sift_rule_by_link_register(const struct sift_arch *arch, struct sift_rule *rule)
{
	sift_rule_begin(rule, arch, arch->sp, 0);
	rule->unchanged = arch->preserved | arch->link;
}

void sift_rule_by_frame_pointer(const struct sift_arch *arch, struct sift_rule *rule)
{
	sift_rule_begin(rule, arch, arch->fp, 16);
	/* Where no call pushes the return address, the pair can be anywhere in the frame. */
	rule->loses_sp = arch->link;
	rule->is_guess = true;
	sift_rule_save(rule, arch->fp, -16);
	sift_rule_save(rule, arch->return_address, -8);
}

void sift_rule_for_sigreturn(struct sift_bytes code, struct sift_rule *rule)
{
	if (code.len < sizeof aarch64_sigreturn ||
	    memcmp(code.at, aarch64_sigreturn, sizeof aarch64_sigreturn) != 0)
		return;
	sift_rule_begin(rule, &sift_aarch64, sift_aarch64.sp, AARCH64_SIGFRAME_X0);
	rule->kind = SIFT_RULE_SIGNAL;
	rule->return_address = sift_aarch64.pc;
	for (int number = 0; number < SIFT_REGISTERS; number++)
		sift_rule_save(rule, number, 8 * number);
}
