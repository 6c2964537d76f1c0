# Takes apart the output of `perfsift COMMAND --help`, which is made from the command table, for the program that
# is given after this one. Its function show_command() is called for each command, with these set:
#
#   command, summary, usage, example
#   options; and, from 1: letter[], name[], value[], optional[], help[]
#   tables; and, from 1: table[], table_help[]

function after(text, separator)
{
	return substr(text, index(text, separator) + length(separator))
}

function trimmed(text)
{
	sub(/^ +/, "", text)
	return text
}

# Such as "  -i, --input FILE   the recording". A value follows after one space, and the help starts in column 30 or
# after one more space.
function take_option(line,    rest, width)
{
	letter[++options] = line ~ /^  -/ ? substr(line, 4, 1) : ""
	rest = substr(line, 9)
	match(rest, /^[^ []+/)
	name[options] = substr(rest, 1, RLENGTH)
	width = RLENGTH < 20 ? 20 - RLENGTH : 1
	rest = substr(rest, RLENGTH + 1)
	optional[options] = rest ~ /^\[=/
	width = rest ~ /^  / ? 0 : width + index(substr(rest, width + 1), " ") - 1
	value[options] = substr(rest, 1, width)
	gsub(/^( |\[=)| +$/, "", value[options])
	if (optional[options])
		sub(/\]$/, "", value[options])
	help[options] = trimmed(substr(rest, width + 1))
}

/^perfsift[a-z-]* [a-z ]+: / {
	if (command != "")
		show_command()
	command = after(substr($0, 1, index($0, ":") - 1), " ")
	summary = after($0, ": ")
	options = tables = 0
	section = example = ""
}
/^usage: / { usage = after($0, command " ") }
/^[a-z]+:$/ { section = $0 }
/^  / && section == "options:" { take_option($0) }
/^  / && section == "tables:" { table[++tables] = $1; table_help[tables] = trimmed(after($0, $1)) }
/^  / && section == "example:" { example = example substr($0, 3) "\n" }
END { show_command() }
