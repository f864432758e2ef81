from django.urls import path

from .api import views

app_name = "flows_cms"

urlpatterns = [
    path("flows/<str:slug>/", views.flow, name="flow"),
    path("flows/", views.flows, name="flows"),
    path("manifest/", views.report, name="report"),
    path("manifest/check/", views.check, name="check"),
    path("calls/", views.calls, name="calls"),
    path("schema/", views.schema, name="schema"),
]
