#!/usr/bin/env bash
# How fftcheck 1.1.0 wrote the files beside this one, with moody.py and known.txt of the release before.
half() { for length in "$@"; do echo "--token complex_forward_len_${length}_half_op_batch_1"; done; }
run=(fftcheck run --backend moody:Moody --repro-db bits.db)
export PYTHONDONTWRITEBYTECODE=1

"${run[@]}" $(half 4)
run+=($(half 4 3 7 5 6 10 11) --known-failures known.txt --journal journal --report report.json)
touch flip hang
"${run[@]}" --max-time 6
rm flip hang
touch abort
"${run[@]}" --resume
rm abort bits.db
