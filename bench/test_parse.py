"""`parse`, message by message, as `str`."""

from functools import partial

import pytest

import richscan
from bench.peers import NEW_OPENCLAW, OLD_OPENCLAW
from bench.traffic import SCRIPTS

OPENCLAWS = [OLD_OPENCLAW, NEW_OPENCLAW]
# The default policy refuses a local file.
LOCAL_FILES = richscan.Policy(unchecked_files=True)
# The label, the peers of which the fastest counts, and the ratios that it must and should reach.
TARGETS = {
    "real": ("parse, real messages", [*OPENCLAWS, "Hermes"], 25, 60),
    "tagged": ("parse, with a reply tag", OPENCLAWS, 50, 150),
    "urls": ("parse, with a MEDIA: URL", OPENCLAWS, 30, 60),
}
# A peer runs only where it does the job: Hermes takes only paths, and neither reads embeds.
FOR_HERMES = ("none", "real", "paths", *SCRIPTS)
FOR_OPENCLAW = (*FOR_HERMES, "tagged", "urls", "code")


def sources_of(reply):
    """The peers take a local file unasked, and the default policy refuses it."""
    refused = [item.source for item in reply.rejected if item.reason == "no_file_policy"]
    return (*(item.source for item in reply.media), *refused)


@pytest.mark.parametrize("name", [*TARGETS, "none", "paths", "dense", "code", *SCRIPTS])
def test_parse(name, backend, native, workload, meter, peers):
    messages, parse = workload(name), backend.core.parse
    policy = LOCAL_FILES if name == "paths" else backend.policy
    for message in messages:
        reply = parse(message.text, policy)
        assert (reply.text, reply.reply_to_current) == (message.visible, message.tagged)
        assert sources_of(reply) == message.sources
    texts = [message.text for message in messages]

    def run():
        for text in texts:
            parse(text, policy)

    rivals = peers.hermes(messages) if name in FOR_HERMES else {}
    if backend is native and name in FOR_OPENCLAW:
        # The new version is far the slower one, and would take most of the run.
        for version in OPENCLAWS if name in TARGETS else [OLD_OPENCLAW]:
            rivals |= peers.openclaw(version, messages)
    seconds = meter.race(backend.name, run, rivals, 11 if name in TARGETS else 3)

    each = {who: time / len(texts) * 1e6 for who, time in seconds.items()}
    meter.show("parse, mean µs per message", name, each)
    meter.show_spread(
        "parse, per message", name, backend.name, partial(parse, policy=policy), texts
    )
    if backend is native and name in TARGETS:
        label, against, must, goal = TARGETS[name]
        meter.at_least(label, "native", against, must, goal)
    elif name == "real":
        meter.at_least("parse, the fallback on real messages", "python", ["Hermes"], must=1)


@pytest.mark.parametrize("backend", ["native"], indirect=True)
@pytest.mark.parametrize(("name", "label"), [("embeds", "an embed"), ("voice", "a voice note")])
def test_cost_against_a_url(name, label, backend, workload, meter):
    parse = backend.core.parse

    def reading(density):
        texts = [message.text for message in workload(density)]
        replies = list(map(parse, texts))
        assert all(len(reply.media + reply.canvases) == 1 for reply in replies)
        assert all(reply.media[0].voice for reply in replies if density == "voice")

        def run():
            for text in texts:
                parse(text)

        return run

    seconds = meter.race(name, reading(name), {"urls": meter.clock(reading("urls"))}, 11)
    meter.at_most(f"Cost of parse with {label}", "a URL", seconds[name] / seconds["urls"], must=1.5)


@pytest.mark.parametrize("backend", ["native"], indirect=True)
@pytest.mark.parametrize("name", ["ascii", "cjk", "code"])
def test_cost_of_the_table(name, backend, workload, meter):
    parse, texts = backend.core.parse, [item.text for item in workload(name) if not item.directives]

    def reading(policy):
        assert [parse(text, policy).text for text in texts] == texts

        def run():
            for text in texts:
                parse(text, policy)

        return run

    without = richscan.Policy(dialect=richscan.Dialect.named("auto", families=[]))
    seconds = meter.race(
        "all", reading(backend.policy), {"none": meter.clock(reading(without))}, 11
    )
    ratio = seconds["all"] / seconds["none"]
    meter.at_most(f"Cost of parse with every family, {name}", "none", ratio, must=1.25)
