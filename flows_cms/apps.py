from django.apps import AppConfig
from django.core import checks
from django.db.models.signals import post_migrate
from django.utils.translation import gettext, gettext_lazy

from .core import i18n


class FlowsCmsConfig(AppConfig):
    name = "flows_cms"
    verbose_name = gettext_lazy("Conversations")
    default_auto_field = "django.db.models.BigAutoField"

    def ready(self) -> None:
        from .access import create_groups
        from .checks import check_bots

        i18n.translate_with(gettext)
        checks.register(check_bots)
        post_migrate.connect(create_groups, sender=self)
