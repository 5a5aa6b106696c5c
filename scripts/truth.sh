#!/usr/bin/env bash
# Usage: truth.sh PROGRAM COUNT [PART...]. Shares each part out among the cores, in runs of up to 1,000.
set -euo pipefail
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
OCL_ICD_VENDORS=$(dirname "$(realpath "$(command -v oclgrind)")")/../lib/oclgrind/liboclgrind-rt-icd.so
export OCL_ICD_VENDORS OCLGRIND_MAX_ERRORS=2000000000 OCLGRIND_NUM_THREADS=1
program=$1
count=$2
shift 2
(($#)) || set -- routes lanes accesses meetings

# Oclgrind's compiler counts its warnings aloud.
exec 2> >(grep -Ev '^[0-9]+ warnings? generated' >&2)

# compare PART COUNT
compare() {
  local each=$(($2 / $(nproc) > 1000 ? 1000 : ($2 - 1) / $(nproc) + 1))
  # shellcheck disable=SC2016 # The inner shell expands these.
  seq 0 "$each" $(($2 - 1)) |
    xargs -P "$(nproc)" -I FIRST sh -c 'OCLGRIND_LOG=$1/FIRST.log "$2" "$3" FIRST "$4" && rm -f "$1/FIRST.log"' \
      - "$work" "$program" "$1" "$each"
}

for part in "$@"; do
  case $part in
  routes | accesses) compare "$part" "$count" ;;
  # Oclgrind misruns a few optimised copies, which are right on its own unoptimised run and on other drivers.
  lanes) OCLGRIND_BUILD_OPTIONS=-cl-opt-disable compare "$part" "$count" ;;
  meetings) OCLGRIND_DATA_RACES=1 OCLGRIND_UNINITIALIZED=1 compare "$part" $((count / 4)) ;;
  *)
    echo "There is no part named $part. Choose routes, lanes, accesses or meetings." >&2
    exit 2
    ;;
  esac
done
