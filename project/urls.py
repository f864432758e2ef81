from django.contrib import admin
from django.http import HttpResponse
from django.urls import include, path
from django.views.generic import RedirectView

admin.site.site_header = admin.site.site_title = "Flows CMS"

urlpatterns = [
    path("api/", include("flows_cms.urls")),
    path("", RedirectView.as_view(pattern_name="admin:flows_cms_flow_changelist")),
    path("favicon.ico", lambda request: HttpResponse(status=204)),
    path("admin/", admin.site.urls),
]
