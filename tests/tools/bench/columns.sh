# Reads the CSV of corale bench, where no field needs quotes.
# shellcheck shell=bash

# column NAME...: those fields of each row, joined by blanks.
column() {
    awk -F, -v names="$*" '/^#/ { next }
        $1 == "table" { for (i = 1; i <= NF; i++) at[$i] = i; count = split(names, name, " "); next }
        { for (i = 1; i <= count; i++) printf "%s%s", $at[name[i]], i < count ? " " : "\n" }'
}

tally() {
    sort | uniq -c | sed 's/^ *//'
}
