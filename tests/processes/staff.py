"""A person at the admin of a running server, who sends back forms as a browser would."""

import re
from html.parser import HTMLParser
from http.cookies import SimpleCookie
from urllib.parse import urlencode

from .deployment import PASSWORD


class Form(HTMLParser):
    """The fields of the first form that a page's content posts."""

    def __init__(self, html):
        super().__init__()
        self.fields, self._open = {}, None
        content = html.partition('id="content"')[2]
        self.feed(re.search(r'(?s)<form[^>]* method="post".*?</form>', content)[0])

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        name, kind = attrs.get("name"), attrs.get("type")
        if tag == "option" and self._open:
            if "selected" in attrs or self._open not in self.fields:
                self.fields[self._open] = attrs["value"] or ""
        elif not name or "disabled" in attrs or "__prefix__" in name:
            return
        elif tag in ("select", "textarea"):
            self._open = name
        elif tag == "input" and kind in ("checkbox", "radio"):
            if "checked" in attrs:
                self.fields[name] = attrs.get("value", "on")
        elif tag == "input" and kind != "submit":
            self.fields[name] = attrs.get("value") or ""

    def handle_data(self, data):
        if self._open and self.lasttag == "textarea":
            self.fields[self._open] = data.removeprefix("\n").replace("\n", "\r\n")

    def handle_endtag(self, tag):
        if tag in ("select", "textarea"):
            self._open = None


class Visitor:
    def __init__(self, server, headers=None):
        self._server, self._cookies, self._headers = server, SimpleCookie(), headers or {}

    def log_in(self, username="admin", password=PASSWORD):
        login = self.open("/admin/login/") | {"username": username, "password": password}
        return self.submit("/admin/login/", login)

    def open(self, path):
        """The fields of the page's form."""
        return Form(self.read(path)).fields

    def visit(self, path):
        return self._request("GET", path)

    def read(self, path):
        page = self.visit(path)
        assert page.status == 200
        return page.text

    def submit(self, path, fields):
        return self._request("POST", path, urlencode(fields))

    def _request(self, method, path, body=None):
        headers = {
            "Content-Type": "application/x-www-form-urlencoded",
            "Cookie": "; ".join(f"{c.key}={c.coded_value}" for c in self._cookies.values()),
        }
        response = self._server.request(method, path, headers | self._headers, body)
        for cookie in response.headers.get_all("Set-Cookie", []):
            self._cookies.load(cookie)
        return response


class Staff(Visitor):
    def __init__(self, server, password=PASSWORD, username="admin"):
        super().__init__(server)
        assert self.log_in(username, password).status == 302


def node_page(site, name):
    return f"/admin/flows_cms/node/{site.row('Node', name=name)['pk']}/change/"


def publish_page(site, slug):
    return f"/admin/flows_cms/flow/{site.row('Flow', slug=slug)['pk']}/publish/"
