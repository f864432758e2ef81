from django.dispatch import Signal

label_moved = Signal()
"""Sent by ``Flow`` once a publish, promotion, rollback or unpublish has been committed.

Arguments: ``flow``, ``label``, ``version`` (None after an unpublish), ``previous`` (None if the
label is new), ``author`` and ``note``.
"""
