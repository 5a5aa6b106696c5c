#!/usr/bin/env bash
# Runs each fuzzer for $1 seconds. Corpora and findings stay in build/fuzz.
set -euo pipefail
words=$PWD/tests/fuzz/words.dict
cd build/fuzz/tests/fuzz
for name in includes scan type_name version selector cache_entry; do
  mkdir -p "corpus/$name"
  if ! "./fuzz_$name" -max_total_time="$1" -max_len=2048 -timeout=10 -dict="$words" "corpus/$name" 2>"$name.log"; then
    tail -n 40 "$name.log"
    exit 1
  fi
  echo "$name: $(tail -n 1 "$name.log")"
done
