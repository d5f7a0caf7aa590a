/**
 * A shell script that leaves a guard behind and then becomes the program: `sh -c SCRIPT NAME MARK PROGRAM ARGUMENT…`.
 *
 * The guard waits on descriptor 3, whose other end only the runner holds. That end closes when the run is over, and
 * also when the runner is killed, so one path ends the processes in both cases and no list of them can go stale.
 * It asks first, since `docker run` passes SIGTERM on to its container and can't pass on SIGKILL.
 *
 * A child that left the process group still has the mark in its environment, where Linux lets the guard find it.
 */
export const guardScript = `
mark=$1
shift
read_start() {
  read -r stat <"$1/stat" || return
  set -- \${stat##*) }
  start=\${20}
}
signal_marked() {
  younger=
  for process in /proc/[0-9]*; do
    read_start "$process" && [ "$start" -ge "$program_start" ] && younger="$younger $process/environ"
  done
  marked=$(grep -lsF "PAIDAN_RUN=$mark" /dev/null $younger)
  for file in $marked; do
    file=\${file#/proc/}
    kill -s "$1" "\${file%/environ}"
  done
  [ -n "$marked" ]
}
guard() {
  read -r _ <&3
  kill -s TERM 0
  for _ in 1 2 3 4 5 6 7 8 9 10; do
    kill -s 0 $$ || break
    sleep 0.2
  done
  for _ in 1 2 3 4 5; do
    signal_marked KILL || break
  done
  kill -s KILL 0
}
(
  trap '' HUP INT TERM
  read_start /proc/$$
  program_start=$start
  guard &
) </dev/null >/dev/null 2>&1
export PAIDAN_RUN="$mark"
exec "$@" 3<&-
`;
