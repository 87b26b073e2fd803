"""What an HTML page holds."""

from html.parser import HTMLParser


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.texts, self.bars = set(), [], []
        self.tooltips = []
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.bars += [value for name, value in attributes if name == "style"]
        self.tooltips += [value for name, value in attributes if name == "title"]

    def handle_data(self, data):
        self.texts.append(data)
