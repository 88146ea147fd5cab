#!/usr/bin/env bash
# The job that `submit` starts after the shards: PROGRAM FOLDER ARGUMENT...
#SBATCH --job-name=framefuse-join
#SBATCH --output=framefuse-%j.log
#SBATCH --open-mode=append
#SBATCH --mem=2G
#SBATCH --requeue
#SBATCH --kill-on-invalid-dep=yes
set -euo pipefail
program=$1 parts=$2
shift 2

# The mark tells a requeued job that only the tidying is left.
status=0
if [[ ! -e $parts/joined ]]; then
  "$program" join "$@" "$parts"/part* || status=$?
  ((status == 0 || status == 3)) || exit "$status"
  touch "$parts/joined"
fi
rm -f -- "$parts"/part* "$parts"/.framefuse-* "$parts/joined"
rmdir -- "$parts"
exit "$status"
