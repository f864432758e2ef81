"""Django's ``loaddata``, held to the rule in ``models.fixtures``. Other apps' rows load as ever."""

from typing import Any

from django.core.management.base import CommandError
from django.core.management.commands import loaddata
from django.core.serializers.base import DeserializationError
from django.db import DatabaseError

from ...core.problems import FlowError
from ...core.terminal import printable
from ...models.fixtures import fixture_load

ADVICE = (
    "Nothing was loaded. A fixture may only add to a database, and each flow must come whole in "
    "one run. To restore a backup, load it into an empty database. To copy a flow into a database "
    "in use, use flows_export and flows_import."
)


class FixtureError(CommandError, FlowError):
    """A fixture was refused, and nothing was loaded."""


class Command(loaddata.Command):
    def handle(self, *labels: Any, **options: Any) -> None:
        with fixture_load() as load:
            try:
                super().handle(*labels, **options)
            except (FlowError, DatabaseError, DeserializationError, ValueError) as error:
                if not (load.started or "flows_cms." in str(error)):
                    raise
                raise FixtureError(printable(f"{error}\n{ADVICE}", keep="\n")) from error
