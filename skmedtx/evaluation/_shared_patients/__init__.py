"""`find_shared_patients`, and the record linkage behind it.

`_records` turns rows into records, `_blocking` proposes pairs of them, `_comparing` compares those, and
`_linkage` decides which are one patient, as `_copies` does within a source. `_evidence` has their measures.
"""
