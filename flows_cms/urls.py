from django.urls import path

from .api import description, syncing, views

app_name = "flows_cms"

urlpatterns = [
    path("flows/<str:slug>/", views.flow, name="flow"),
    path("flows/", views.flows, name="flows"),
    path("manifest/", views.report, name="report"),
    path("manifest/check/", views.check, name="check"),
    path("calls/", views.calls, name="calls"),
    path("drafts/diff/", syncing.diff, name="diff"),
    path("drafts/pull/", syncing.pull, name="pull"),
    path("drafts/push/", syncing.push, name="push"),
    path("schema/", views.schema, name="schema"),
    path("openapi.json", description.openapi, name="openapi"),
]
