# Judges the `pages` tables of a guest whose `cpus` CPUs are dealt in blocks to its `nodes` nodes. Rank r is on CPU r.

function setting(name,    words) {
    split(substr($column["settings"], index($column["settings"], name "=")), words, /[= ]/)
    return index($column["settings"], name "=") ? words[2] : ""
}

function node_of(rank) {
    return int(rank * nodes / cpus)
}

# The parent in the fan-in tree: the first rank of the node, or above that rank 0. Rank 0 is read by rank 1.
function reader_of(rank,    first) {
    first = node_of(rank) * cpus / nodes
    return rank == 0 ? 1 : rank == first ? 0 : first
}

function home(policy, rank) {
    return policy ~ /^node:/ ? substr(policy, 6) + 0 : node_of(policy == "reader" ? reader_of(rank) : rank)
}

function is_placed(policy, rank,    node, pages, total, least, most) {
    for (node = 0; node < nodes; node++) {
        pages = $column["node" node] + 0
        total += pages
        least = node == 0 || pages < least ? pages : least
        most = pages > most ? pages : most
    }
    return total > 0 && (policy == "interleave" ? most - least <= 1 : $column["node" home(policy, rank)] == total)
}

function complain(trouble) {
    if (failed++ < 10)
        print FILENAME ": " trouble ": " $0
}

/^#/ { next }

$1 == "table" {
    for (i = 1; i <= NF; i++)
        column[$i] = i
    next
}

{
    region = $column["region"]
    policy = setting(region == "control" ? "control_placement" : "data_placement")
    if (!(policy in listed))
        listed[order[++policies] = policy]
    seen[policy, region]++
    if ($column["cpu_node"] != node_of($column["rank"]))
        complain("the rank is on another node")
    if (is_placed(policy, $column["rank"]))
        right[policy, region]++
    else
        complain("misplaced")
    # A huge page lies on one node, so interleaved buffers do without.
    huge = region == "buffer" && policy != "interleave" && setting("huge_pages") != "no"
    if ($column["huge_kib"] + 0 != (huge ? 4096 : 0))
        complain(huge ? "not on huge pages" : "on huge pages")
    else
        right[policy, "huge"] += huge
}

function score(policy, region) {
    failed = failed || !seen[policy, region]
    return right[policy, region] + 0 " of " seen[policy, region] + 0
}

END {
    format = "  %-12s %15s %10s %15s %14s\n"
    printf format, "policy", "control blocks", "rings", "shared buffers", "on huge pages"
    for (i = 1; i <= policies; i++)
        printf format, order[i], score(order[i], "control"), score(order[i], "ring"), score(order[i], "buffer"),
            right[order[i], "huge"]
    exit failed || policies != 5 + nodes
}
