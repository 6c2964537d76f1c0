#include "decode/symbols/remote.h"

#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <stdlib.h>
#include <unistd.h>

#define CALL_OF(remote, name) ((__typeof__(&(name)))dlsym((remote)->library, #name))

static void start(struct sift_remote *remote)
{
	const char *urls = getenv(DEBUGINFOD_URLS_ENV_VAR);

	remote->tried = true;
	/* The libraries beneath it keep state of their own, and are not safe to unload. */
	if (urls && *urls)
		remote->library = dlopen("libdebuginfod.so.1", RTLD_LAZY | RTLD_NODELETE);
	if (remote->library)
		remote->client = CALL_OF(remote, debuginfod_begin)();
}

struct sift_filename sift_remote_fetch(struct sift_remote *remote, enum sift_remote_file which,
                                       struct sift_bytes build_id)
{
	__typeof__(&debuginfod_find_executable) find;
	struct sift_filename path;
	char *cached = NULL;
	int fd;

	if (!remote->tried)
		start(remote);
	if (!remote->client || !build_id.len)
		return SIFT_NO_FILENAME;
	find = which == SIFT_REMOTE_CODE ? CALL_OF(remote, debuginfod_find_executable)
	                                 : CALL_OF(remote, debuginfod_find_debuginfo);
	fd = find(remote->client, build_id.at, (int)build_id.len, &cached);
	if (fd < 0)
		return SIFT_NO_FILENAME;
	close(fd);
	path = sift_filename("%s", cached);
	free(cached);
	return path;
}

void sift_remote_free(struct sift_remote *remote)
{
	if (remote->client)
		CALL_OF(remote, debuginfod_end)(remote->client);
	if (remote->library)
		dlclose(remote->library);
}
