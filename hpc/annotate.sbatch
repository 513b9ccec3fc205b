#!/bin/bash
# One task of an array that annotates its inputs in N shards, as PREFIX.1 to PREFIX.N:
#
#   job=$(sbatch --parsable --array=1-16 annotate.sbatch 16 [options] INPUT... DB PREFIX)
#   sbatch --dependency=afterok:$job --wrap "meros merge $(echo PREFIX.{1..16}) PREFIX"
#
# A task that is requeued, or submitted again alone, goes on where it stopped. meros must be on the PATH.
#SBATCH --job-name=meros
#SBATCH --gres=gpu:1
#SBATCH --cpus-per-task=16
#SBATCH --mem=32G
#SBATCH --time=4:00:00
#SBATCH --requeue
#SBATCH --open-mode=append
set -u
if [ $# -lt 4 ] || [ -z "${SLURM_ARRAY_TASK_ID:-}" ]; then
    echo "usage: sbatch --array=1-N annotate.sbatch N [options] INPUT... DB PREFIX" >&2
    exit 2
fi

meros annotate --shard "$SLURM_ARRAY_TASK_ID/$1" "${@:2:$#-2}" "${!#}.$SLURM_ARRAY_TASK_ID"
status=$?
# Refused inputs are listed in the shard's own table, and must not hold up the merge.
[ $status = 3 ] || exit $status
