/* Says what is wrong with a statement, where, and what was probably meant. */
#pragma once

#include "export/sql/script.h"

/* Sets the connection's error, after SQLite gave the code @rc for the script's present statement. Returns -1.
 */
int sift_sql_diagnose(const struct sift_sql_script *script, int rc);
