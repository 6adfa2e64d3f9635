#!/usr/bin/env bash
# How fftcheck 1.0.0 (commit c6b7fe2) wrote the files beside this one. It needs that release on the path.
half() { for length in "$@"; do echo "--token complex_forward_len_${length}_half_op_batch_1"; done; }
moody=(--backend moody:Moody)
export PYTHONDONTWRITEBYTECODE=1

fftcheck run "${moody[@]}" $(half 4 8) --repro-db bits.db
fftcheck run "${moody[@]}" $(half 5 6 9) --write-known-failures known.txt --triage-time 0

touch flip
fftcheck run "${moody[@]}" $(half 4 3 7 5 8 9) --repro-db bits.db --known-failures known.txt --journal red --report red.json
rm flip

touch hang
timeout 5 fftcheck run "${moody[@]}" $(half 4 6 8 10 12) --repro-db bits.db --journal stopped --report stopped.json
rm hang

touch abort
fftcheck run "${moody[@]}" $(half 11 12) --journal aborted --report aborted.json
rm abort

for shard in 1 2; do
    fftcheck run "${moody[@]}" $(half 2 4 5 8) --shard $shard/2 -n 1 --journal shard-$shard --report shard-$shard.json
done
rm -r shard-2
fftcheck case $(half 5) "${moody[@]}" --shrink --report shrunk.json
fftcheck fuzz "${moody[@]}" --max-examples 200 --max-elements 16 --report fuzz.json
fftcheck order replay red "${moody[@]}" --report replay.json
fftcheck order hunt "${moody[@]}" $(half 3 7) --report hunt.json

printf 'seen = []\ndef test_1(): seen.append(1)\ndef test_2(): assert not seen\n' >test_a.py
fftcheck order record --journal foreign --report foreign.json -- -p no:cacheprovider
fftcheck order minimize foreign --report foreign-minimized.json -- -p no:cacheprovider
rm test_a.py
