"""A member of staff, who uses the admin through its forms."""

import json

from django.contrib.auth.models import Group, Permission, User
from django.core import serializers
from django.test import Client
from django.urls import reverse
from django.utils.http import urlencode

from flows_cms.models import Action, Case, Flow, Function, KeptDraft, Message, Node, Subflow

from ..pages import Page


def url(name, *args, **query):
    path = reverse(f"admin:flows_cms_{name}", args=args)
    return f"{path}?{urlencode(query)}" if query else path


def node_url(name):
    return url("node_change", Node.objects.get(name=name).pk)


def node_id(name):
    return str(Node.objects.get(name=name).pk)


def cases(**targets):
    return json.dumps([{"value": value, "target": target} for value, target in targets.items()])


def pairs(*rows):
    return json.dumps([dict(zip(("key", "kind", "value"), row, strict=True)) for row in rows])


def everything_stored():
    models = (Flow, Subflow, Node, Message, Function, Case, Action, KeptDraft)
    rows = [row for model in models for row in model.objects.order_by("pk")]
    return serializers.serialize("json", rows)


def make_user(name, *grants):
    """A superuser or, given names of groups or permissions, staff with only those."""
    user = User.objects.create_user(name, is_staff=True, is_superuser=not grants)
    user.groups.set(Group.objects.filter(name__in=grants))
    user.user_permissions.set(Permission.objects.filter(codename__in=grants))
    return user


class Tab(Page):
    """An open page."""

    def __init__(self, client, response):
        super().__init__(response.content.decode())
        self.client, self.response = client, response
        request = response.request
        self.url = f"{request['PATH_INFO']}?{request.get('QUERY_STRING', '')}"

    @property
    def saved(self):
        return bool(self.response.redirect_chain)

    def add(self, prefix, **fields):
        index = int(self.fields[f"{prefix}-TOTAL_FORMS"])
        self.fields[f"{prefix}-TOTAL_FORMS"] = index + 1
        self.fields |= {f"{prefix}-{index}-{name}": value for name, value in fields.items()}
        return self

    def submit(self, changes=None, **more):
        """Send the form. A field set to None is left out, as an unticked box is."""
        fields = self.fields | (changes or {}) | more
        data = {name: value for name, value in fields.items() if value is not None}
        response = self.client.post(self.url, data, follow=True)
        assert response.status_code == 200
        return Tab(self.client, response)

    def errors_at(self, name):
        """The errors that stand beside a field."""
        marker = f'id="id_{name}_error"'
        return self.html.partition(marker)[2].partition("</ul>")[0].replace("&#x27;", "'")


class Staff:
    def __init__(self, name, *grants):
        self.client = Client()
        self.client.force_login(make_user(name, *grants))

    def open(self, path):
        response = self.client.get(path, follow=True)
        assert response.status_code == 200
        return Tab(self.client, response)
