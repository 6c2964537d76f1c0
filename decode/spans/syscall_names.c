#include "decode/spans/syscall_names.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <seccomp.h>
#include <stdio.h>

#define X32_BIT 0x40000000
#define LONGEST_NAME 128

/* By what uname says: libseccomp's names for its own ABI, and for that of 32-bit programs. */
static const struct {
	const char *machine, *native, *compat;
} architectures[] = {
	{ "x86_64", "x86_64", "x86" }, { "i[3-6]86", "x86", NULL }, { "aarch64*", "aarch64", "arm" },
	{ "arm64", "aarch64", "arm" }, { "arm*", "arm", NULL },     { "s390x", "s390x", "s390" },
	{ "ppc64*", "ppc64", "ppc" },  { "ppc", "ppc", NULL },      { "riscv64", "riscv64", NULL },
};

struct sift_syscall_names {
	uint32_t abis[2];             /* libseccomp's tokens, native and compat; 0 for one that it lacks */
	struct sift_map by_number[2]; /* likewise */
	bool has_compat;              /* the kernel has 64 bits */
	SIFT_VEC(bool) is_compat;     /* by a process's leader */
	struct sift_map by_tracepoint;
	struct sift_keyed calls;
	struct sift_intern texts;
};

static enum sift_syscall_role role_of(const char *name)
{
	static const struct {
		const char *pattern;
		enum sift_syscall_role role;
	} roles[] = {
		{ "clone", SIFT_SYSCALL_FORK },
		{ "clone3", SIFT_SYSCALL_FORK },
		{ "*fork", SIFT_SYSCALL_FORK },
		{ "execve*", SIFT_SYSCALL_EXEC },
		{ "*sigreturn", SIFT_SYSCALL_SIGRETURN },
		{ "exit*", SIFT_SYSCALL_EXIT },
		{ "restart_syscall", SIFT_SYSCALL_RESTART },
		{ "futex", SIFT_SYSCALL_FUTEX },
		{ "futex_time*", SIFT_SYSCALL_FUTEX },
	};

	for (size_t i = 0; i < SIFT_COUNT(roles); i++)
		if (!fnmatch(roles[i].pattern, name, 0))
			return roles[i].role;
	return SIFT_SYSCALL_PLAIN;
}

/* Notes in @map that @key is the call of that @name. */
static const struct sift_syscall *remember(struct sift_syscall_names *names, struct sift_map *map,
                                           uint64_t key, const char *name)
{
	const char *text = sift_intern_text(&names->texts, sift_text_of(name));
	struct sift_syscall *call =
		text ? sift_keyed_get(&names->calls, &text, sizeof text, sizeof *call) : NULL;

	if (!call || !sift_map_put(map, key, call))
		return NULL;
	call->role = role_of(text);
	return call;
}

static SIFT_COLD const struct sift_syscall *look_up(struct sift_syscall_names *names, bool is_compat,
                                                    int64_t number)
{
	uint32_t abi = names->abis[is_compat];
	char *known, name[LONGEST_NAME];

	if (number & X32_BIT && (abi == SCMP_ARCH_X86_64 || abi == SCMP_ARCH_X86))
		abi = SCMP_ARCH_X32;
	/* libseccomp has negative numbers of its own. */
	known = abi && number >= 0 && number <= INT32_MAX ? seccomp_syscall_resolve_num_arch(abi, (int)number)
	                                                  : NULL;
	if (known)
		snprintf(name, sizeof name, "%s", known);
	else
		snprintf(name, sizeof name, "syscall_%" PRId64, number);
	free(known);
	return remember(names, &names->by_number[is_compat], number, name);
}

bool sift_task_is_compat(const struct sift_syscall_names *names, const struct sift_task *task)
{
	return task->leader && task->leader->index < names->is_compat.len &&
	       names->is_compat.at[task->leader->index];
}

const struct sift_syscall *sift_syscall_numbered(struct sift_syscall_names *names,
                                                 const struct sift_task *task, int64_t number)
{
	bool is_compat = sift_task_is_compat(names, task);
	const struct sift_syscall *call = sift_map_get(&names->by_number[is_compat], number);

	return call ? call : look_up(names, is_compat, number);
}

