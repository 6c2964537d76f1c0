#include "tools/record/host/users.h"

#include <pwd.h>
#include <stdio.h>

#include "reader/base/text.h"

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

int sift_user_find(const char *given, uid_t *uid, struct sift_error *err)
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
