# One run of the user's command, under any POSIX sh, here or at the far end of ssh.
#
# Set before this text: command, project, size, limit, mark.
# Standard input: a tar archive of `size` bytes, then nothing. Its end means "stop", so
# the command ends on Cancel, on a dropped connection and if Opscope is killed alike.
# Standard error: the command's log. Standard output: lines that start with `mark`,
# which login scripts cannot imitate, and a tar archive of the outputs.

say() { printf '\n%s %s\n' "$mark" "$*"; }

descendants() {
    ps -A -o pid= -o ppid= | awk -v top="$1" '
        { parent[$1] = $2 }
        END { for (p in parent) for (q = p; q > 1; q = parent[q]) if (q == top) print p }'
}

any_alive() {
    for pid; do kill -0 "$pid" && return; done
    return 1
}

finish() {
    trap '' TERM HUP PIPE
    exec 2>/dev/null
    # Our process group, and what has left it, as `timeout` and `mpirun` do.
    victims=${job:+$job $(descendants "$job")}
    kill -TERM $victims 0
    tenths=0
    while [ $tenths -lt 20 ] && any_alive $victims; do
        sleep 0.1
        tenths=$((tenths + 1))
    done
    kill -KILL $victims
    cd / && rm -rf "$folder"
    kill -KILL 0
}

job=
say connected
if [ -n "$project" ]; then
    project=$(cd && cd -- "$project" && pwd) || { say no-project; exit; }
fi
folder=$(mktemp -d "${TMPDIR:-/tmp}/opscope-run-XXXXXX") || { say no-folder; exit; }
trap finish EXIT
trap exit TERM HUP PIPE
cd "$folder" && mkdir input output && head -c "$size" | tar -xmf - ||
    { say no-folder; exit; }
if [ -n "$project" ]; then
    for entry in "$project"/* "$project"/.[!.]*; do
        [ -e "$entry" ] && [ ! -e "./${entry##*/}" ] && ln -s "$entry" .
    done
fi

exec 3<&0
{ cat; kill -TERM $$; } <&3 >/dev/null 2>&1 &
# A connection that dies silently never closes standard input.
{ sleep "$limit" && kill -TERM $$; } >/dev/null 2>&1 &

say before "$(cksum input/* 2>/dev/null | tr '\n' '\t')"
say started "$(date +%s)"
# CANN's set_env.sh needs bash.
OPSCOPE_RUN_DIR=$folder "$(command -v bash || echo sh)" -c "$command" </dev/null >&2 3<&- &
job=$!
wait "$job" 2>/dev/null
say status $?
job=
say after "$(cksum input/* 2>/dev/null | tr '\n' '\t')"

set --
for entry in output/*.bin output/*.npy; do
    [ -f "$entry" ] && set -- "$@" "$entry"
done
if [ $# -gt 0 ]; then
    say archive
    COPYFILE_DISABLE=1 tar -chf - "$@"
fi
say end