/* A tracepoint is named for the kernel's function, which for a few calls is not their own name. */
const struct sift_syscall *sift_syscall_traced(struct sift_syscall_names *names,
                                               const struct sift_tracepoint *tracepoint)
{
	static const char *const renamed[][2] = { { "newstat", "stat" },        { "newlstat", "lstat" },
		                                  { "newfstat", "fstat" },      { "newuname", "uname" },
		                                  { "sendfile64", "sendfile" }, { "umount", "umount2" } };
	const struct sift_syscall *call = sift_map_get(&names->by_tracepoint, (uintptr_t)tracepoint);
	const char *name;

	if (call)
		return call;
	name = strchr(tracepoint->name + strlen("sys_"), '_') + 1;
	for (size_t i = 0; i < SIFT_COUNT(renamed); i++)
		name = strcmp(name, renamed[i][0]) ? name : renamed[i][1];
	return remember(names, &names->by_tracepoint, (uintptr_t)tracepoint, name);
}

static int set_compat(struct sift_syscall_names *names, struct sift_pass *pass, const struct sift_task *task,
                      bool is_compat)
{
	if (!task || !task->leader || is_compat == sift_task_is_compat(names, task))
		return 0;
	if (!sift_vec_extend(&names->is_compat, task->leader->index + (size_t)1))
		return sift_no_memory(pass->err);
	names->is_compat.at[task->leader->index] = is_compat;
	return 0;
}

/* No event says which ABI a process has, but the kernel maps its own pages below 4 GiB only in a 32-bit one.
 */
static int take_record(void *state, struct sift_pass *pass, const struct sift_event *event)
{
	struct sift_syscall_names *names = state;
	uint32_t type = event->frame.type;
	const struct sift_task *parent, *task;

	if (!names->has_compat)
		return 0;
	if (type == SIFT_RECORD_COMM && event->frame.misc & SIFT_MISC_COMM_EXEC)
		return set_compat(names, pass, sift_tasks_find(&pass->tasks, event->comm.tid), false);
	if (type == SIFT_RECORD_FORK && event->lineage.time &&
	    (parent = sift_tasks_find(&pass->tasks, event->lineage.parent_tid)))
		return set_compat(names, pass, sift_tasks_find(&pass->tasks, event->lineage.tid),
		                  sift_task_is_compat(names, parent));
	if ((type == SIFT_RECORD_MMAP || type == SIFT_RECORD_MMAP2) &&
	    (sift_text_is(event->mmap.path, "[vdso]") || sift_text_is(event->mmap.path, "[sigpage]")))
		return (task = sift_tasks_get(&pass->tasks, event->mmap.pid, event->mmap.tid))
		               ? set_compat(names, pass, task, event->mmap.start <= UINT32_MAX)
		               : sift_no_memory(pass->err);
	return 0;
}

static int start(void *state, struct sift_pass *pass, const void *options SIFT_UNUSED)
{
	struct sift_text arch = sift_header_text(pass->header, SIFT_FEATURE_ARCH);
	struct sift_syscall_names *names = state;
	char machine[LONGEST_NAME];

	snprintf(machine, sizeof machine, "%.*s", SIFT_TEXT_ARGS(arch));
	for (size_t i = 0; i < SIFT_COUNT(architectures); i++) {
		if (fnmatch(architectures[i].machine, machine, 0))
			continue;
		names->abis[false] = seccomp_arch_resolve_name(architectures[i].native);
		names->abis[true] =
			architectures[i].compat ? seccomp_arch_resolve_name(architectures[i].compat) : 0;
		names->has_compat = architectures[i].compat;
		break;
	}
	return 0;
}

static void free_state(void *state)
{
	struct sift_syscall_names *names = state;

	sift_map_free(&names->by_number[false]);
	sift_map_free(&names->by_number[true]);
	sift_keyed_free(&names->calls);
	sift_map_free(&names->by_tracepoint);
	sift_vec_free(&names->is_compat);
	sift_intern_free(&names->texts);
}

const struct sift_analysis sift_syscall_names_analysis = {
	.size = sizeof(struct sift_syscall_names),
	.is_restartable = true,
	.start = start,
	.take_record = take_record,
	.free = free_state,
};
