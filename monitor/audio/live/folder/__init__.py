"""A folder that a recorder is writing into, as a live source.

`listing` sees which files have changed, `probe` looks into one, and `catalog` knows what is new in it. `triage` says
whether that audio is live, with the help of `pace` and `ordering`, and does no I/O. `track` reads it onto a timeline.
`sources` ties them together, as one source for the live edge and one for the backlog.
"""
