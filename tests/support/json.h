/* Just enough of a JSON reader, but a strict one: it takes nothing that RFC 8259 does not allow. */
#pragma once

/* The end of the value that starts at @text, or NULL if that is no JSON in valid UTF-8. */
const char *json_end(const char *text);

/* The start of the value at @path, such as "events.0.name", within the valid @value; NULL if none. */
const char *json_find(const char *value, const char *path);
