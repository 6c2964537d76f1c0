#include "tools/record/run/target.h"

#include <inttypes.h>
#include <pwd.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/record/host/files.h"
#include "tools/record/options.h"

/*
 * A virtual machine may list hundreds of CPUs that could be plugged in, and every new task gets a copy of
 * each counter. So tasks get counters for only this many of those.
 */
#define SPARE_CPUS 4

static bool find_cpus(struct sift_target *target)
{
	sift_cpu_list present = { 0 };
	size_t absent = 0;
	bool ok = sift_cpus_read(&target->online, "online") &&
	          sift_cpus_read(&target->possible, "possible") && sift_cpus_read(&present, "present");

	sift_vec_each(cpu, &target->possible)
		if (sift_cpus_have(&present, *cpu) || absent++ < SPARE_CPUS)
			ok = ok && sift_vec_push(&target->likely, *cpu);
	sift_vec_free(&present);
	return ok;
}

static int choose_cpus(struct sift_target *target, const sift_id_set *wanted, struct sift_error *err)
{
	if (!find_cpus(target))
		return sift_no_memory(err);
	sift_vec_each(range, wanted)
		for (int64_t cpu = range->first; cpu <= range->last; cpu++)
			if (!sift_cpus_have(&target->online, cpu))
				return sift_fail(err, SIFT_USAGE,
				                 "CPU %" PRId64
				                 " is not online; /sys/devices/system/cpu/online lists the "
				                 "%zu that are",
				                 cpu, target->online.len);
	sift_vec_each(cpu, &target->possible)
		if (sift_id_set_has(wanted, *cpu) && !sift_vec_push(&target->cpus, *cpu))
			return sift_no_memory(err);
	return 0;
}

/* The numbered entries of @folder: the threads of @pid or, if that is 0, processes. */
static bool add_entries(sift_thread_list *threads, const char *folder, int32_t pid)
{
	struct sift_names names = { 0 };
	struct sift_arena arena = { 0 };
	bool ok = sift_names_read(&names, &arena, "%s", folder);

	for (size_t i = 0; ok && i < names.len; i++) {
		int32_t id = sift_leading_number(sift_text_of(names.at[i]), 0);

		if (id)
			ok = sift_vec_push(threads, (struct sift_target_thread){ pid ? pid : id, id });
	}
	sift_arena_free(&arena);
	return ok;
}

bool sift_threads_add(sift_thread_list *threads, int32_t pid)
{
	char folder[32];

	snprintf(folder, sizeof folder, "/proc/%d/task", pid);
	return add_entries(threads, folder, pid);
}

bool sift_threads_add_leaders(sift_thread_list *threads)
{
	return add_entries(threads, "/proc", 0);
}

static int add_task(struct sift_target *target, int32_t id, bool whole_process, struct sift_error *err)
{
	struct sift_target_thread thread = { sift_task_id(id, "Tgid"), id };

	if (!thread.pid)
		return sift_fail(err, SIFT_IO, "there is no %s %d", whole_process ? "process" : "thread", id);
	if (!whole_process)
		return sift_vec_push(&target->threads, thread) ? 0 : sift_no_memory(err);
	return sift_vec_push(&target->pids, thread.pid) && sift_threads_add(&target->threads, thread.pid)
	               ? 0
	               : sift_no_memory(err);
}

static int add_tasks(struct sift_target *target, const sift_id_set *ids, bool whole_processes,
                     struct sift_error *err)
{
	sift_vec_each(range, ids)
		for (int64_t id = range->first; id <= range->last; id++)
			if (add_task(target, id, whole_processes, err) < 0)
				return -1;
	return 0;
}

/* getpwnam() loads libraries, which a static program cannot rely on. */
static bool find_by_name(const char *name, uid_t *uid)
{
	FILE *users = fopen("/etc/passwd", "re");
	const struct passwd *user;

	if (!users)
		return false;
	while ((user = fgetpwent(users)) && strcmp(user->pw_name, name) != 0)
		continue;
	if (user)
		*uid = user->pw_uid;
	fclose(users);
	return user;
}

/* The user with this name or, if there is none, this number. */
static int find_user(const char *given, uid_t *uid, struct sift_error *err)
{
	struct sift_text text = sift_text_of(given);
	uint64_t number;

	if (find_by_name(given, uid))
		return 0;
	if (!sift_text_number(&text, 10, &number) || text.len || number >= UINT32_MAX)
		return sift_fail(err, SIFT_USAGE,
		                 "/etc/passwd has no user '%s'; give the number that `id -u` prints", given);
	*uid = number;
	return 0;
}

static bool add_if_owned(struct sift_target *target, int32_t pid, uid_t uid)
{
	char path[32];
	struct stat st;

	snprintf(path, sizeof path, "/proc/%d", pid);
	return pid == getpid() || stat(path, &st) < 0 || st.st_uid != uid ||
	       (sift_vec_push(&target->pids, pid) && sift_threads_add(&target->threads, pid));
}

