"""Results as the users of a typed library expect them."""

import dataclasses
import enum
import inspect
import json
import os
import re
import subprocess
import sys
import typing
from pathlib import Path

import pytest

import richscan
from richscan import Attachment, Canvas, Hidden, Policy, Rejection, Reply, Retraction

SOURCE = Path(__file__).parents[1] / "src"
TEXT = '<think>x</think>[[reply_to:7]] Hi [embed ref="c" /]\nMEDIA:https://e.com/a.png ../b.png'
POLICY = Policy(dialect="openclaw")
REPLY = richscan.parse(TEXT, POLICY)
RESULTS = [
    REPLY, *REPLY.media, *REPLY.canvases, *REPLY.rejected, REPLY.segments[0], Retraction(),
    richscan.scan(TEXT)[0], richscan.lint(TEXT)[0], richscan.Problem("a", 1, "changed", "Yes."),
]  # fmt: skip
PROGRAM = """
import richscan

reply = richscan.parse("a", richscan.Policy.for_channel("web", embed_height=200))
version: str = richscan.__version__
segment: richscan.Segment = reply.segments[0]
match segment:
    case richscan.Attachment(source, media_type="image"):
        source.upper()
    case richscan.Hidden(name, text):
        text.upper()

richscan.NoSuchName  # refused
reply.text = "y"  # refused
richscan.Policy().embeds = False  # refused
richscan.Policy.for_channel("web", embed_hieght=200)  # refused
richscan.Dialect.named("hermes", tag=["pin"])  # refused
if reply.media[0].media_type == "imgae": ...  # refused
if reply.media[0].media_type == "image": ...

stream = richscan.Stream(richscan.Policy(), hold=3)
segments: list[richscan.Segment] = stream.feed("a") + stream.event({}) + stream.close()
stream.reply.text.upper()
richscan.Stream(hodl=3)  # refused
stream.reply.txet  # refused
stream.feed(3)  # refused
richscan.Turn().stream().reply.txet  # refused
richscan.parse("a", partail=True)  # refused
richscan.FilePolicy(".", max_image_bytes="1")  # refused
for record in richscan.scan_archive("a"):
    record.vlaue  # refused
"""


def name_of(value):
    return type(value).__name__


def mypy_errors(folder):
    source = {"MYPYPATH": str(SOURCE), "PYTHONPATH": ""}
    command = [sys.executable, "-m", "mypy", "--strict", "--follow-imports=silent", "program.py"]
    done = subprocess.run(command, cwd=folder, env=os.environ | source, capture_output=True)
    return re.findall(r"program.py:(\d+): error: (.*)", done.stdout.decode())


def pyright_errors(folder):
    settings = {"extraPaths": [str(SOURCE)], "reportUnnecessaryComparison": "error"}
    (folder / "pyrightconfig.json").write_text(json.dumps(settings))
    # The package holds the checker and Node. With --outputjson it asks no registry for a newer one.
    command = [sys.executable, "-m", "pyright", "--outputjson", "--pythonpath", sys.executable]
    done = subprocess.run([*command, "program.py"], cwd=folder, capture_output=True)
    return [
        (found["range"]["start"]["line"] + 1, found["message"])
        for found in json.loads(done.stdout)["generalDiagnostics"]
        if found["severity"] == "error"
    ]


@pytest.mark.skipif(richscan.BACKEND != "native", reason="the types do not depend on the backend")
@pytest.mark.parametrize(
    ("checker", "errors_in"), [("mypy", mypy_errors), ("pyright", pyright_errors)]
)
def test_a_type_checker_refuses_wrong_code_and_only_that(tmp_path, checker, errors_in):
    pytest.importorskip(checker)
    (tmp_path / "program.py").write_text(PROGRAM)
    errors = errors_in(tmp_path)
    refused = {n for n, line in enumerate(PROGRAM.split("\n"), 1) if line.endswith("# refused")}
    assert {int(line) for line, _ in errors} == refused, errors


def public_callables():
    for name in richscan.__all__:
        value = getattr(richscan, name)
        if inspect.isclass(value) or inspect.isroutine(value):
            yield pytest.param(value, id=name)
        if inspect.isclass(value) and not issubclass(value, str | Exception):
            for member, method in inspect.getmembers(value, callable):
                if member[0] != "_" or (member == "__init__" and inspect.isfunction(method)):
                    yield pytest.param(method, id=f"{name}.{member}")


@pytest.mark.parametrize("public", list(public_callables()))
def test_hints_and_signatures_resolve(public):
    hints, signature = typing.get_type_hints(public), inspect.signature(public)
    if not inspect.isclass(public):
        assert set(hints) == set(signature.parameters) - {"self"} | {"return"}


