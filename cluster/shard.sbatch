#!/usr/bin/env bash
# One task of the array that `submit` starts: PROGRAM N FOLDER EXTENSION ARGUMENT...
#SBATCH --job-name=framefuse
#SBATCH --output=framefuse-%A-%a.log
#SBATCH --open-mode=append
#SBATCH --gres=gpu:1
#SBATCH --cpus-per-task=8
#SBATCH --mem-per-cpu=1G
#SBATCH --requeue
set -euo pipefail
program=$1 count=$2 parts=$3 extension=$4
shift 4

# A part gets its name only when it is whole, so a task may be killed and run again at any moment.
status=0
"$program" run "$@" --shard "$SLURM_ARRAY_TASK_ID/$count" -y -o "$parts/part$SLURM_ARRAY_TASK_ID.$extension" ||
  status=$?
# With a damaged input the part is still complete. The join reports the damage.
((status == 3)) || exit "$status"
