# Turns one command's --help, already escaped for roff, into a subsection.
function leave_block() { if (in_block) print ".fi\n.RE"; in_block = 0 }

NR == 1 || /Options:$/ || /^  \\-h, \\-\\-help/ { next }
NR == 2 { sub(/^ +/, ""); sub(/ +$/, ""); print ".SS \"" $0 "\""; next }
/^$/ { leave_block(); gap = has_text; next }
/^  \\-/ && !in_block {
    line = substr($0, 3)
    split_at = index(line "  ", "  ")
    description = substr(line, split_at)
    sub(/^ +/, "", description)
    print ".TP\n\\fB" substr(line, 1, split_at - 1) "\\fR\n\\&" description
    next
}
gap { print ".PP"; gap = 0 }
/^  / { if (!in_block) print ".RS 4\n.nf"; in_block = 1; print substr($0, 3); next }
{ leave_block(); print $0 (has_text ? "" : "."); has_text = 1 }
END { leave_block() }
