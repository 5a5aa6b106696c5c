#!/usr/bin/env bash
# Runs each fuzzer for $1 seconds. Corpora and findings stay in build/fuzz.
set -euo pipefail
export seconds=$1 words=$PWD/tests/fuzz/words.dict
cd build/fuzz/tests/fuzz

fuzz() {
  mkdir -p "corpus/$1"
  if ! "./$1" -max_total_time="$seconds" -max_len=2048 -timeout=10 -dict="$words" "corpus/$1" 2>"$1.log"; then
    tail -n 40 "$1.log"
    return 1
  fi
  echo "$1: $(tail -n 1 "$1.log")"
}
export -f fuzz
# shellcheck disable=SC2016
find . -maxdepth 1 -name 'fuzz_*' -executable -printf '%f\0' | xargs -0 -n 1 -P "$(nproc)" bash -c 'fuzz "$0"'
