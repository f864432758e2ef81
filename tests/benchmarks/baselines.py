"""The views that the product is measured against, mounted beside it."""

import os
from functools import cache

from django.db import connection, transaction
from django.http import HttpResponse, JsonResponse
from django.urls import path
from rest_framework import serializers
from rest_framework.generics import CreateAPIView

from flows_cms.models import Version
from project.urls import urlpatterns as site

from .models import PlainCall, PlainStep


class StepSerializer(serializers.ModelSerializer):
    class Meta:
        model = PlainStep
        exclude = ["call"]


class CallSerializer(serializers.ModelSerializer):
    route = StepSerializer(many=True, write_only=True)

    class Meta:
        model = PlainCall
        fields = "__all__"

    def create(self, data):
        steps = data.pop("route")
        call = PlainCall.objects.create(**data)
        for step in steps:
            PlainStep.objects.create(call=call, **step)
        return call


class PlainCalls(CreateAPIView):
    """Takes a whole batch, in one transaction. It keeps no daily counts."""

    def get_serializer(self, **options):
        return CallSerializer(many=True, **options)

    @transaction.atomic
    def perform_create(self, serializer):
        serializer.save()


@cache
def _bytes(slug):
    return Version.objects.filter(flow__slug=slug).first().body.encode()


def constant(request, slug):
    return HttpResponse(_bytes(slug), content_type="application/json")


def select(request, slug):
    with connection.cursor() as cursor:
        cursor.execute("SELECT 1")
        cursor.fetchone()
    return constant(request, slug)


def worker(request):
    return JsonResponse({"pid": os.getpid()})


# In one order or the other, some route has to be tried first. The baselines get that advantage.
urlpatterns = [
    path("constant/<slug>/", constant),
    path("select/<slug>/", select),
    path("plain-calls/", PlainCalls.as_view()),
    *site,
    path("worker/", worker),
]
