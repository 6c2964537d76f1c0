# Prints a command's case for the function _perfsift_offers of completion.bash. Follows read-help.awk.

# From help that lists them: "text (the default), csv, or json with ...".
function choices(text,    clauses, count, i, words)
{
	sub(/(:|, with ).*/, "", text)
	gsub(/[,;]? or /, ", ", text)
	count = split(text, clauses, ", ")
	for (i = 1; i <= count; i++)
		if (match(clauses[i], /^[a-z][-a-z0-9_]*/))
			words = words " " substr(clauses[i], 1, RLENGTH)
	return substr(words, 2)
}

function offer(i,    t, words)
{
	if (value[i] ~ /^DIR$/)
		return "@folders"
	if (value[i] ~ /FILE|PATH/)
		return "@files"
	if (value[i] == "WHEN" || help[i] ~ /^[^ ]+ \(the default\)/)
		return choices(help[i])
	for (t = 1; name[i] == "table" && t <= tables; t++)
		words = words " " table[t]
	return substr(words, 2)
}

function show_command(    i, flags, values)
{
	for (i = 1; i <= options; i++) {
		flags = flags " --" name[i]
		if (value[i] != "")
			values = values " [--" name[i] (optional[i] ? "=" : "") "]='" offer(i) "'"
		if (value[i] != "" && letter[i] != "" && !optional[i])
			values = values " [-" letter[i] "]='" offer(i) "'"
	}
	print "\t'" command "')"
	print "\t\tflags='" substr(flags, 2) "'"
	print "\t\tvalues=(" substr(values, 2) ")"
	print "\t\toperands=" (usage ~ /COMMAND/ ? "@commands" : usage ~ /\.\.\. ./ ? "@files" : "")
	print "\t\t;;"
}
