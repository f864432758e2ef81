"""Reads a page as a browser with no scripts would."""

from html.parser import HTMLParser


class Page(HTMLParser):
    """``fields`` is what the first form in the content that posts would send."""

    def __init__(self, html):
        super().__init__()
        self.html, self.fields, self.links, self.tags = html, {}, [], set()
        self._words, self._control, self._form, self._skipping = [], None, "before", None
        self.feed(html[html.index('id="content-start"') :])
        self.text = " ".join("".join(self._words).split())

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        self.tags.add(tag)
        if tag in ("template", "script"):
            self._skipping = tag
        elif tag == "a":
            self.links.append(attrs.get("href"))
        elif tag == "form" and attrs.get("method") == "post" and self._form == "before":
            self._form = "inside"
        elif self._form == "inside" and not self._skipping:
            self._read_control(tag, attrs)

    def _read_control(self, tag, attrs):
        name, kind = attrs.get("name"), attrs.get("type")
        if tag == "option" and self._control:
            if "selected" in attrs or self._control not in self.fields:
                self.fields[self._control] = attrs["value"] or ""
        elif not name or "disabled" in attrs or kind in ("submit", "file"):
            return
        elif tag in ("select", "textarea"):
            self._control = name
            if tag == "textarea":
                self.fields[name] = ""
        elif tag == "input" and (kind != "checkbox" or "checked" in attrs):
            self.fields[name] = attrs.get("value", "on" if kind == "checkbox" else "") or ""

    def handle_data(self, data):
        if self._skipping:
            return
        self._words.append(data)
        if self._control and self.lasttag == "textarea":
            lines = data.replace("\r\n", "\n").replace("\r", "\n").removeprefix("\n")
            self.fields[self._control] = lines.replace("\n", "\r\n")

    def handle_endtag(self, tag):
        if tag == self._skipping:
            self._skipping = None
        elif tag in ("select", "textarea"):
            self._control = None
        elif tag == "form" and self._form == "inside":
            self._form = "after"
