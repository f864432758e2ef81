from typing import Any

from ...calls.expiry import prune_all
from ...drafts.upkeep import catch_up
from ...models import FileBase, Flow
from ...scenarios.running import forget_old
from ...webhooks import retry_all
from ..base import FlowCommand


class Command(FlowCommand):
    help = "Do now the upkeep that otherwise goes along with requests. It is safe at any time."

    def handle(self, *args: Any, **options: Any) -> None:
        self.stdout.write(f"Expired calls deleted: {prune_all()}.")
        forget_old()
        FileBase.objects.prune()
        catch_up(Flow.objects.all())
        arrived, waiting = retry_all()
        self.stdout.write(f"Webhooks delivered: {arrived}. Still waiting: {waiting}.")
