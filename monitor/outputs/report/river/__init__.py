"""The river's part of the report: what happened at each place on each tide. See docs/store.md.

`facts` reads the store, `tides` sorts what was heard into tides and false alarms, `survey` makes the rows and the
totals, and `plot` and `sheets` show them.
"""
