"""Finding all that is wrong with an edit in one go."""

from collections import defaultdict
from typing import Any

from django.core.exceptions import NON_FIELD_ERRORS, ValidationError
from django.utils.translation import gettext as _

from ..access import Actor, Right
from ..core.problems import FlowProblem
from ..models import Flow, Message
from ..models.validation import Edit, Refusal
from .sheets import Subject


def edit_errors(
    actor: Actor, flow: Flow, subject: Subject, edit: Edit, stored: dict[str, Any]
) -> dict[str, list[ValidationError]]:
    """Everything that is wrong, by the subject's field. A row's errors are ``Refusal``s.

    ``stored`` has the subject's columns as they are now, if they are known.
    """
    if isinstance(subject, Flow) and (subject.slug, subject.bot) != (flow.slug, flow.bot):
        actor.require(Right.STRUCTURE, subject.bot)
    errors: dict[str, list[ValidationError]] = defaultdict(list)
    for row in edit.saved:
        lenient = [field.name for field in row._meta.fields if field.is_relation]
        if isinstance(row, Message) and not row.role:
            lenient.append("role")  # A file may leave it empty.
        try:
            row.clean_fields(lenient)
        except ValidationError as error:
            errors[NON_FIELD_ERRORS] += (
                Refusal(FlowProblem("invalid_field", message), row, name)
                for name, messages in error.message_dict.items()
                for message in messages
            )
    subject.edit = edit
    try:
        subject.full_clean()
    except ValidationError as error:
        error.update_error_dict(errors)
        # A bad name ends the checks early, so the rest is judged under a good one.
        names = {"name", "slug", "bot"} & error.error_dict.keys()
        if stored and names and not any(isinstance(e, Refusal) for e in _all(error)):
            typed = {name: getattr(subject, name) for name in names}
            vars(subject).update({name: stored[name] or _("(new)") for name in names})
            try:
                subject.clean()
            except ValidationError as further:
                further.update_error_dict(errors)
            vars(subject).update(typed)
    return dict(errors)


def _all(error: ValidationError) -> list[ValidationError]:
    return [one for found in error.error_dict.values() for one in found]
