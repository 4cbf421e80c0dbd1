"""Reads pages and drawings back with the standard library's parsers."""

from html.parser import HTMLParser
from xml.etree import ElementTree

# Words that would break out of HTML, XML or DOT if they were pasted in.
AWKWARD_WORDS = ["<b>", '"', "</td>", "&amp;", "a\\", "\\N", "<!--", "]]>", "{x|y}", "中文"]


class Page(HTMLParser):
    def __init__(self, markup):
        super().__init__()
        self.elements = []  # of (name, attributes)
        self.texts = []
        self.feed(markup)

    def handle_starttag(self, name, attributes):
        self.elements.append((name, dict(attributes)))

    def handle_data(self, text):
        if text.strip() and self.elements[-1:] != [("style", {})]:
            self.texts.append(text)

    @property
    def text(self):
        return " ".join(self.texts)

    def all(self, name):
        return [attributes for found, attributes in self.elements if found == name]


def svg_texts(svg):
    return [text.text for text in ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")]
