"""A folder that a recorder is writing into, as two live sources: its live `edge` and its `backlog`.

`listing` sees which files have changed, `probe` looks into one, and `catalog` knows what is new in it: that is the
`intake`. `triage` says which source hears that audio and whether it is live, with the help of `recorder`, `pace` and
`ordering`, none of which does I/O. Each source then reads its share onto the timeline of its `track`.
"""