static int add_user(struct sift_target *target, const char *user, struct sift_error *err)
{
	sift_thread_list leaders = { 0 };
	uid_t uid;
	bool ok;

	if (find_user(user, &uid, err) < 0)
		return -1;
	ok = sift_threads_add_leaders(&leaders);
	sift_vec_each(leader, &leaders)
		ok = ok && add_if_owned(target, leader->pid, uid);
	sift_vec_free(&leaders);
	if (!ok)
		return sift_no_memory(err);
	return target->threads.len ? 0 : sift_fail(err, SIFT_IO, "the user %s has no processes", user);
}

static int compare_threads(const void *a, const void *b)
{
	const struct sift_target_thread *x = a, *y = b;

	return x->pid != y->pid ? sift_compare(x->pid, y->pid) : sift_compare(x->tid, y->tid);
}

void sift_threads_sort(sift_thread_list *threads)
{
	size_t kept = 0;

	sift_vec_sort(threads, compare_threads);
	sift_vec_each(thread, threads)
		if (!kept || compare_threads(thread, &threads->at[kept - 1]))
			threads->at[kept++] = *thread;
	threads->len = kept;
}

/* Where options contradict each other, the same ones win as in perf. */
static void choose_kind(struct sift_target *target, struct sift_session *session)
{
	const struct sift_recorder_options *options = sift_recorder_options(session);
	const struct sift_filter *named = &session->filter;
	bool wants_cpus = named->cpus.len || options->all_cpus;
	bool has_command = session->args.operands.len || options->dry_run;

	target->per_thread = options->per_thread;
	if (named->pids.len || named->tids.len) {
		target->kind = named->pids.len ? SIFT_TARGET_PROCESSES : SIFT_TARGET_THREADS;
		if (wants_cpus)
			sift_warn(&session->console, "-a and -C are ignored beside -p or -t");
		if (options->uid)
			sift_warn(&session->console, "-u is ignored beside -p or -t");
	} else if (options->uid) {
		target->kind = SIFT_TARGET_PROCESSES;
		if (wants_cpus)
			sift_warn(&session->console, "-a and -C are ignored beside -u");
	} else if (wants_cpus || !has_command || target->kind == SIFT_TARGET_CPUS) {
		target->kind = SIFT_TARGET_CPUS;
		if (target->per_thread)
			sift_warn(&session->console,
			          "--per-thread is ignored, since -a and -C measure whole CPUs");
		target->per_thread = false;
	}
	target->inherits = target->kind != SIFT_TARGET_THREADS && !target->per_thread && !options->no_inherit;
}

int sift_target_choose(struct sift_target *target, struct sift_session *session)
{
	const struct sift_filter *named = &session->filter;
	const char *user = named->pids.len || named->tids.len ? NULL : sift_recorder_options(session)->uid;
	const sift_id_set any = { 0 };
	struct sift_error *err = &session->err;

	choose_kind(target, session);
	if (choose_cpus(target, target->kind == SIFT_TARGET_CPUS ? &named->cpus : &any, err) < 0 ||
	    add_tasks(target, &named->pids, true, err) < 0 || add_tasks(target, &named->tids, false, err) < 0)
		return -1;
	if (user && add_user(target, user, err) < 0)
		return -1;
	sift_threads_sort(&target->threads);
	return 0;
}

int sift_target_refresh(struct sift_target *target, struct sift_error *err)
{
	size_t known = target->threads.len;

	if (!target->inherits)
		return 0;
	sift_vec_each(pid, &target->pids)
		if (!sift_threads_add(&target->threads, *pid))
			return sift_no_memory(err);
	sift_threads_sort(&target->threads);
	return target->threads.len > known;
}

bool sift_target_lives(const struct sift_target *target, struct sift_probe *probe)
{
	bool by_process = target->kind == SIFT_TARGET_PROCESSES;

	sift_vec_each(thread, &target->threads) {
		struct sift_text status =
			sift_probe_read(probe, "/proc/%d/status", by_process ? thread->pid : thread->tid);
		struct sift_text state = sift_keyed_value(status, "State");

		/* A process goes on after its first thread has exited. */
		if ((state.len && *state.at != 'Z' && *state.at != 'X') ||
		    (by_process && sift_leading_number(sift_keyed_value(status, "Threads"), 0) > 1))
			return true;
	}
	return false;
}

void sift_target_free(struct sift_target *target)
{
	sift_vec_free(&target->threads);
	sift_vec_free(&target->pids);
	sift_vec_free(&target->online);
	sift_vec_free(&target->possible);
	sift_vec_free(&target->cpus);
	sift_vec_free(&target->likely);
}
