"""What a team would serve flows with, mounted beside the product.

The serializers cover only the fields that the generated flows use, which favours them.
"""

import json
import os
import time
from functools import cache

from django.db import transaction
from django.db.models import F, Prefetch
from django.http import HttpResponse, JsonResponse
from django.urls import path
from rest_framework import serializers
from rest_framework.generics import CreateAPIView, RetrieveAPIView

from flows_cms.models import Action, Case, Flow, Function, Message, Node, Version
from project.urls import urlpatterns as site

from .models import PlainCall, PlainStep, StoredFlow


class MessageSerializer(serializers.ModelSerializer):
    class Meta:
        model = Message
        fields = ["role", "content"]


class ActionSerializer(serializers.ModelSerializer):
    class Meta:
        model = Action
        fields = ["type"]

    def to_representation(self, action):
        return super().to_representation(action) | json.loads(action.extras or "{}")


class FunctionSerializer(serializers.ModelSerializer):
    transition_to = serializers.SerializerMethodField()

    class Meta:
        model = Function
        fields = ["name", "transition_only", "description", "transition_to"]

    def get_transition_to(self, function):
        if not function.branch_field:
            return function.target_name
        cases = {case.value: case.target_name for case in function.case_list}
        return {"field": function.branch_field, "cases": cases, "default": function.target_name}

    def to_representation(self, function):
        return {key: value for key, value in super().to_representation(function).items() if value}


class NodeSerializer(serializers.ModelSerializer):
    task_messages = MessageSerializer(many=True)
    functions = FunctionSerializer(many=True, source="function_list")
    post_actions = ActionSerializer(many=True)

    class Meta:
        model = Node
        fields = ["name", "task_messages", "functions", "post_actions"]


class FlowSerializer(serializers.ModelSerializer):
    initial_node = serializers.SerializerMethodField()
    nodes = NodeSerializer(many=True)

    class Meta:
        model = Flow
        fields = ["initial_node", "nodes"]

    def get_initial_node(self, flow):
        return next(node.name for node in flow.nodes.all() if node.is_initial)

    def to_representation(self, flow):
        data = super().to_representation(flow)
        return data | {"nodes": {node.pop("name"): node for node in data["nodes"]}}


class Nested(RetrieveAPIView):
    serializer_class = FlowSerializer
    lookup_field = "slug"

    def get_queryset(self):
        # to_attr spares Django a queryset for each parent row, which is most of a prefetch.
        named = {"target_name": F("target__name")}
        return Flow.objects.prefetch_related(
            Prefetch("nodes__messages", to_attr="task_messages"),
            Prefetch("nodes__actions", Action.objects.filter(when="post_actions"), "post_actions"),
            Prefetch("nodes__functions", Function.objects.annotate(**named), "function_list"),
            Prefetch("nodes__function_list__cases", Case.objects.annotate(**named), "case_list"),
        )


class StoredSerializer(serializers.BaseSerializer):
    def to_representation(self, stored):
        return stored.document


class Stored(RetrieveAPIView):
    queryset = StoredFlow.objects.all()
    serializer_class = StoredSerializer
    lookup_field = "slug"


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


def worker(request):
    return JsonResponse({"pid": os.getpid(), "cpu": time.process_time()})


# In one order or the other, some route has to be tried first. The baselines get that advantage.
urlpatterns = [
    path("constant/<slug>/", constant),
    path("stored/<slug>/", Stored.as_view()),
    path("nested/<slug>/", Nested.as_view()),
    path("plain-calls/", PlainCalls.as_view()),
    *site,
    path("worker/", worker),
]