@pytest.mark.parametrize("takes_a_policy", ["parse", "scan", "lint", "Stream", "Turn"])
def test_the_default_policy_shows(takes_a_policy):
    parameters = inspect.signature(getattr(richscan, takes_a_policy)).parameters
    assert parameters["policy"].default == Policy()


def test_a_class_has_its_fields_as_hints():
    assert typing.get_type_hints(Attachment)["path"] == Path | None
    assert list(typing.get_type_hints(Hidden)) == ["name", "text", "is_reasoning"]


@pytest.mark.parametrize("result", RESULTS, ids=name_of)
def test_to_dict_is_json_with_every_field(result):
    fields = json.loads(json.dumps(result.to_dict()))
    assert isinstance(result, Reply | Canvas) or set(fields) >= set(result.__match_args__)


@pytest.mark.parametrize(
    ("value", "changes"),
    [
        (REPLY, {"text": "Bye"}),
        (REPLY.media[0], {"voice": True}),
        (Canvas.from_dict(REPLY.canvases[0].to_dict() | {"rawText": "a"}), {"title": "T"}),
        (REPLY.rejected[0], {"repeated": True}),
        (richscan.scan(TEXT)[0], {"value": "8"}),
        (richscan.lint(TEXT)[0], {"line": 9}),
        (POLICY, {"max_items": None}),
        (POLICY.dialect, {"loose_media": True}),
        (richscan.FilePolicy(".", mounts={"/box": "."}), {"max_files": 1}),
        (richscan.Shape(text="body"), {"role": "from"}),
    ],
    ids=name_of,
)
def test_replace_changes_one_field_of_a_frozen_value(value, changes):
    ((name, content),) = changes.items()
    changed = dataclasses.replace(value, **changes)
    assert getattr(changed, name) == content != getattr(value, name)
    back = dataclasses.replace(changed, **{name: getattr(value, name)})
    names = [entry.name for entry in dataclasses.fields(value)]
    assert [getattr(back, name) for name in names] == [getattr(value, name) for name in names]
    assert back == value != changed
    with pytest.raises(dataclasses.FrozenInstanceError):
        setattr(value, name, content)


def test_replace_checks_an_option():
    assert dataclasses.replace(POLICY, dialect="hermes") == Policy(dialect="hermes")
    with pytest.raises(TypeError, match="embeds"):
        dataclasses.replace(POLICY, embeds=None)


def test_every_public_class_is_a_frozen_value_or_a_string_enum_or_does_work():
    others = {
        name
        for name in richscan.__all__
        if inspect.isclass(value := getattr(richscan, name))
        and not issubclass(value, enum.StrEnum)
        and not (dataclasses.is_dataclass(value) and value.__dataclass_params__.frozen)
    }
    assert others == {"ArchiveError", "ChunkFilter", "RewriteRules", "Rows", "Stream", "Turn"}


def test_a_path_is_a_string_in_a_dict():
    item = Attachment("a.png", path=Path("/srv/a.png"))
    assert item.to_dict()["path"] == "/srv/a.png"


def test_match_patterns():
    described = []
    for segment in (*REPLY.segments, *REPLY.rejected):
        assert isinstance(segment, richscan.Segment | Rejection)
        match segment:
            case Hidden(name, text):
                described.append((name, text))
            case Attachment(source, True) | Canvas(_, source) | Rejection("traversal", source):
                described.append(source)
    assert described == [("think", "x"), "c", "https://e.com/a.png", "../b.png"]


@pytest.mark.parametrize("result", RESULTS, ids=name_of)
def test_a_result_is_a_pydantic_field(result):
    pydantic = pytest.importorskip("pydantic")
    model = pydantic.create_model("Event", result=type(result))
    event = model(result=result)
    assert event.result is result
    assert event.model_dump() == {"result": result.to_dict()}
    assert model.model_validate_json(event.model_dump_json()).result.to_dict() == result.to_dict()
    assert model.model_json_schema() == model.model_json_schema(mode="serialization")
    with pytest.raises(pydantic.ValidationError):
        model(result="text")


def test_a_reply_is_a_fastapi_response():
    fastapi = pytest.importorskip("fastapi")
    from fastapi.testclient import TestClient

    app = fastapi.FastAPI()

    @app.get("/typed")
    def typed() -> Reply:
        return REPLY

    app.get("/untyped")(lambda: REPLY)
    client = TestClient(app)
    assert client.get("/typed").json() == client.get("/untyped").json() == REPLY.to_dict()
    assert "mediaUrls" in app.openapi()["components"]["schemas"]["Reply"]["properties"]


def test_the_version():
    assert re.fullmatch(r"\d+\.\d+\.\d+", richscan.__version__)
