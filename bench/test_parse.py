"""`parse`, message by message, as `str`."""

import pytest

from bench.peers import NEW_OPENCLAW, OLD_OPENCLAW
from bench.traffic import SCRIPTS

OPENCLAWS = [OLD_OPENCLAW, NEW_OPENCLAW]
TARGETS = {
    "real": ("parse, real messages", [*OPENCLAWS, "Hermes"], 15),
    "tagged": ("parse, with a reply tag", OPENCLAWS, 15),
    "urls": ("parse, with a MEDIA: URL", OPENCLAWS, 10),
}
# A peer runs only where it does the job: Hermes takes only paths, and neither reads embeds.
FOR_HERMES = ("none", "real", "paths", *SCRIPTS)
FOR_OPENCLAW = (*FOR_HERMES, "tagged", "urls")


@pytest.mark.parametrize("name", ["none", "real", "tagged", "urls", "paths", "dense", *SCRIPTS])
def test_parse(name, backend, native, workload, meter, peers):
    messages, parse = workload(name), backend.core.parse
    for message in messages:
        reply = parse(message.text)
        assert (reply.text, reply.reply_to_current) == (message.visible, message.tagged)
        assert tuple(item.source for item in reply.media) == message.sources
    texts = [message.text for message in messages]

    def run():
        for text in texts:
            parse(text)

    rivals = peers.hermes(messages) if name in FOR_HERMES else {}
    if backend is native and name in FOR_OPENCLAW:
        # The new version is far the slower one, and would take most of the run.
        for version in OPENCLAWS if name in TARGETS else [OLD_OPENCLAW]:
            rivals |= peers.openclaw(version, messages)
    seconds = meter.race(backend.name, run, rivals, 11 if name in TARGETS else 3)

    each = {who: time / len(texts) * 1e6 for who, time in seconds.items()}
    meter.show("parse, mean µs per message", name, each)
    meter.show_spread("parse, per message", name, backend.name, parse, texts)
    if backend is native and name in TARGETS:
        label, against, must = TARGETS[name]
        meter.at_least(label, "native", against, must, goal=40)
    elif name == "real":
        meter.at_least("parse, the fallback on real messages", "python", ["Hermes"], must=1)
